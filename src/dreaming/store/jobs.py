"""Putting work in the queue, and looking at it. Where a function takes `projects`, none means all."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, func, or_, select, true, update
from sqlalchemy.orm import Session

from dreaming.errors import Conflict, NotFound
from dreaming.records import Job, Page, QueueHealth
from dreaming.scope import check_name
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import JobKind, JobStatus

# Made once, and run past the ORM: the webhook spent longer building it than the database running it.
_DREAM_OF = select(JobRow.id, JobRow.status, JobRow.started_at).filter_by(
    project=bindparam("project"), kind=JobKind.DREAM, key=bindparam("key")
)
_QUEUED_AT = (
    select(JobRow.status)
    .filter_by(project=bindparam("project"), status=JobStatus.QUEUED)
    .offset(bindparam("last"))
    .limit(1)
)


def enqueue_dream(db: Session, session: SessionRow, now: datetime) -> str:
    """The id of the session's one job, which starts again if the session has more to dream.

    A running job is left alone: it looks for new turns, under the same lock, before it ends.
    """
    lock(db, f"session:{session.project}:{session.id}")
    job = db.connection().execute(_DREAM_OF, {"project": session.project, "key": session.id}).first()
    if job is None:
        return add(db, session.project, JobKind.DREAM, session.id, now).id
    # A sender that repeats itself must not buy a failed job new attempts. New turns do.
    grew_since_failing = job.status == JobStatus.FAILED and session.received_at > (job.started_at or now)
    if session.dreamed_turns < session.turn_count and (job.status == JobStatus.DONE or grew_since_failing):
        db.execute(update(JobRow).filter_by(id=job.id, status=job.status).values(afresh(now)))
    return str(job.id)


def has_room(db: Session, project: str, session_id: str, limit: int) -> bool:
    """A session that has its job already needs no room."""
    names = {"project": project, "key": session_id, "last": limit - 1}
    return not (limit and db.connection().scalar(_QUEUED_AT, names)) or bool(db.connection().scalar(_DREAM_OF, names))


def add(db: Session, project: str, kind: JobKind, key: str, now: datetime) -> JobRow:
    session_id = key if kind is JobKind.DREAM else None
    job = JobRow(id=new_id("j"), project=project, kind=kind, key=key, session_id=session_id, **afresh(now))
    db.add(job)
    db.flush()
    return job


def afresh(now: datetime) -> dict[str, Any]:
    blank = dict.fromkeys(("error", "lease", "paused_until", "finished_at"))
    return {"status": JobStatus.QUEUED, "attempts": 0, "due_at": now, "queued_at": now, **blank}


def find(db: Session, job_id: str) -> Job:
    row = db.get(JobRow, check_name("id", job_id), populate_existing=True)
    if row is None:
        raise NotFound(f"There is no job {job_id!r}.")
    return Job.model_validate(row)


def failed(db: Session, projects: Sequence[str], *, limit: int = 100, cursor: str | None = None) -> Page[Job]:
    """Oldest first."""
    query = select(JobRow).where(JobRow.status == JobStatus.FAILED, _within(projects), JobRow.id > (cursor or ""))
    jobs = [Job.model_validate(row) for row in db.scalars(query.order_by(JobRow.id).limit(limit + 1))]
    return Page(items=jobs[:limit], next=jobs[limit - 1].id if len(jobs) > limit else None)


def replay(db: Session, job_id: str, now: datetime) -> Job:
    """Give a failed or paused job a new set of attempts, starting now."""
    job = find(db, job_id)
    if not _restart(db, JobRow.id == job_id, now):
        raise Conflict(f"Job {job.id} is {job.status}. Only a failed or paused job can be replayed.")
    return find(db, job_id)


def replay_all(db: Session, projects: Sequence[str], now: datetime) -> int:
    """Returns how many jobs were failed or paused."""
    return _restart(db, _within(projects), now)


def health(db: Session, project: str, now: datetime) -> QueueHealth:
    open_states = (JobStatus.QUEUED, JobStatus.RUNNING, JobStatus.FAILED)
    groups = db.execute(
        select(JobRow.status, func.count(), func.min(JobRow.queued_at))
        .where(JobRow.project == project, JobRow.status.in_(open_states))
        .group_by(JobRow.status)
    ).all()
    return QueueHealth(
        project=project,
        oldest_at=min((since for status, _, since in groups if status != JobStatus.FAILED), default=None),
        paused=db.scalar(select(JobRow.error).where(JobRow.project == project, JobRow.paused_until > now).limit(1)),
        **{status: count for status, count, _ in groups},
    )


def _restart(db: Session, chosen: ColumnElement[bool], now: datetime) -> int:
    paused = and_(JobRow.status == JobStatus.QUEUED, JobRow.paused_until.is_not(None))
    stuck = update(JobRow).where(chosen, or_(JobRow.status == JobStatus.FAILED, paused))
    return db.connection().execute(stuck.values(afresh(now))).rowcount


def _within(projects: Sequence[str]) -> ColumnElement[bool]:
    return JobRow.project.in_(projects) if projects else true()
