"""Finding memories and sessions by the letters in them, in a time that hardly grows with the store.

The database finds a common word at once, because a page fills early, but reads every row for a rare one.
So rare words are looked up in a copy of the texts that this process keeps.
"""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from typing import Any

from sqlalchemy import SQLColumnExpression, Text, and_, exists, false, func, or_, select
from sqlalchemy.orm import Session

from dreaming.store.tables.memory import EvidenceRow, MemoryRow, ProjectRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.store.views import Filter

Column = SQLColumnExpression[str]
Source = tuple[type[MemoryRow] | type[SessionRow], Column]
"""A table, and all that a list shows of one of its rows as one text."""


def _joined(*columns: SQLColumnExpression[Any]) -> Column:
    return reduce(lambda left, right: left + " " + right, (func.coalesce(one, "", type_=Text) for one in columns))


_SPEAKERS = select(func.aggregate_strings(EvidenceRow.user, " ")).where(EvidenceRow.memory_id == MemoryRow.id)
MEMORIES: Source = (MemoryRow, _joined(MemoryRow.text, MemoryRow.user, MemoryRow.agent, _SPEAKERS.scalar_subquery()))
SESSIONS: Source = (
    SessionRow,
    _joined(SessionRow.summary, SessionRow.id, SessionRow.user, func.coalesce(SessionRow.agent, SessionRow.format)),
)

_RARE = 500
_WORDS = 12


class _Texts:
    """One project's texts, lower-cased and end to end. A reworded one is added again."""

    def __init__(self, epoch: str | None) -> None:
        self.epoch, self.lock = epoch, threading.Lock()
        self._revision = 0
        self._letters = bytearray()
        self._starts = [0]
        self._ids: list[str] = []
        self._places: dict[str, int] = {}

    def catch_up(self, db: Session, project: str, source: Source) -> None:
        row, text_column = source
        news = select(row.id, text_column, row.revision).filter_by(project=project)
        # A session has no revision until it is dreamed.
        changed = news.where(row.revision > self._revision).union_all(news.where(row.revision == 0))
        for row_id, text, revision in db.connection().execute(changed):
            self._revision = max(self._revision, revision)
            letters = f"{text.lower()}\n".encode()
            if row_id not in self._places or self._text(self._places[row_id]) != letters:
                self._places[row_id] = len(self._ids)
                self._ids.append(row_id)
                self._letters += letters
                self._starts.append(len(self._letters))

    def holding(self, words: list[bytes]) -> Iterator[str]:
        longest, end = max(words, key=len), 0
        while (found := self._letters.find(longest, end)) >= 0:
            place = bisect_right(self._starts, found) - 1
            row_id, text, end = self._ids[place], self._text(place), self._starts[place + 1]
            if self._places[row_id] == place and all(word in text for word in words):
                yield row_id

    def _text(self, place: int) -> bytearray:
        return self._letters[self._starts[place] : self._starts[place + 1]]


_kept: dict[tuple[str, type], _Texts] = {}


def matching(db: Session, project: str, query: str, source: Source, row_id: Column) -> Filter:
    """A filter for rows with every word, in any case. `row_id` is their column that points into `source`."""
    words = query.lower().split()[:_WORDS]
    epoch = db.scalar(select(ProjectRow.epoch).filter_by(name=project))
    texts = _kept.get((project, source[0]))
    if texts is None or texts.epoch != epoch:
        texts = _kept[project, source[0]] = _Texts(epoch)
    with texts.lock:
        texts.catch_up(db, project, source)
        found = list(islice(texts.holding([word.encode() for word in words]), _RARE))
    if not found:
        return false()
    if len(found) < _RARE:
        return row_id.in_(found)
    table, text = source
    holds = and_(*(_contains(text, word) for word in words))
    return holds if row_id is table.id else exists().where(table.id == row_id, holds)


def _contains(text: Column, word: str) -> Filter:
    """SQLite ignores case only in ASCII."""
    spellings = [word] if word.isascii() else [word, word.capitalize(), word.upper()]
    return or_(*(text.icontains(spelling, autoescape=True) for spelling in spellings))
