"""Which entries may be served to whoever asks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, false, or_, select
from sqlalchemy.orm import Session

from dreaming.recall.notes import Entry, Note, entry_note
from dreaming.scope import Scope
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Kind, Op, State, Status

ENTRIES = select(*(getattr(MemoryRow, name) for name in Entry._fields))


@dataclass(frozen=True)
class Audience:
    scope: Scope
    reach: tuple[str, ...] = ()
    """The projects from which the user's preferences may follow them. Empty means every project."""

    def here(self) -> ColumnElement[bool]:
        return and_(
            MemoryRow.project == self.scope.project,
            MemoryRow.status == Status.ACTIVE,
            or_(MemoryRow.user.is_(None), MemoryRow.user == self.scope.user),
            self._for_agent(),
        )

    def followed(self) -> ColumnElement[bool]:
        """The user's own preferences in other projects."""
        if self.scope.user is None:
            return false()
        return and_(
            MemoryRow.user == self.scope.user,
            MemoryRow.status == Status.ACTIVE,
            MemoryRow.kind == Kind.PREFERENCE,
            MemoryRow.project != self.scope.project,
            self._for_agent(),
            *([MemoryRow.project.in_(self.reach)] if self.reach else []),
        )

    def entries(self, db: Session, ids: Sequence[str]) -> list[Entry]:
        """Those that may be served, in the order given."""
        rows = db.execute(ENTRIES.where(MemoryRow.id.in_(ids), or_(self.here(), self.followed())))
        found = {row.id: Entry(*row) for row in rows}
        return [found[one] for one in ids if one in found]

    def notes(self, db: Session, entries: Sequence[Entry]) -> list[list[Note]]:
        """For each entry its note, with those of the entries that it is in an open dispute with."""
        disputes = _disputes(db, {entry.project for entry in entries})
        wanted = [rival for entry in entries for rival in disputes.get(entry.id, ())]
        known = {entry.id: entry for entry in (*entries, *(self.entries(db, wanted) if wanted else ()))}

        def rivals(entry: Entry) -> list[Entry]:
            return [known[one] for one in sorted(disputes.get(entry.id, ())) if one in known]

        return [[entry_note(one, rivals(one)) for one in (entry, *rivals(entry))] for entry in entries]

    def _for_agent(self) -> ColumnElement[bool]:
        return or_(MemoryRow.agent.is_(None), MemoryRow.agent == self.scope.agent)


def distinct(entries: Sequence[Entry]) -> list[Entry]:
    """A preference that was stated in several projects is served once."""
    first: dict[str, Entry] = {}
    for entry in entries:
        first.setdefault(entry.text.casefold(), entry)
    return list(first.values())


def _disputes(db: Session, projects: set[str]) -> dict[str, set[str]]:
    pending = select(ChangeRow.memory_id, ChangeRow.targets).filter_by(state=State.PENDING, op=Op.SUPERSEDE)
    disputes = defaultdict(set)
    for winner, targets in db.execute(pending.where(ChangeRow.project.in_(projects))) if projects else ():
        for loser in set(targets) - {winner}:
            disputes[winner].add(loser)
            disputes[loser].add(winner)
    return disputes
