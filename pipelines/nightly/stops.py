"""Testing learned commands against the latest sessions: a stop is armed while most matching commands fail."""

from collections import Counter

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from dreaming.pipelines.reconcile.shortlist import past_of
from dreaming.pipelines.verify.triggers import test
from dreaming.records import Trigger
from dreaming.reminders.outcome import Outcome
from dreaming.scope import Scope
from dreaming.store.ledger import Ledger
from dreaming.store.operations import edit_of
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Op, Origin, Status

BATCH = 100
"""The memories that were seen last are tested."""


def retest_commands(db: Session, project: str) -> dict[str, tuple[list[Trigger], list[Trigger]]]:
    """For each pitfall whose stops should change, its triggers now and as they should be."""
    ours = select(MemoryRow).filter_by(project=project, status=Status.ACTIVE, origin=Origin.TOOL)
    latest = ours.where(cast(MemoryRow.triggers, Text).contains('"command"')).order_by(MemoryRow.event_at.desc())
    changes = {}
    for memory in db.scalars(latest.limit(BATCH)).all():
        held = [Trigger.model_validate(one) for one in memory.triggers]
        live = [one.model_copy(update={"stop": one.stop and _pays(db, memory, one)}) for one in held if not one.off]
        results = test(db, Scope(project, memory.user, memory.agent), live, learned=True, stops=True)
        tested = {one.text: one for one in results if one.on == "command" and one.tried and one.tried.fired}
        fresh = [tested.get(one.text, one) if one.on == "command" else one for one in held]
        if _states(fresh) != _states(held) and not past_of(db, memory).settled:
            changes[memory.id] = held, fresh
    return changes


def rearm(ledger: Ledger, changes: dict[str, tuple[list[Trigger], list[Trigger]]]) -> None:
    for memory_id, (held, fresh) in changes.items():
        memory = ledger.db.get(MemoryRow, memory_id)
        if memory and list(map(Trigger.model_validate, memory.triggers)) == held:
            armed = sum(one.stop for one in fresh) > sum(one.stop for one in held)
            reason = "Most commands that it is about have failed." if armed else "Most commands that it is about work."
            ledger.submit(edit_of(Op.EDIT, memory, reason, "trigger", triggers=[one.model_dump() for one in fresh]))


def _pays(db: Session, memory: MemoryRow, stop: Trigger) -> bool:
    """A stop that is heeded makes its commands work, which is no reason to take it away."""
    stopped = select(DeliveryRow.outcome).filter_by(memory_id=memory.id, fired_on=stop.on, fired_text=stop.text)
    outcomes = Counter(db.scalars(stopped.filter_by(stopped=True)))
    return outcomes[Outcome.WORKED] + outcomes[Outcome.RETURNED] > outcomes[Outcome.NEEDLESS]


def _states(triggers: list[Trigger]) -> list[tuple[bool, bool]]:
    return [(one.stop, one.off) for one in triggers]
