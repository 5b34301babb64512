"""How each project is doing: its queue, its spend, and what should worry whoever runs it.

The number of queries does not grow with the projects. Only a project that has a warning is looked at on its own.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, bindparam, case, func, or_, select
from sqlalchemy.orm import Session

from dreaming.jobs.leases import ON_REQUEST
from dreaming.jobs.sweep import CLOCK_SLACK, last_night
from dreaming.ops.doctor import write_problem
from dreaming.records import Outcomes, ProjectStatus, Usage
from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.store import spend
from dreaming.store.base import Moment
from dreaming.store.tables.memory import ChangeRow, MemoryRow, ProjectRow, RunRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import JobKind, JobStatus, State, Status

BARREN_DREAMS = 30
"""Most sessions teach nothing, so it takes many in a row to mean something."""
BARREN_NIGHTS = 14
STALLED = timedelta(minutes=5)
_NO_OUTCOMES, _NO_USAGE = Outcomes(**dict.fromkeys(Outcomes.model_fields, 0)), Usage()
_UNFINISHED = JobRow.status.in_((JobStatus.QUEUED, JobStatus.RUNNING))


def status(runtime: Runtime, within: Sequence[str] = (), *, polled: bool = False) -> list[ProjectStatus]:
    """Of the projects `within`; none means all. A `polled` status tries a write only when there is cause to."""
    now, settings = runtime.clock(), runtime.settings
    unwritable = write_problem(runtime.store, only_on_a_sign=polled)
    query = _facts().where(ProjectRow.name.in_(within)) if within else _facts()
    with runtime.store.read() as db:
        rows = db.connection().execute(query, {"now": now, "lately": now - STALLED}).mappings()
        found, outcomes = [dict(row) for row in rows], _outcomes(db, within)
        today, total = spend.by_project(db, within, spend.midnight(now)), spend.by_project(db, within)
        for facts in found:
            name = facts["project"]
            facts["outcomes"] = outcomes.get(name, _NO_OUTCOMES)
            facts["today"], facts["total"] = today.get(name, _NO_USAGE), total.get(name, _NO_USAGE)
            facts["daily_tokens"] = settings.daily_tokens if facts["daily_tokens"] is None else facts["daily_tokens"]
            facts["warnings"] = [one for one in (unwritable, *_warnings(db, facts, settings, now)) if one]
    return [ProjectStatus.model_validate(facts) for facts in found]


def _warnings(db: Session, facts: dict[str, Any], settings: Settings, now: datetime) -> Iterator[str | None]:
    if facts["failed"]:
        yield f"Failed jobs: {facts['failed']}. See `dreaming jobs failed`."
    if facts["paused"]:
        yield f"Work is paused. {facts['paused']}"
    elif facts["stalled"]:
        yield "Jobs are due and none has started for 5 minutes. Check `dreaming serve` or `dreaming worker`."
    if facts["jobless"]:
        yield f"Stored sessions whose dream failed: {facts['jobless']}. Run `dreaming dream` again."
    if facts["scheduled"]:
        yield _off_schedule(facts, settings, now)
    if facts["barren_dreams"]:
        yield _barren_dreams(_latest(db, facts["project"], "dream", BARREN_DREAMS))
    if facts["barren_nights"]:
        yield _barren_nights(db, _latest(db, facts["project"], "nightly", BARREN_NIGHTS))


@cache
def _facts() -> Select[*tuple[Any, ...]]:
    """One row for each project."""
    now, lately, jobs = bindparam("now", type_=Moment), bindparam("lately", type_=Moment), select(JobRow.id)
    overdue, recent = _its(jobs, _UNFINISHED, JobRow.due_at < lately), _its(jobs, JobRow.started_at > lately)
    alive = _its(jobs, JobRow.status == JobStatus.RUNNING, JobRow.due_at > now)
    nights = (JobRow.kind == JobKind.NIGHTLY, ~JobRow.key.startswith(ON_REQUEST))
    its_job = select(JobRow.id).filter_by(project=SessionRow.project, kind=JobKind.DREAM, key=SessionRow.id).exists()
    changed = or_(_counted(State.APPLIED), _counted(State.PENDING))
    first_dream, first_night = _run(RunRow.id, "dream", BARREN_DREAMS), _run(RunRow.id, "nightly", BARREN_NIGHTS)
    columns = {
        "project": ProjectRow.name,
        **{name: getattr(ProjectRow, name) for name in ("daily_tokens", "schedule", "timezone")},
        **{one: _count(JobRow, JobRow.status == one) for one in ("queued", "running", "failed")},
        "oldest_at": _its(select(func.min(JobRow.queued_at)), _UNFINISHED),
        "paused": _its(select(JobRow.error).limit(1), JobRow.status == JobStatus.QUEUED, JobRow.paused_until > now),
        "stalled": and_(overdue.exists(), ~alive.exists(), ~recent.exists()),
        "scheduled": _its(select(func.max(JobRow.key)), *nights),
        "pending": _count(ChangeRow, ChangeRow.state == State.PENDING),
        "jobless": _count(SessionRow, SessionRow.error.is_not(None), ~its_job),
        "last_dream_at": _run(RunRow.at, "dream"),
        "last_night_at": _run(RunRow.at, "nightly"),
        "barren_dreams": case((first_dream.is_not(None), ~_ran("dream", first_dream, changed))),
        # Quiet nights are healthy while dreams are learning, and in a project that nobody works on.
        "barren_nights": case(
            (~_ran("dream", first_night), False),
            (_ran("dream", first_night, _counted(State.APPLIED)), False),
            else_=~_ran("nightly", first_night, changed),
        ),
    }
    values = (one.scalar_subquery() if isinstance(one, Select) else one for one in columns.values())
    return select(*(value.label(name) for name, value in zip(columns, values, strict=True))).order_by(ProjectRow.name)


def _its(query: Select[Any], *filters: ColumnElement[bool], of: Any = JobRow) -> Select[Any]:
    """The query, on those rows of the table `of` that belong to the outer query's project."""
    return query.where(of.project == ProjectRow.name, *filters).correlate(ProjectRow)


