"""Each project's search indexes, kept level with the database."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from dreaming.search.index import Index
from dreaming.store.sessions import private_to
from dreaming.store.tables.memory import MemoryRow, ProjectRow
from dreaming.store.tables.sessions import SessionRow

IDLE_SECONDS = 3600
"""An index that nobody has asked for this long is dropped, and is built again when somebody does."""


def _news(row: type[MemoryRow | SessionRow], columns: str) -> Select[*tuple[Any, ...]]:
    news = select(*(getattr(row, name) for name in columns.split()))
    return news.where(row.project == bindparam("project"), row.revision > bindparam("revision"))


_EPOCH = select(ProjectRow.epoch).where(ProjectRow.name == bindparam("project"))
_MEMORIES = _news(MemoryRow, "id text vector revision status tier user agent")
_EPISODES = _news(SessionRow, "id summary vector revision user format agent").where(SessionRow.summary != "")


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
    used_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Catalog:
    """Ask for an index before writing in the same transaction: no other thread may see uncommitted rows."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._evicted_at = clock, clock()
        self._shelves: dict[tuple[str, object], _Shelf] = {}

    def memories(self, db: Session, project: str) -> Index:
        return self._current(db, project, _memories_since)

    def episodes(self, db: Session, project: str) -> Index:
        return self._current(db, project, _episodes_since)

    def forget(self, project: str) -> None:
        for since in (_memories_since, _episodes_since):
            self._shelves.pop((project, since), None)

    def _current(self, db: Session, project: str, since: Callable[[Session, str, int], Iterable[_Item]]) -> Index:
        epoch = db.connection().scalar(_EPOCH, {"project": project})
        self._evict(db, self._clock())
        if epoch is None:
            self.forget(project)
            return Index()
        shelf = self._shelves.setdefault((project, since), _Shelf())
        shelf.used_at = self._clock()
        with shelf.lock:
            if shelf.epoch != epoch:
                shelf.epoch, shelf.revision, shelf.index = epoch, -1, Index()
            newest = shelf.revision
            for item in since(db, project, shelf.revision):
                shelf.index.put(item.id, item.text, item.vector, item.label)
                newest = max(newest, item.revision)
            shelf.revision = newest
            return shelf.index

    def _evict(self, db: Session, now: float) -> None:
        """The indexes that are idle, and those of projects in which another process has purged something."""
        if now - self._evicted_at > 60:
            self._evicted_at = now
            epochs = {None, *db.connection().scalars(select(ProjectRow.epoch))}
            for key, shelf in list(self._shelves.items()):
                if now - shelf.used_at > IDLE_SECONDS or shelf.epoch not in epochs:
                    self._shelves.pop(key, None)


def _memories_since(db: Session, project: str, revision: int) -> Iterable[_Item]:
    for found in db.connection().execute(_MEMORIES, {"project": project, "revision": revision}):
        yield _Item(found[0], found[1], found[2], found[3], Label(*found[4:]))


def _episodes_since(db: Session, project: str, revision: int) -> Iterable[_Item]:
    for found in db.connection().execute(_EPISODES, {"project": project, "revision": revision}):
        yield _Item(found[0], found[1], found[2], found[3], Label("", "", found[4], private_to(*found[5:])))
