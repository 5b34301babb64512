"""Having stored sessions dreamed afresh, as with a new model."""

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, NotFound
from dreaming.records import Job
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import jobs
from dreaming.store.database import lock
from dreaming.store.tables.memory import RunRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import JobStatus


def dreamed(db: Session, scope: Scope, *, only_own: bool, offline: bool) -> list[str]:
    """The sessions that have been dreamed and still have their transcript, oldest first."""
    query = select(SessionRow.id).filter_by(project=scope.project).order_by(SessionRow.ended_at)
    query = query.where(SessionRow.dreamed_at.is_not(None), SessionRow.transcript.is_not(None))
    if only_own:
        query = query.where(or_(SessionRow.user.is_(None), SessionRow.user == scope.user))
    if not offline:
        return list(db.scalars(query))
    runs = select(RunRow.session_id, RunRow.model).filter_by(project=scope.project, kind="dream").order_by(RunRow.id)
    last_model = {run.session_id: run.model for run in db.execute(runs)}
    return [session_id for session_id in db.scalars(query) if not last_model.get(session_id)]


def start_again(db: Session, project: str, session_id: str) -> SessionRow:
    """Have the session's next dream read all of it. Evidence that memory holds already is not counted twice."""
    lock(db, f"session:{project}:{session_id}")
    if (session := db.get(SessionRow, (project, session_id))) is None:
        raise NotFound(f"Project {project} has no session {session_id!r}; it may have been purged.")
    if session.transcript is None:
        raise BadInput(f"Session {session_id!r} cannot be dreamed again: retention has removed its transcript.")
    session.dreamed_turns = 0
    return session


def queue_again(runtime: Runtime, project: str, session_id: str) -> Job:
    with runtime.store.write() as db:
        now = runtime.clock()
        job_id = jobs.enqueue_dream(db, start_again(db, project, session_id), now)
        db.execute(update(JobRow).filter_by(id=job_id, status=JobStatus.FAILED).values(jobs.afresh(now)))
        return jobs.find(db, job_id)
