"""Taking a job, keeping it, and giving it back."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, or_, select, update
from sqlalchemy.orm import Session

from dreaming.errors import LeaseLost
from dreaming.jobs.retries import MOST_ATTEMPTS, Setback
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.jobs import afresh
from dreaming.store.tables.memory import ProjectRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import JobKind, JobStatus

ON_REQUEST = "0"
"""Starts the key of a nightly pass that somebody waits for, which so sorts before every scheduled one."""
_ABANDONED = "The worker stopped or fell silent in the middle of the job."
_ALONE = datetime(1970, 1, 1, tzinfo=UTC)
"""The `due_at` of a job that is suspected of killing its process. It runs first, with no other job beside it."""
_CLOCK_SLACK = timedelta(hours=1)
# Every job runs these, and building a query costs more than running it.
_DUE = (JobRow.status == JobStatus.QUEUED, JobRow.due_at <= bindparam("now"))
_PAUSED = select(JobRow.project).where(JobRow.paused_until > bindparam("now")).correlate(None)
_WAITING = select(JobRow).where(JobRow.project == bindparam("project"), *_DUE).order_by(JobRow.due_at)
_FIRST_FEW = _WAITING.with_only_columns(JobRow.id, JobRow.kind).limit(bindparam("most"))
_OLDEST = _WAITING.limit(1).with_for_update(skip_locked=True)
_MAY_START = or_(JobRow.project.not_in(_PAUSED), JobRow.key.startswith(ON_REQUEST) & JobRow.session_id.is_(None))
_NAMED = select(JobRow).where(JobRow.id == bindparam("id"), *_DUE, _MAY_START).with_for_update(skip_locked=True)
_SUSPECT = select(JobRow).where(_DUE[0], JobRow.due_at <= _ALONE, _MAY_START).limit(1)
_HELD = update(JobRow).filter_by(id=bindparam("job"), lease=bindparam("holder"))
_UNREAD = (
    select(SessionRow.id)
    .filter_by(project=bindparam("project"), id=bindparam("id"))
    .where(SessionRow.dreamed_turns < SessionRow.turn_count, SessionRow.transcript.is_not(None))
)


@dataclass(frozen=True)
class Lease:
    id: str
    job_id: str
    project: str
    kind: JobKind
    key: str
    attempts: int
    alone: bool


def claim(db: Session, now: datetime, seconds: float, job_id: str | None = None, *, busy: bool = False) -> Lease | None:
    """Takes the named job if it is due, or with no name the one whose turn it is.

    While a suspect waits, no other job starts, and only a process that is not `busy` takes the suspect.
    """
    if suspect := db.scalar(_SUSPECT, {"now": now}):
        if busy or job_id not in (None, suspect.id):
            return None
        job_id = suspect.id
        db.expunge(suspect)
    for project in [None] if job_id else db.scalars(_projects_in_turn(), {"now": now}).all():
        if job := db.scalar(_NAMED if job_id else _OLDEST, {"id": job_id, "project": project, "now": now}):
            alone = job.due_at == _ALONE
            job.status, job.attempts, job.paused_until = JobStatus.RUNNING, job.attempts + 1, None
            job.started_at, job.due_at = now, now + timedelta(seconds=seconds)
            job.lease = lease = new_id("e")
            return Lease(lease, job.id, job.project, JobKind(job.kind), job.key, job.attempts, alone)
    return None


def in_turn(db: Session, now: datetime, most: int) -> list[tuple[str, JobKind]]:
    """The next due jobs, in the order in which they should start."""
    if suspect := db.scalar(_SUSPECT, {"now": now}):
        return [(suspect.id, JobKind(suspect.kind))]
    turns = []
    for place, (project, running) in enumerate(db.execute(_projects_in_turn(), {"now": now}).all()[:most]):
        jobs = db.execute(_FIRST_FEW, {"project": project, "now": now, "most": most})
        turns += [(running + rank, place, job.id, JobKind(job.kind)) for rank, job in enumerate(jobs)]
    return [(job_id, kind) for _, _, job_id, kind in sorted(turns)[:most]]


def renew(db: Session, leases: Collection[Lease], until: datetime) -> None:
    held = _unlocked(JobRow.status == JobStatus.RUNNING, JobRow.lease.in_([lease.id for lease in leases]))
    db.execute(update(JobRow).where(held).values(due_at=until))


def hold(db: Session, lease: Lease, /, **values: Any) -> None:
    """Raises if the lease has gone. Otherwise nobody can take the job until this transaction ends."""
    db.flush()
    if (
        not db.connection()
        .execute(_HELD, {"job": lease.job_id, "holder": lease.id, "lease": lease.id} | values)
        .rowcount
    ):
        raise LeaseLost(f"Job {lease.job_id} is no longer this worker's.")


def finish(db: Session, lease: Lease, now: datetime) -> None:
    if _has_grown(db, lease):
        hold(db, lease, **afresh(now))
    else:
        hold(db, lease, status=JobStatus.DONE, error=None, finished_at=now)


def give_back(db: Session, lease: Lease, setback: Setback, now: datetime) -> None:
    ended = {"lease": None, "error": setback.error, "attempts": lease.attempts - (not setback.counts)}
    if setback.wait is None:
        hold(db, lease, status=JobStatus.FAILED, finished_at=now, **ended)
        return
    due = now + timedelta(seconds=setback.wait)
    paused_until = due if setback.pauses else None
    hold(db, lease, status=JobStatus.QUEUED, due_at=due, paused_until=paused_until, finished_at=None, **ended)


def expire(db: Session, now: datetime) -> int:
    """Take jobs from silent workers. It costs an attempt, so a job that kills its worker ends as failed.

    Most workers die of a deployment or a reboot, so only from its second attempt on is a job made to run alone.
    """
    silent = select(JobRow).where(JobRow.status == JobStatus.RUNNING, JobRow.due_at < now)
    jobs = db.scalars(silent.with_for_update(skip_locked=True)).all()
    for job in jobs:
        job.lease, job.error = None, _ABANDONED
        if job.attempts >= MOST_ATTEMPTS:
            job.status, job.finished_at = JobStatus.FAILED, now
        else:
            job.status, job.due_at = JobStatus.QUEUED, _ALONE if job.attempts > 1 else job.queued_at
    return len(jobs)


def bring_back(db: Session, now: datetime) -> int:
    """Make due the jobs that were timed by a clock that ran ahead, and would wait until it came true."""
    ahead = now + _CLOCK_SLACK
    unfinished = JobRow.status.in_((JobStatus.QUEUED, JobStatus.RUNNING))
    stranded = unfinished & (JobRow.due_at > ahead) & or_(JobRow.queued_at > ahead, JobRow.started_at > ahead)
    back = update(JobRow).where(stranded).values(due_at=now, queued_at=now, started_at=None, paused_until=None)
    return db.connection().execute(back).rowcount


@cache
def _projects_in_turn() -> Select[str, int]:
    """Fewest jobs running first, then longest since one started, so that a backfill starves nobody."""
    theirs = JobRow.project == ProjectRow.name
    running = select(func.count()).where(theirs, JobRow.status == JobStatus.RUNNING).scalar_subquery()
    started = select(func.max(JobRow.started_at)).where(theirs).scalar_subquery()
    waiting = select(JobRow.id).where(theirs, *_DUE).exists()
    ready = select(ProjectRow.name, running).where(waiting, ProjectRow.name.not_in(_PAUSED))
    return ready.order_by(running, started.nulls_first())


def _unlocked(*filters: ColumnElement[bool]) -> ColumnElement[bool]:
    """A job that is committing holds its row, and must not hold up the renewal of the others."""
    return JobRow.id.in_(select(JobRow.id).where(*filters).correlate(None).with_for_update(skip_locked=True))


def _has_grown(db: Session, lease: Lease) -> bool:
    if lease.kind is JobKind.NIGHTLY:
        return False
    lock(db, f"session:{lease.project}:{lease.key}")
    return db.scalar(_UNREAD, {"project": lease.project, "id": lease.key}) is not None
