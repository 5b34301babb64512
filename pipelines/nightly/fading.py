"""Forgetting gradually. Age is counted in days on which the project had a session, so an idle one does not decay."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from sqlalchemy import ColumnElement, Select, func, or_, select, update
from sqlalchemy.orm import defer

from dreaming.pipelines.policy import Trust
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, edit_of, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.tokens import estimate_tokens
from dreaming.vocabulary import Op, Origin, Status, Tier

HOT_DAYS, WARM_DAYS, COLD_DAYS = 30, 60, 180
"""Working days without use or new evidence. The first two grow with a memory's support, up to MOST_SUPPORT."""
MOST_SUPPORT = 4
BATCH = 500
_STATED = MemoryRow.origin == Origin.HUMAN


def fade(ledger: Ledger, trust: Trust) -> None:
    """Coldest first, so that a memory moves one step a night. What a person stated does not age."""
    days = _working_days(ledger)
    for memory in _idle(ledger, days, COLD_DAYS, Tier.COLD, MemoryRow.support <= 1):
        if not ledger.asked(key := question("faded", memory)):
            reason = f"One session showed it, and it has not been seen or used in {COLD_DAYS} working days."
            operation = edit_of(Op.ARCHIVE, memory, reason, "age", status=Status.ARCHIVED)
            ledger.submit(replace(operation, hold=trust.archiving(memory), key=key, loss=True))
    for tier, cooler, span in ((Tier.WARM, Tier.COLD, WARM_DAYS), (Tier.HOT, Tier.WARM, HOT_DAYS)):
        for support in range(1, MOST_SUPPORT + 1):
            strength = MemoryRow.support >= support if support == MOST_SUPPORT else MemoryRow.support == support
            idle = _idle(ledger, days, span * support, tier, strength)
            _move(ledger, idle, cooler, f"Not seen or used in {span * support} working days.", "age")
    if days:
        used = _movable(ledger, Tier.COLD).where(MemoryRow.used_at >= days[:WARM_DAYS][-1])
        _move(ledger, ledger.db.scalars(used).all(), Tier.WARM, "It has been used again.", "use")


def fit_hot_tier(ledger: Ledger, budget: int) -> None:
    """The project's memories share the budget; each user's or agent's own get a third as much again."""
    ranking = (MemoryRow.pinned, _STATED, MemoryRow.support, MemoryRow.event_at, MemoryRow.id)
    hot = select(MemoryRow).filter_by(project=ledger.project.name, status=Status.ACTIVE, tier=Tier.HOT)
    spent: dict[tuple[str | None, str | None], int] = defaultdict(int)
    over = []
    for memory in ledger.db.scalars(hot.options(defer(MemoryRow.vector)).order_by(*(one.desc() for one in ranking))):
        scope, size = (memory.user, memory.agent), estimate_tokens(memory.text)
        if memory.pinned or spent[scope] + size <= (budget // 3 if any(scope) else budget):
            spent[scope] += size
        else:
            over.append(memory)
    _move(ledger, over, Tier.WARM, f"The hot tier is past its budget of {budget} tokens.", "budget")


def expire_transcripts(ledger: Ledger, days: int) -> int:
    """Quotes and worklogs stay. A transcript that has not been dreamed is never removed."""
    old = SessionRow.dreamed_at < ledger.now - timedelta(days=days)
    dreamed = update(SessionRow).where(
        SessionRow.project == ledger.project.name, SessionRow.dreamed_turns == SessionRow.turn_count
    )
    removal = dreamed.where(old, SessionRow.transcript.is_not(None)).values(transcript=None)
    return len(ledger.db.scalars(removal.returning(SessionRow.id)).all()) if days else 0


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


def _move(ledger: Ledger, memories: Sequence[MemoryRow], tier: Tier, reason: str, signal: str) -> None:
    """One change each while a person could read them, and one for every BATCH past that."""
    size = 1 if len(memories) <= 20 else BATCH
    for start in range(0, len(memories), size):
        batch = memories[start : start + size]
        edits = tuple(Edit(memory, {"tier": tier}) for memory in batch)
        what = f"Now {tier}" if size == 1 else f"This and {len(batch) - 1} more are now {tier}"
        ledger.submit(Operation(Op.RETIER, edits, f"{what}. {reason}", signal, targets=tuple(one.id for one in batch)))
