"""Which memories may be served to whoever asks.

Recall's statements are built once and take parameters, because building one costs more than running it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Boolean, CursorResult, Executable, and_, bindparam, or_, select
from sqlalchemy.orm import Session

from dreaming.recall.notes import ServedMemory
from dreaming.scope import Scope
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Status

MEMORIES = select(*(getattr(MemoryRow, name) for name in ServedMemory._fields))
_SERVED = and_(MemoryRow.status == Status.ACTIVE, or_(MemoryRow.agent.is_(None), MemoryRow.agent == bindparam("agent")))
HERE = and_(
    _SERVED,
    MemoryRow.project == bindparam("project"),
    or_(MemoryRow.user.is_(None), MemoryRow.user == bindparam("user")),
)
FOLLOWED = and_(
    _SERVED,
    MemoryRow.project != bindparam("project"),
    MemoryRow.user == bindparam("user"),
    MemoryRow.kind == Kind.PREFERENCE,
    or_(bindparam("anywhere", type_=Boolean), MemoryRow.project.in_(bindparam("reach"))),
)
"""The user's own preferences in other projects."""
_NAMED = MEMORIES.where(MemoryRow.id.in_(bindparam("ids")), or_(HERE, FOLLOWED))


@dataclass(frozen=True)
class Audience:
    scope: Scope
    reach: tuple[str, ...] = ()
    """The projects from which the user's preferences may follow them. Empty means every project."""

    def ask(self, db: Session, statement: Executable, **more: Any) -> CursorResult[Any]:
        """Run a statement that uses HERE or FOLLOWED."""
        who = {"project": self.scope.project, "user": self.scope.user, "agent": self.scope.agent}
        return db.connection().execute(statement, who | {"anywhere": not self.reach, "reach": self.reach} | more)

    def memories(self, db: Session, ids: Sequence[str]) -> list[ServedMemory]:
        """Those that may be served, in the order given."""
        found = {row.id: ServedMemory._make(row) for row in self.ask(db, _NAMED, ids=ids)} if ids else {}
        return [found[one] for one in ids if one in found]
