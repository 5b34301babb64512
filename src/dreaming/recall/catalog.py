"""Each project's search indexes, kept level with the database."""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.recall.checkpoints import private_to
from dreaming.recall.index import Index
from dreaming.store.tables.memory import MemoryRow, ProjectRow
from dreaming.store.tables.sessions import SessionRow


class Label(NamedTuple):
    """What a search can filter on. An episode has an empty status and tier."""

    status: str
    tier: str
    user: str | None
    agent: str | None


def labelled(accept: Callable[[Label], bool]) -> Callable[[Hashable], bool]:
    return lambda group: accept(cast(Label, group))


class _Item(NamedTuple):
    id: str
    text: str
    vector: bytes | None
    revision: int
    label: Label


@dataclass
class _Shelf:
    epoch: str | None = None
    revision: int = -1
    index: Index = field(default_factory=Index)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Catalog:
    """Ask for an index before writing in the same transaction: no other thread may see uncommitted rows."""

    def __init__(self) -> None:
        self._shelves: dict[tuple[str, object], _Shelf] = {}

    def entries(self, db: Session, project: str) -> Index:
        return self._current(db, project, _entries_since)

    def episodes(self, db: Session, project: str) -> Index:
        return self._current(db, project, _episodes_since)

    def _current(
        self, db: Session, project: str, since: Callable[[Session, str, int], Iterable[_Item]]
    ) -> Index:
        epoch = db.scalar(select(ProjectRow.epoch).where(ProjectRow.name == project))
        if epoch is None:
            return Index()
        shelf = self._shelves.setdefault((project, since), _Shelf())
        with shelf.lock:
            if shelf.epoch != epoch:
                shelf.epoch, shelf.revision, shelf.index = epoch, -1, Index()
            newest = shelf.revision
            for item in since(db, project, shelf.revision):
                shelf.index.put(item.id, item.text, item.vector, item.label)
                newest = max(newest, item.revision)
            shelf.revision = newest
            return shelf.index


def _entries_since(db: Session, project: str, revision: int) -> Iterable[_Item]:
    row = MemoryRow
    news = select(row.id, row.text, row.vector, row.revision, row.status, row.tier, row.user, row.agent)
    for found in db.connection().execute(news.where(row.project == project, row.revision > revision)):
        yield _Item(found[0], found[1], found[2], found[3], Label(*found[4:]))


def _episodes_since(db: Session, project: str, revision: int) -> Iterable[_Item]:
    row = SessionRow
    news = select(row.id, row.summary, row.vector, row.revision, row.user, row.format, row.agent)
    for found in db.connection().execute(
        news.where(row.project == project, row.revision > revision, row.summary != "")
    ):
        yield _Item(found[0], found[1], found[2], found[3], Label("", "", found[4], private_to(*found[5:])))
