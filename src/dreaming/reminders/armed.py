"""The triggers that are on for a user and an agent."""

from typing import Any

from sqlalchemy import Executable, Text, bindparam, cast, select
from sqlalchemy.orm import Session

from dreaming.records import Triggered
from dreaming.scope import Scope
from dreaming.store.tables.memory import MemoryRow, ProjectRow
from dreaming.triggers import WATCHES
from dreaming.triggers.telling import armed
from dreaming.triggers.types import Armed
from dreaming.vocabulary import Kind, Status

_COLUMNS = "id version project user agent text reason triggers trial until branch folder"
_TRIGGERED = (
    select(*(getattr(MemoryRow, name) for name in _COLUMNS.split()))
    .where(MemoryRow.status == Status.ACTIVE, cast(MemoryRow.triggers, Text) != "[]")
    .order_by(MemoryRow.trial, MemoryRow.pinned.desc(), MemoryRow.support.desc(), MemoryRow.id.desc())
)
_HERE = _TRIGGERED.where(MemoryRow.project == bindparam("project"))
_FOLLOWED = _TRIGGERED.where(
    MemoryRow.user == bindparam("user"), MemoryRow.kind == Kind.PREFERENCE, MemoryRow.project != bindparam("project")
)
_STATE = select(ProjectRow.epoch, ProjectRow.revision).filter_by(name=bindparam("project"))

ByEvent = dict[str, list[Armed]]
_held: dict[tuple[Scope, str], tuple[int, ByEvent]] = {}
_MOST_HELD = 200


def triggered(db: Session, scope: Scope, reach: tuple[str, ...] = ()) -> list[Triggered]:
    """The active memories that have a trigger, the most trusted first.

    `reach` limits the projects from which the user's preferences follow them.
    """
    rows = (*_rows(db, _HERE, scope), *_followed(db, scope, reach))
    untried = (row | {"triggers": [one | {"tried": None} for one in row["triggers"]]} for row in rows)
    return [Triggered.model_validate(row) for row in untried]


def armed_for(db: Session, scope: Scope, reach: tuple[str, ...] = ()) -> ByEvent:
    """The triggers of the same memories, by the kind of event that they watch."""
    here, followed = _here(db, scope), _by_event(_followed(db, scope, reach))
    return {kind: here[kind] + followed[kind] for kind in here}


def _here(db: Session, scope: Scope) -> ByEvent:
    """Kept until the project is next written to."""
    epoch, revision = db.connection().execute(_STATE, vars(scope)).first() or ("", 0)
    held = _held.get((scope, epoch))
    if held is None or held[0] != revision:
        if len(_held) >= _MOST_HELD:
            _held.clear()
        held = _held[scope, epoch] = revision, _by_event(_rows(db, _HERE, scope))
    return held[1]


def _followed(db: Session, scope: Scope, reach: tuple[str, ...]) -> list[dict[str, Any]]:
    return [row for row in _rows(db, _FOLLOWED, scope) if not reach or row["project"] in reach] if scope.user else []


def _rows(db: Session, query: Executable, scope: Scope) -> list[dict[str, Any]]:
    return [row._asdict() for row in db.connection().execute(query, vars(scope)) if scope.sees(row.user, row.agent)]


def _by_event(rows: list[dict[str, Any]]) -> ByEvent:
    found: ByEvent = {kind: [] for kind in WATCHES.values()}
    for row in rows:
        for one in armed(row, row["until"] and row["until"].timestamp()):
            found[WATCHES[one.on]].append(one)
    return found
