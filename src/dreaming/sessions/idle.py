"""The end of a checkpoint: its session is dreamed, from the WORKLOG alone if nobody reports an end."""

from datetime import datetime, timedelta

from sqlalchemy import Select, and_, bindparam, or_, select
from sqlalchemy.orm import Session

from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import sessions
from dreaming.store.jobs import enqueue_dream
from dreaming.store.sessions import CHECKPOINT
from dreaming.store.tables.loop import CheckpointRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role, Transcript, Turn
from dreaming.worklog import Worklog, worklog_text

_BATCH = 100
_ITS = select(CheckpointRow).filter_by(project=bindparam("project"), session_id=bindparam("id"))


def collect_idle(runtime: Runtime, project: str | None = None, as_of: datetime | None = None) -> list[str]:
    """Store each idle checkpoint as its session's transcript, and return the ids of the sessions to dream.

    Whoever names a project dreams them. The service names none, and each session gets a job.
    """
    now = runtime.clock()
    idle = _idle_since((as_of or now) - timedelta(hours=runtime.settings.idle_hours), project)
    with runtime.store.write() as db:
        found = [session for checkpoint in db.scalars(idle).all() if (session := _receive(db, checkpoint, now))]
        for session in [] if project else found:
            enqueue_dream(db, session, now)
    return [session.id for session in found]


def _idle_since(moment: datetime, project: str | None) -> Select[CheckpointRow]:
    row = CheckpointRow
    its_session = and_(SessionRow.project == row.project, SessionRow.id == row.session_id)
    return (
        select(row)
        .outerjoin(SessionRow, its_session)
        .where(
            row.closed_at.is_(None),
            row.saved_at <= moment,
            or_(SessionRow.id.is_(None), SessionRow.received_at < row.saved_at),
            *([row.project == project] if project else []),
        )
        .order_by(row.project, row.session_id)
        .limit(_BATCH)
    )


def close_checkpoint(db: Session, session: SessionRow, transcript: Transcript, now: datetime) -> None:
    """For a session that has just been dreamed. A checkpoint that is newer than the transcript stays open."""
    checkpoint = db.scalar(_ITS, {"project": session.project, "id": session.id})
    if checkpoint is None or checkpoint.saved_at > session.received_at:
        return
    checkpoint.closed_at = checkpoint.closed_at or now
    if transcript.format == CHECKPOINT:  # A summary of a WORKLOG could only lose some of it.
        session.worklog, session.summary = checkpoint.worklog, _worklog(checkpoint).summary()
    else:
        session.format = transcript.format


def _receive(db: Session, checkpoint: CheckpointRow, now: datetime) -> SessionRow | None:
    agent = None if checkpoint.handed_over else checkpoint.agent
    turn = Turn(Role.ASSISTANT, worklog_text(_worklog(checkpoint)), checkpoint.saved_at)
    transcript = Transcript(checkpoint.session_id, CHECKPOINT, (turn,))
    session = sessions.receive(db, Scope(checkpoint.project, checkpoint.user, agent), transcript, now)
    if session.format == CHECKPOINT:
        session.agent = agent
    if session.dreamed_turns < session.turn_count:
        return session
    checkpoint.closed_at = now  # It was saved again unchanged.
    return None


def _worklog(checkpoint: CheckpointRow) -> Worklog:
    return Worklog.model_validate(checkpoint.worklog)