def _count(table: Any, *filters: ColumnElement[bool]) -> Select[Any]:
    return _its(select(func.count()).select_from(table), *filters, of=table)


def _run(column: Any, kind: str, back: int = 1) -> ColumnElement[Any]:
    """A column of the project's latest run of that kind, or of the one that is `back` from the end."""
    latest = select(column).order_by(RunRow.id.desc()).offset(back - 1).limit(1)
    return _its(latest, RunRow.kind == kind, of=RunRow).scalar_subquery()


def _ran(kind: str, since: ColumnElement[Any], *filters: ColumnElement[bool]) -> ColumnElement[bool]:
    return _its(select(RunRow.id), RunRow.kind == kind, RunRow.id >= since, *filters, of=RunRow).exists()


def _counted(name: str) -> ColumnElement[bool]:
    found: ColumnElement[bool] = RunRow.counts[str(name)].as_integer() > 0
    return found


def _outcomes(db: Session, within: Sequence[str]) -> dict[str, Outcomes]:
    sums = [func.sum(getattr(MemoryRow, name)).label(name) for name in Outcomes.model_fields]
    active = select(MemoryRow.project, *sums).where(MemoryRow.status == Status.ACTIVE).group_by(MemoryRow.project)
    rows = db.connection().execute(active.where(MemoryRow.project.in_(within)) if within else active)
    return {name: Outcomes(**dict(zip(Outcomes.model_fields, counts, strict=True))) for name, *counts in rows}


def _off_schedule(facts: dict[str, Any], settings: Settings, now: datetime) -> str | None:
    """For a project whose nights a service has scheduled before."""
    scheduled = datetime.fromisoformat(facts["scheduled"])
    if scheduled > now + CLOCK_SLACK:
        return f"A nightly pass is dated {scheduled:%Y-%m-%d}, in the future. Check the clocks of all hosts."
    due = _last_night(facts["schedule"] or settings.schedule, facts["timezone"] or settings.timezone, now - STALLED)
    if due and due > scheduled:
        return f"No nightly pass has been scheduled since {scheduled:%Y-%m-%d}. Check `dreaming serve` or the workers."
    return None


@lru_cache(maxsize=64)
def _last_night(schedule: str, timezone: str, now: datetime) -> datetime | None:
    return last_night(Settings(schedule=schedule, timezone=timezone), now)


def _latest(db: Session, project: str, kind: str, count: int) -> Sequence[RunRow]:
    runs = select(RunRow).filter_by(project=project, kind=kind)
    return db.scalars(runs.order_by(RunRow.id.desc()).limit(count)).all()


def _barren_dreams(dreams: Sequence[RunRow]) -> str:
    return (
        f"The last {len(dreams)} dreams learned nothing: {_sum(dreams, 'candidates')} candidates, "
        f"{_sum(dreams, 'verified')} verified, {_sum(dreams, 'dropped')} dropped. "
        "Check the transcripts with `dreaming inspect` and the model with `dreaming doctor`."
    )


def _barren_nights(db: Session, nights: Sequence[RunRow]) -> str:
    since = select(func.count(RunRow.id)).filter_by(project=nights[0].project, kind="dream")
    dreams = db.scalar(since.where(RunRow.id > nights[-1].id))
    return (
        f"The last {len(nights)} nights changed nothing, and no lesson of their {dreams} dreams "
        f"was applied; {nights[0].counts.get('waiting', 0)} proposals wait. See `dreaming review`."
    )


def _sum(runs: Sequence[RunRow], name: str) -> int:
    return sum(run.counts.get(name, 0) for run in runs)
