"""The overview's numbers. They read a whole project, so a large one's are kept for a minute."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import accumulate
from typing import Any

from sqlalchemy import SQLColumnExpression, case, func, select
from sqlalchemy.orm import Session

from dreaming.records import Usage
from dreaming.store import spend
from dreaming.store.tables.memory import ChangeRow, MemoryRow, ProjectRow, RevisionRow, RunRow, StepRow
from dreaming.store.tables.sessions import CallRow
from dreaming.store.views import Filter
from dreaming.vocabulary import Op, State, Status
from dreaming.web.console.weeks import Week, weeks_of

DAYS = 30
_LARGE = 2000
_KEPT_FOR = timedelta(minutes=1)
_LESSONS = (Op.ADD, Op.REFINE, Op.SUPERSEDE, Op.MERGE)
_USES = ("given", "helped", "missed", "wrong")


@dataclass(frozen=True)
class Figures:
    at: datetime
    weeks: list[Week]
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
        weeks=weeks_of(db, project, now),
        tiers=tiers,
        uses=uses,
        memories=_active(db, project, since, days, tiers.total()),
        funnel=_funnel(db, project, since),
        approvals=_approvals(db, project),
        tokens={day: tokens[day] for day in days},
        usage=spend.usage(db, project, CallRow.at >= since),
    )


def _totals(db: Session, project: str) -> tuple[Counter[str], Counter[str]]:
    """The active memories by tier, and the uses of all: retiring a memory does not unsay it."""
    groups = (MemoryRow.status, MemoryRow.tier)
    sums = select(*groups, func.count(), *(func.sum(getattr(MemoryRow, name)) for name in _USES))
    tiers, uses = Counter[str](), Counter[str]()
    for row in db.execute(sums.filter_by(project=project).group_by(*groups)):
        status, tier, count, *counts = list(row)
        tiers[tier] += count if status == Status.ACTIVE else 0
        uses.update(dict(zip(_USES, map(int, counts), strict=True)))
    return tiers, uses


def _active(db: Session, project: str, since: datetime, days: list[date], now_active: int) -> dict[date, int]:
    """The active memories at the end of each day, read backwards from the log, so that a past day never changes."""
    came, went = (
        case((side["status"].as_string() == Status.ACTIVE, 1), else_=0)
        for side in (RevisionRow.after, RevisionRow.before)
    )
    logged = (StepRow.project == project, StepRow.at >= since, RevisionRow.step_id == StepRow.id)
    by_day = _by_day(db, StepRow.at, func.sum(came - went), *logged)
    moves = [by_day[day] for day in days]
    return dict(zip(days, list(accumulate(moves, initial=now_active - sum(moves)))[1:], strict=True))


def _funnel(db: Session, project: str, since: datetime) -> dict[str, int]:
    dreams = (RunRow.project == project, RunRow.kind == "dream", RunRow.at >= since)
    counts = Counter[str]()
    for one in db.scalars(select(RunRow.counts).where(*dreams)):
        counts.update(one)
    # A question about two memories that both stand is not a lesson of its own.
    own = ChangeRow.op.in_(_LESSONS) & (ChangeRow.key.is_(None) | (ChangeRow.op == Op.ADD))
    tally = select(func.count(ChangeRow.id), func.count(ChangeRow.id).filter(ChangeRow.state == State.APPLIED))
    new, applied = db.execute(tally.join(RunRow).where(*dreams, own)).one()
    return {
        "Candidates": counts["candidates"],
        "Quote verified": counts["verified"],
        "Not a repeat or kept out": new,
        "Applied": applied,
    }


def _approvals(db: Session, project: str) -> list[tuple[str, int, int]]:
    tally = select(ChangeRow.signal, func.count().filter(ChangeRow.state == State.APPLIED), func.count())
    decided = (ChangeRow.state.in_([State.APPLIED, State.REJECTED]), ChangeRow.decided_by.is_not(None))
    groups = tally.where(ChangeRow.project == project, *decided).group_by(ChangeRow.signal)
    approved, total = Counter[str](), Counter[str]()
    for signal, yes, count in db.execute(groups.order_by(ChangeRow.signal)):
        approved[family := signal.partition(":")[0]] += yes
        total[family] += count
    return [(family, approved[family], count) for family, count in total.most_common()]


def _by_day(
    db: Session, moment: SQLColumnExpression[datetime], total: SQLColumnExpression[Any], *filters: Filter
) -> Counter[date]:
    found = db.execute(select(func.date(moment), total).where(*filters).group_by(func.date(moment)))
    return Counter({date.fromisoformat(str(day)): int(number) for day, number in found})
