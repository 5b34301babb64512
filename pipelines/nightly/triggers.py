"""Quietening the triggers that fire often and never help. Their memories stay, and `recall` finds them."""

from dataclasses import replace

from sqlalchemy import func, select

from dreaming.pipelines.outcomes.reminders import has_helped
from dreaming.pipelines.outcomes.tally import may_ask
from dreaming.pipelines.reconcile.shortlist import past_of
from dreaming.pipelines.types import digest
from dreaming.pipelines.verify.triggers import COMMON
from dreaming.reminders.outcome import Outcome
from dreaming.store.ledger import Ledger
from dreaming.store.operations import edit_of
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import Op, Origin, Status

OFTEN = 8
"""Dreamed sessions. One that shows nothing either way counts as half."""
BATCH = 200
"""The memories that were told last are looked at."""
_HOLD = "A person chose or approved when it is told. Approve this to switch that trigger off, or reject it to keep it."


def quieten(ledger: Ledger) -> None:
    """One trigger of a memory in a night. Stops are left to `stops`, which goes by how their commands fare."""
    ours = select(MemoryRow).filter_by(project=ledger.project.name, status=Status.ACTIVE)
    told = ours.where(MemoryRow.reminded >= OFTEN).order_by(MemoryRow.used_at.desc()).limit(BATCH)
    for memory in ledger.db.scalars(told).all():
        for place, trigger in enumerate(memory.triggers):
            if not (trigger.get("off") or trigger.get("stop")) and _switch_off(ledger, memory, place):
                break


def _switch_off(ledger: Ledger, memory: MemoryRow, place: int) -> bool:
    """A person's trigger is only asked about. A person's rule may be followed with nothing to show for it."""
    trigger = memory.triggers[place]
    fired = select(DeliveryRow).filter_by(memory_id=memory.id, fired_on=trigger["on"], fired_text=trigger["text"])
    rows = list(ledger.db.scalars(fired.where(DeliveryRow.outcome.is_not(None))))
    if any(map(has_helped, rows)) or sum(0.5 if row.outcome == Outcome.UNKNOWN else 1 for row in rows) < OFTEN:
        return False
    key = f"quiet:{memory.id}:{digest(trigger['on'] + trigger['text'])}"
    if ledger.db.scalar(select(ChangeRow.id).filter_by(project=memory.project, key=key).limit(1)):
        return False
    theirs = memory.pinned or memory.handwritten or past_of(ledger.db, memory).settled
    if not (_is_common(ledger, rows) and may_ask(ledger) if theirs else memory.origin != Origin.HUMAN):
        return False
    reason = f'Its trigger on the {trigger["on"]} "{trigger["text"]}" fired in {len(rows)} sessions, and never helped.'
    triggers = [one | {"off": True} if one is trigger else one for one in memory.triggers]
    operation = edit_of(Op.EDIT, memory, reason, "trigger", triggers=triggers)
    ledger.submit(replace(operation, hold=_HOLD if theirs else "", key=key))
    return True


def _is_common(ledger: Ledger, rows: list[DeliveryRow]) -> bool:
    """Whether it fired in much of the work since it first did."""
    since = min(row.at for row in rows)
    sessions = select(func.count()).select_from(SessionRow).filter_by(project=ledger.project.name)
    return len(rows) > COMMON * ledger.db.scalars(sessions.where(SessionRow.ended_at >= since)).one()
