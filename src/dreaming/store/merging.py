"""Moving everything of one project into another, which is also how a project is renamed."""

import hashlib
from typing import Any

from sqlalchemy import Table, delete, exists, select, update
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, Conflict, NotFound
from dreaming.scope import NAME_LIMIT
from dreaming.store import projects
from dreaming.store.base import new_id
from dreaming.store.ledger import Ledger
from dreaming.store.tables import TABLES
from dreaming.store.tables.loop import CheckpointRow
from dreaming.store.tables.memory import AliasRow, ChangeRow, MemoryRow, ProjectRow
from dreaming.store.tables.service import JobRow, TokenRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.vocabulary import JobKind, JobStatus

_OWNED = [table for table in TABLES if "project" in table.c]


def merge(ledger: Ledger, source: str) -> None:
    """Into the ledger's project. Nothing is judged here: the next nightly pass finds repeats and contradictions."""
    db, target = ledger.db, ledger.project
    is_new = target.revision == 1 and not db.scalar(select(SessionRow.id).filter_by(project=target.name).limit(1))
    old = _claimed(db, source, target.name)
    for session_id in _session_ids(db, source) & _session_ids(db, target.name):
        _rename_session(db, source, session_id)
    if not is_new:
        for row in (MemoryRow, ObservationRow):
            db.execute(update(row).filter_by(project=source).values(examined=False))
    for table in _OWNED:
        _drop_repeats(db, table, source, target.name)
        db.execute(update(table).where(table.c.project == source).values(project=target.name))
    for name in (*projects.OVERRIDES, "repo"):
        if getattr(target, name) is None:
            setattr(target, name, getattr(old, name))
    target.revision, target.epoch = max(target.revision, old.revision) + 1, new_id("p")
    db.delete(old)
    db.add(AliasRow(name=source, project=target.name))
    if is_new:  # Otherwise a token for the one project would gain the other.
        for token in db.scalars(select(TokenRow)):
            token.projects = [target.name if one == source else one for one in token.projects]
    ledger.run.notes = [f"Merged project {source} into this one."]


def _claimed(db: Session, source: str, target: str) -> ProjectRow:
    if projects.current_name(db, source) == target:
        raise BadInput(f"{source} and {target} are one project already.")
    if db.get(ProjectRow, source) is None:
        raise NotFound(f"There is no project {source!r}. See `dreaming projects`.")
    row = projects.claim(db, source)
    if db.scalar(select(JobRow.id).filter_by(project=source, status=JobStatus.RUNNING).limit(1)):
        raise Conflict(f"A job of project {source} is running, so nothing was merged. Try again when it has ended.")
    return row


def _session_ids(db: Session, project: str) -> set[str]:
    columns = (SessionRow.id, CheckpointRow.session_id)
    return {one for column in columns for one in db.scalars(select(column).filter_by(project=project))}


def _rename_session(db: Session, project: str, old: str) -> None:
    """Both projects have a session of this id. Both are kept, as they may be different ones."""
    new = f"{old[: NAME_LIMIT - 11]}~{hashlib.blake2b(f'{project} {old}'.encode(), digest_size=5).hexdigest()}"

    def renamed(quote: dict[str, Any]) -> dict[str, Any]:
        return quote | {"session_id": new} if quote.get("session_id") == old else quote

    for change in db.scalars(select(ChangeRow).filter_by(project=project)):
        change.quotes = [renamed(quote) for quote in change.quotes]
    for observation in db.scalars(select(ObservationRow).filter_by(project=project, session_id=old)):
        observation.quote = renamed(observation.quote)
    db.execute(update(JobRow).filter_by(project=project, kind=JobKind.DREAM, key=old).values(key=new))
    for table in _OWNED:
        if (column := table.c.id if table is SessionRow.__table__ else table.c.get("session_id")) is not None:
            db.execute(update(table).where(table.c.project == project, column == old).values({column: new}))


def _drop_repeats(db: Session, table: Table, source: str, target: str) -> None:
    """Bookkeeping that both projects hold under one key, such as a night's job or a file's last reading."""
    key = ["project", "kind", "key"] if table is JobRow.__table__ else table.primary_key.columns.keys()
    if "project" in key:
        theirs = table.alias()
        same = [theirs.c[name] == (target if name == "project" else table.c[name]) for name in key]
        db.execute(delete(table).where(table.c.project == source, exists().where(*same)))
