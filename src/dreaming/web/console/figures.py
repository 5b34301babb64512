"""The overview's numbers. They read a whole project, so a large one's are kept for a minute."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import accumulate
from typing import Any

from sqlalchemy import SQLColumnExpression, func, select
from sqlalchemy.orm import Session

from dreaming.records import Usage
from dreaming.store import spend
from dreaming.store.tables.memory import ChangeRow, MemoryRow, ProjectRow, RunRow
from dreaming.store.tables.sessions import CallRow
from dreaming.store.views import Filter
from dreaming.vocabulary import LISTED, Op, State, Status

DAYS = 30
_LARGE = 2000
_KEPT_FOR = timedelta(minutes=1)
_USES = ("given", "helped", "missed", "wrong")


@dataclass(frozen=True)
class Figures:
    at: datetime
    tiers: Counter[str]
    uses: Counter[str]
    memories: dict[date, int]
    funnel: dict[str, int]
    approvals: list[tuple[str, int, int]]
    """Each signal with how many of its proposals were approved, and how many decided."""
    tokens: dict[date, int]
    usage: Usage


_kept: dict[str | None, Figures] = {}
"""Figures are kept under the project's epoch, which a purge changes."""


def figures_of(db: Session, project: str, now: datetime) -> Figures:
    epoch = db.scalar(select(ProjectRow.epoch).filter_by(name=project))
    if (kept := _kept.get(epoch)) and kept.at <= now < kept.at + _KEPT_FOR:
        return kept
    figures = _count(db, project, now)
    if figures.tiers.total() + figures.funnel["Candidates"] > _LARGE:
        _kept[epoch] = figures
    return figures


def _count(db: Session, project: str, now: datetime) -> Figures:
    since = spend.midnight(now) - timedelta(days=DAYS - 1)
    days = [since.date() + timedelta(days=step) for step in range(DAYS)]
    tiers, uses = _totals(db, project)
    calls = (CallRow.project == project, CallRow.at >= since)
    tokens = _by_day(db, CallRow.at, func.sum(CallRow.prompt_tokens + CallRow.completion_tokens), *calls)
    return Figures(
        at=now,
        tiers=tiers,
        uses=uses,
        memories=_active(db, project, since, days, tiers.total()),
        funnel=_funnel(db, project, since),
        approvals=_approvals(db, project),
        tokens={day: tokens[day] for day in days},
        usage=spend.usage(db, project, CallRow.at >= since),
    )


def _totals(db: Session, project: str) -> tuple[Counter[str], Counter[str]]:
    sums = select(MemoryRow.tier, func.count(), *(func.sum(getattr(MemoryRow, name)) for name in _USES))
    tiers, uses = Counter[str](), Counter[str]()
    for row in db.execute(sums.filter_by(project=project, status=Status.ACTIVE).group_by(MemoryRow.tier)):
        tier, count, *counts = list(row)
        tiers[tier] = count
        uses.update(dict(zip(_USES, map(int, counts), strict=True)))
    return tiers, uses


def _active(db: Session, project: str, since: datetime, days: list[date], now_active: int) -> dict[date, int]:
    """A memory counts from the day it was found until, if it is no longer active, the day it last changed."""
    ours = (MemoryRow.project == project, MemoryRow.status.in_(LISTED))
    came = _by_day(db, MemoryRow.created_at, func.count(), *ours, MemoryRow.created_at >= since)
    retired = (MemoryRow.project == project, MemoryRow.status.in_(set(LISTED) - {Status.ACTIVE}))
    went = _by_day(db, MemoryRow.changed_at, func.count(), *retired, MemoryRow.changed_at >= since)
    moves = [came[day] - went[day] for day in days]
    return dict(zip(days, list(accumulate(moves, initial=now_active - sum(moves)))[1:], strict=True))


def _funnel(db: Session, project: str, since: datetime) -> dict[str, int]:
    dreams = (RunRow.project == project, RunRow.kind == "dream", RunRow.at >= since)
    counts = Counter[str]()
    for one in db.scalars(select(RunRow.counts).where(*dreams)):
        counts.update(one)
    lessons = (ChangeRow.state == State.APPLIED, ChangeRow.op != Op.ARCHIVE)
    # A question about two memories that both stand is not a lesson of its own.
    own = ChangeRow.key.is_(None) | (ChangeRow.op == Op.ADD)
    applied = select(func.count(ChangeRow.id)).join(RunRow).where(*dreams, *lessons, own)
    return {
        "Candidates": counts["candidates"],
        "Quote verified": counts["verified"],
        "Not a repeat or kept out": counts["candidates"] - counts["dropped"],
        "Applied": db.scalars(applied).one(),
    }


def _approvals(db: Session, project: str) -> list[tuple[str, int, int]]:
    tally = select(ChangeRow.signal, func.count().filter(ChangeRow.state == State.APPLIED), func.count())
    decided = (ChangeRow.state.in_([State.APPLIED, State.REJECTED]), ChangeRow.decided_by.is_not(None))
    groups = tally.where(ChangeRow.project == project, *decided).group_by(ChangeRow.signal)
    found = db.execute(groups.order_by(func.count().desc(), ChangeRow.signal))
    return [(signal, approved, total) for signal, approved, total in found]


def _by_day(
    db: Session, moment: SQLColumnExpression[datetime], total: SQLColumnExpression[Any], *filters: Filter
) -> Counter[date]:
    found = db.execute(select(func.date(moment), total).where(*filters).group_by(func.date(moment)))
    return Counter({date.fromisoformat(str(day)): int(number) for day, number in found})
