"""Forgetting gradually. Age is counted in days on which the project had a session, so an idle one does not decay."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from sqlalchemy import ColumnElement, Select, func, or_, select, update

from dreaming.pipelines.reconcile.apply import Applier
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, edit_of, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import Op, Origin, Status, Tier

HOT_DAYS, WARM_DAYS, COLD_DAYS = 30, 60, 180
"""Working days without use or new evidence. The first two grow with a memory's support, up to MOST_SUPPORT."""
MOST_SUPPORT = 4
TRIAL_DAYS = 30
RECURRING_DAYS = 10
BATCH = 500
_STATED = MemoryRow.origin == Origin.HUMAN


def fade(ledger: Ledger, applier: Applier) -> None:
    """Coldest first, so that a memory moves one step a night. What a person stated does not age."""
    days = _working_days(ledger)
    _end_trials(ledger, days)
    _rest_pitfalls(ledger, days)
    for memory in _idle(ledger, days, COLD_DAYS, Tier.COLD, MemoryRow.support <= 1):
        if not ledger.asked(key := question("faded", memory)):
            reason = f"One session showed it, and it has not been seen or used in {COLD_DAYS} working days."
            operation = edit_of(Op.ARCHIVE, memory, reason, "age", status=Status.ARCHIVED)
            ledger.submit(
                replace(operation, hold=applier.trust.archiving(memory) or applier.losing(), key=key, loss=True)
            )
    for tier, cooler, span in ((Tier.WARM, Tier.COLD, WARM_DAYS), (Tier.HOT, Tier.WARM, HOT_DAYS)):
        for support in range(1, MOST_SUPPORT + 1):
            strength = MemoryRow.support >= support if support == MOST_SUPPORT else MemoryRow.support == support
            idle = _idle(ledger, days, span * support, tier, strength)
            move(ledger, idle, cooler, f"Not seen or used in {span * support} working days.", "age")
    if days:
        used = _movable(ledger, Tier.COLD).where(MemoryRow.used_at >= days[:WARM_DAYS][-1])
        move(ledger, ledger.db.scalars(used).all(), Tier.WARM, "It has been used again.", "use")


def expire_rules(ledger: Ledger) -> None:
    """A memory's last day was a person's choice, so it goes under any policy."""
    ours = select(MemoryRow).filter_by(project=ledger.project.name, status=Status.ACTIVE)
    for memory in ledger.db.scalars(ours.where(MemoryRow.until < ledger.now).limit(BATCH)).all():
        if not ledger.asked(key := question("expired", memory)):
            operation = edit_of(Op.ARCHIVE, memory, "Its last day has passed.", "age", status=Status.ARCHIVED)
            ledger.submit(replace(operation, key=key))


def _end_trials(ledger: Ledger, days: list[datetime]) -> None:
    """What was never confirmed was never part of memory, so it does not count against the loss cap."""
    for memory in _idle(ledger, days, TRIAL_DAYS, Tier.WARM, MemoryRow.trial.is_(True)):
        if not ledger.asked(key := question("faded", memory)):
            reason = f"It was on trial, and nothing has confirmed or used it in {TRIAL_DAYS} working days."
            ledger.submit(replace(edit_of(Op.ARCHIVE, memory, reason, "age", status=Status.ARCHIVED), key=key))


def _rest_pitfalls(ledger: Ledger, days: list[datetime]) -> None:
    """One that is in the brief only for coming back leaves it again. Its triggers still tell it."""
    pitfalls = ledger.db.scalars(_movable(ledger, Tier.HOT).filter_by(recurring=True, origin=Origin.TOOL)).all()
    stopped = [one for one in pitfalls if any(each.get("stop") and not each.get("off") for each in one.triggers)]
    move(ledger, stopped, Tier.WARM, "A stop now tells it in time.", "trigger")
    if len(days) >= RECURRING_DAYS:
        quiet = [one for one in pitfalls if one not in stopped and one.event_at < days[RECURRING_DAYS - 1]]
        move(ledger, quiet, Tier.WARM, f"It has not come back in {RECURRING_DAYS} working days.", "age")


def expire_transcripts(ledger: Ledger, days: int) -> int:
    """Quotes and worklogs stay. A transcript that has not been dreamed is never removed."""
    old = SessionRow.dreamed_at < ledger.now - timedelta(days=days)
    dreamed = update(SessionRow).where(
        SessionRow.project == ledger.project.name, SessionRow.dreamed_turns == SessionRow.turn_count
    )
    removal = dreamed.where(old, SessionRow.transcript.is_not(None)).values(transcript=None)
    return ledger.db.connection().execute(removal).rowcount if days else 0


def _working_days(ledger: Ledger) -> list[datetime]:
    """Newest first."""
    day = func.date(SessionRow.ended_at)
    ours = select(day).where(SessionRow.project == ledger.project.name, SessionRow.ended_at <= ledger.now)
    found = ledger.db.scalars(ours.distinct().order_by(day.desc()).limit(WARM_DAYS * MOST_SUPPORT))
    return [datetime.combine(datetime.fromisoformat(str(one)), time(), UTC) for one in found]


def _movable(ledger: Ledger, tier: Tier) -> Select[MemoryRow]:
    ours = select(MemoryRow).filter_by(project=ledger.project.name, status=Status.ACTIVE, tier=tier, pinned=False)
    return ours.limit(BATCH)


def _idle(
    ledger: Ledger, days: list[datetime], span: int, tier: Tier, *filters: ColumnElement[bool]
) -> Sequence[MemoryRow]:
    if len(days) < span:
        return []
    since = days[span - 1]
    unused = or_(MemoryRow.used_at.is_(None), MemoryRow.used_at < since)
    return ledger.db.scalars(_movable(ledger, tier).where(~_STATED, MemoryRow.event_at < since, unused, *filters)).all()


def move(ledger: Ledger, memories: Sequence[MemoryRow], tier: Tier, reason: str, signal: str) -> None:
    """One change each while a person could read them, and one for every BATCH past that. An undone move stays so."""
    size = 1 if len(memories) <= 20 else BATCH
    memories = [memory for memory in memories if size > 1 or not ledger.asked(question(tier, memory))]
    for start in range(0, len(memories), size):
        batch = memories[start : start + size]
        edits = tuple(Edit(memory, {"tier": tier}) for memory in batch)
        what = f"Now {tier}" if size == 1 else f"This and {len(batch) - 1} more are now {tier}"
        operation = Operation(Op.RETIER, edits, f"{what}. {reason}", signal, targets=tuple(one.id for one in batch))
        ledger.submit(replace(operation, key=question(tier, batch[0])))
