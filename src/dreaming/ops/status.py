"""How each project is doing: its queue, its spend, and what should worry whoever runs it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dreaming.records import Outcomes, ProjectStatus, QueueHealth
from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.store import jobs as queue
from dreaming.store import projects, spend
from dreaming.store.tables.memory import ChangeRow, MemoryRow, RunRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import JobStatus, State, Status

BARREN_DREAMS = 30
"""Most sessions teach nothing, so it takes many in a row to mean something."""
BARREN_NIGHTS = 14
STALLED = timedelta(minutes=5)
Reading = Callable[[ProjectStatus], float | None]
_GAUGES: dict[str, tuple[str, Reading]] = {
    "paused": ("1 while a budget, a quota or a Retry-After holds the work.", lambda one: bool(one.paused)),
    "warnings": ("How many warnings `dreaming status` gives.", lambda one: len(one.warnings)),
    "pending_proposals": ("Proposals that wait for a person.", lambda one: one.pending),
    "last_dream_timestamp_seconds": ("When a dream last committed.", lambda one: _epoch(one.last_dream_at)),
    "last_night_timestamp_seconds": ("When a night last committed.", lambda one: _epoch(one.last_night_at)),
    "daily_budget_tokens": ("The budget for each UTC day.", lambda one: one.daily_tokens),
    "today_tokens": ("Tokens used today.", lambda one: one.today.prompt_tokens + one.today.completion_tokens),
}
_COUNTERS: dict[str, tuple[str, Reading]] = {
    "model_calls": ("Paid requests to the model.", lambda one: one.total.calls),
    "prompt_tokens": ("Tokens sent to the model.", lambda one: one.total.prompt_tokens),
    "completion_tokens": ("Tokens that the model wrote.", lambda one: one.total.completion_tokens),
    "cost_dollars": ("What the calls cost, where the price is known.", lambda one: one.total.cost),
}


def status(runtime: Runtime, within: Sequence[str] = ()) -> list[ProjectStatus]:
    """Of the projects `within`; none means all."""
    with runtime.store.read() as db:
        names = [name for name in projects.names(db) if not within or name in within]
        return [status_of(db, name, runtime.settings, runtime.clock()) for name in names]


def status_of(db: Session, project: str, settings: Settings, now: datetime) -> ProjectStatus:
    health = queue.health(db, project, now)
    dreams = _latest(db, project, "dream", BARREN_DREAMS)
    nights = _latest(db, project, "nightly", BARREN_NIGHTS)
    warnings = [
        health.failed and f"Failed jobs: {health.failed}. See `dreaming jobs failed`.",
        health.paused and f"Work is paused. {health.paused}",
        _stalled(db, health, now),
        _jobless(db, project),
        _barren_dreams(dreams),
        _barren_nights(db, nights),
    ]
    return ProjectStatus(
        **health.model_dump(),
        pending=db.scalar(select(func.count(ChangeRow.id)).filter_by(project=project, state=State.PENDING)) or 0,
        outcomes=_outcomes(db, project),
        last_dream_at=dreams[0].at if dreams else None,
        last_night_at=nights[0].at if nights else None,
        daily_tokens=projects.settings_of(db, project, settings).daily_tokens,
        today=spend.today(db, project, now),
        total=spend.usage(db, project),
        warnings=[warning for warning in warnings if isinstance(warning, str) and warning],
    )


def _outcomes(db: Session, project: str) -> Outcomes:
    sums = [func.coalesce(func.sum(getattr(MemoryRow, name)), 0).label(name) for name in Outcomes.model_fields]
    active = select(*sums).where(MemoryRow.project == project, MemoryRow.status == Status.ACTIVE)
    return Outcomes.model_validate(db.execute(active).one())


def _latest(db: Session, project: str, kind: str, count: int) -> Sequence[RunRow]:
    runs = select(RunRow).filter_by(project=project, kind=kind)
    return db.scalars(runs.order_by(RunRow.id.desc()).limit(count)).all()


def _stalled(db: Session, health: QueueHealth, now: datetime) -> str | None:
    unfinished = JobRow.status.in_((JobStatus.QUEUED, JobStatus.RUNNING))
    overdue = select(JobRow.id).where(JobRow.project == health.project, unfinished, JobRow.due_at < now - STALLED)
    alive = select(JobRow.id).where(
        JobRow.project == health.project, JobRow.status == JobStatus.RUNNING, JobRow.due_at > now
    )
    recent = select(JobRow.id).where(JobRow.project == health.project, JobRow.started_at > now - STALLED)
    if health.paused or not db.scalar(select(overdue.exists() & ~alive.exists() & ~recent.exists())):
        return None
    return "Jobs are due and none has started for 5 minutes. Check `dreaming serve` or `dreaming worker`."


def _jobless(db: Session, project: str) -> str | None:
    """Sessions that the `dream` command stored and failed on."""
    with_job = select(JobRow.key).filter_by(project=project)
    failed = select(func.count(SessionRow.id)).where(
        SessionRow.project == project, SessionRow.error.is_not(None), SessionRow.id.not_in(with_job)
    )
    count = db.scalar(failed)
    return f"Stored sessions whose dream failed: {count}. Run `dreaming dream` again." if count else None


def _barren_dreams(dreams: Sequence[RunRow]) -> str | None:
    if len(dreams) < BARREN_DREAMS or _changed_anything(dreams):
        return None
    return (
        f"The last {len(dreams)} dreams learned nothing: {_sum(dreams, 'candidates')} candidates, "
        f"{_sum(dreams, 'verified')} verified, {_sum(dreams, 'dropped')} dropped. "
        "Check the transcripts with `dreaming inspect` and the model with `dreaming doctor`."
    )


def _barren_nights(db: Session, nights: Sequence[RunRow]) -> str | None:
    """Quiet nights are healthy while dreams are learning, and in a project that nobody works on."""
    if len(nights) < BARREN_NIGHTS or _changed_anything(nights):
        return None
    since = select(RunRow).filter_by(project=nights[0].project, kind="dream").where(RunRow.id > nights[-1].id)
    dreams = db.scalars(since.order_by(RunRow.id.desc()).limit(1000)).all()
    if not dreams or _sum(dreams, State.APPLIED):
        return None
    return (
        f"The last {len(nights)} nights changed nothing, and no lesson of their {len(dreams)} dreams "
        f"was applied; {nights[0].counts.get('waiting', 0)} proposals wait. See `dreaming review`."
    )


def _changed_anything(runs: Sequence[RunRow]) -> bool:
    return bool(_sum(runs, State.APPLIED) or _sum(runs, State.PENDING))


def _sum(runs: Sequence[RunRow], name: str) -> int:
    return sum(run.counts.get(name, 0) for run in runs)


@dataclass(frozen=True)
class ProjectMetrics:
    """Statuses as Prometheus metrics. They come from the database, so any API process speaks for all the workers."""

    projects: Sequence[ProjectStatus]
    now: datetime

    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("dreaming_jobs", "Jobs that are not done.", labels=["project", "status"])
        for one in self.projects:
            for state in (JobStatus.QUEUED, JobStatus.RUNNING, JobStatus.FAILED):
                jobs.add_metric([one.project, state], getattr(one, state))
        yield jobs
        gauges = {"oldest_job_seconds": ("The oldest unfinished job's age.", self._age)} | _GAUGES
        for kind, table in ((GaugeMetricFamily, gauges), (CounterMetricFamily, _COUNTERS)):
            for name, (about, read) in table.items():
                family = kind(f"dreaming_{name}", about, labels=["project"])
                for one in self.projects:
                    if (value := read(one)) is not None:
                        family.add_metric([one.project], float(value))
                yield family

    def _age(self, project: ProjectStatus) -> float:
        return (self.now - (project.oldest_at or self.now)).total_seconds()


def _epoch(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
