"""What came of a session."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.records import Change, SessionResult
from dreaming.scope import Scope, check_name
from dreaming.store import dropped, spend, views
from dreaming.store.tables.memory import ChangeRow, MemoryRow, RunRow, StepRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import CallRow, SessionRow
from dreaming.vocabulary import JobKind, JobStatus


def result_of(db: Session, project: str, session_id: str, within: Scope | None = None) -> SessionResult:
    """With `within`, nothing that is another user's or agent's own."""
    session = db.get(SessionRow, (project, check_name("session id", session_id)))
    if session is None or (within and not within.sees(session.user, None)):
        raise NotFound(f"Project {project} has no session {session_id!r}. If it has a user, name the user.")
    job = db.scalar(select(JobRow).filter_by(project=project, kind=JobKind.DREAM, key=session_id))
    dreams = select(RunRow).filter_by(project=project, session_id=session_id, kind="dream")
    run = db.scalar(dreams.order_by(RunRow.id.desc()).limit(1))
    status, error = standing(session, job)
    return SessionResult(
        id=session.id,
        project=project,
        status=status,
        error=error,
        job_id=job.id if job else None,
        worklog=session.worklog,
        run_id=run.id if run else None,
        changes=_changes(db, run, within) if run else [],
        dropped=dropped.of_runs(db, [run.id]) if run else [],
        notes=run.notes if run else [],
        usage=spend.usage(db, project, CallRow.session_id == session_id),
    )


def standing(session: SessionRow, job: JobRow | None) -> tuple[str, str | None]:
    """Whether a session is `dreamed`, `waiting` or `failed`, and the last error."""
    if session.dreamed_turns >= session.turn_count:
        return "dreamed", None
    if job is None:
        return "failed" if session.error else "waiting", session.error
    return "failed" if job.status == JobStatus.FAILED else "waiting", job.error


def _changes(db: Session, run: RunRow, within: Scope | None) -> list[Change]:
    """By way of its steps, because a dream may also support a proposal that an earlier one made."""
    moved = ChangeRow.id.in_(select(StepRow.change_id).filter_by(run_id=run.id))
    memories = select(ChangeRow, MemoryRow.user, MemoryRow.agent).join(MemoryRow, MemoryRow.id == ChangeRow.memory_id)
    rows = db.execute(memories.where(moved).order_by(ChangeRow.id))
    return views.changes(db, [row for row, user, agent in rows if within is None or within.sees(user, agent)])
