"""Session memory: the WORKLOG of work under way, private to its agent until it is handed over."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, Forbidden, NotFound, TooLarge
from dreaming.records import Checkpoint, Resumption
from dreaming.scope import Scope, check_name
from dreaming.sessions.unfinished import unfinished
from dreaming.sessions.withheld import withheld, without
from dreaming.store import projects
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.sessions import own_id, private_to
from dreaming.store.tables.loop import CheckpointRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.store.views import asking
from dreaming.text.controls import wrap
from dreaming.worklog import Worklog, worklog_text

SIZE_LIMIT = 20_000
_CARRY_ON = (
    "This work was left unfinished, and the files may have changed since. To carry on: check that what is "
    "listed as done still holds, keep to the constraints, and begin with the first next step."
)


def save(
    db: Session, scope: Scope, worklog: Worklog, session_id: str | None, hand_over: bool, now: datetime
) -> Checkpoint:
    """With no session named, it replaces the asker's own open checkpoint for the same goal, or starts one."""
    worklog = _checked(worklog)
    projects.ensure(db, scope.project)
    session_id = _continued(db, scope, worklog) if session_id is None else _own_id(db, scope, session_id)
    lock(db, f"session:{scope.project}:{session_id}")
    key = (scope.project, session_id)
    row, session = db.get(CheckpointRow, key), db.get(SessionRow, key)
    if (row and not _visible(row, scope)) or (session and session.user not in (None, scope.user)):
        raise Forbidden(f"Session {session_id!r} is another user's or agent's. Use a session id of your own.")
    row = row or CheckpointRow(project=scope.project, session_id=session_id)
    row.user, row.agent, row.handed_over = scope.user, scope.agent, hand_over
    row.worklog, row.saved_at, row.closed_at = worklog.model_dump(), now, None
    db.add(row)
    return _open(row)


def resume(db: Session, scope: Scope, session_id: str | None, now: datetime) -> Resumption | None:
    left = unfinished(asking(db), scope, now) if session_id is None else None
    found = (left and Checkpoint(**left._asdict())) if session_id is None else _served(db, scope, session_id)
    if not found:
        return None
    heading = f"WORKLOG of session {found.session_id}, saved {found.saved_at:%Y-%m-%d %H:%M} UTC."
    return Resumption(**dict(found), text=wrap(f"{heading}\n\n{worklog_text(found.worklog)}\n\n{_CARRY_ON}"))


def _served(db: Session, scope: Scope, session_id: str) -> Checkpoint:
    found = _named(db, scope, session_id)
    worklog = without(found.worklog.model_dump(), withheld(asking(db), scope.project))
    return found.model_copy(update={"worklog": Worklog(**worklog)})


def _named(db: Session, scope: Scope, session_id: str) -> Checkpoint:
    key = (scope.project, _own_id(db, scope, session_id))
    row, session = db.get(CheckpointRow, key), db.get(SessionRow, key)
    if row and row.closed_at is None and _visible(row, scope):
        return _open(row)
    if session and session.worklog and scope.sees(session.user, private_to(session.format, session.agent)):
        return _closed(session)
    raise NotFound(
        f"Project {scope.project} has no WORKLOG of session {session_id!r} for you. "
        "A checkpoint is private to its agent until it is handed over."
    )


def _own_id(db: Session, scope: Scope, session_id: str) -> str:
    return own_id(db, scope, check_name("session id", session_id), existing=True)


def _checked(worklog: Worklog) -> Worklog:
    if (size := len(worklog.summary())) > SIZE_LIMIT:
        raise TooLarge(f"A WORKLOG holds at most {SIZE_LIMIT} characters, and this has {size}. Shorten it.")
    worklog = worklog.redacted()
    if not (worklog.goal.strip() or any(item.strip() for _, items in worklog.sections() for item in items)):
        raise BadInput("The WORKLOG is empty. Give at least its goal.")
    return worklog


def _continued(db: Session, scope: Scope, worklog: Worklog) -> str:
    own = select(CheckpointRow).filter_by(project=scope.project, closed_at=None)
    for row in db.scalars(own.order_by(CheckpointRow.saved_at.desc())):
        if _visible(row, scope) and row.worklog["goal"] == worklog.goal:
            return row.session_id
    return new_id("w")


def _visible(row: CheckpointRow, scope: Scope) -> bool:
    return scope.sees(row.user, None if row.handed_over else row.agent)


def _open(row: CheckpointRow) -> Checkpoint:
    return Checkpoint.model_validate(row)


def _closed(session: SessionRow) -> Checkpoint:
    return Checkpoint(
        session_id=session.id,
        agent=session.agent,
        worklog=Worklog.model_validate(session.worklog),
        saved_at=session.ended_at,
        closed_at=session.dreamed_at,
    )
