"""Finding entries by the letters in them, in a time that hardly grows with the store.

The database finds a common word at once, because a page fills early, but reads every row for a rare one.
So rare words are looked up in a copy of the texts that this process keeps.
"""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from sqlalchemy import SQLColumnExpression, and_, or_, select
from sqlalchemy.orm import Session

from dreaming.store.tables.memory import MemoryRow, ProjectRow
from dreaming.store.views import Filter

_RARE = 500
_WORDS = 12


class _Texts:
    """One project's entries, lower-cased and end to end. A reworded entry is added again."""

    def __init__(self, epoch: str | None) -> None:
        self.epoch, self.lock = epoch, threading.Lock()
        self._revision = -1
        self._letters = bytearray()
        self._starts = [0]
        self._ids: list[str] = []
        self._places: dict[str, int] = {}

    def catch_up(self, db: Session, project: str) -> None:
        news = select(MemoryRow.id, MemoryRow.text, MemoryRow.revision).filter_by(project=project)
        for memory_id, text, revision in db.connection().execute(
            news.where(MemoryRow.revision > self._revision)
        ):
            self._revision = max(self._revision, revision)
            letters = f"{text.lower()}\n".encode()
            if memory_id not in self._places or self._text(self._places[memory_id]) != letters:
                self._places[memory_id] = len(self._ids)
                self._ids.append(memory_id)
                self._letters += letters
                self._starts.append(len(self._letters))

    def holding(self, words: list[bytes]) -> Iterator[str]:
        longest, end = max(words, key=len), 0
        while (found := self._letters.find(longest, end)) >= 0:
            place = bisect_right(self._starts, found) - 1
            memory_id, text, end = self._ids[place], self._text(place), self._starts[place + 1]
            if self._places[memory_id] == place and all(word in text for word in words):
                yield memory_id

    def _text(self, place: int) -> bytearray:
        return self._letters[self._starts[place] : self._starts[place + 1]]


_kept: dict[str, _Texts] = {}


def matching(
    db: Session, project: str, query: str, memory_id: SQLColumnExpression[str], text: SQLColumnExpression[str]
) -> Filter:
    """Rows whose entry holds every word of the query, in any case."""
    words = query.lower().split()[:_WORDS]
    epoch = db.scalar(select(ProjectRow.epoch).filter_by(name=project))
    texts = _kept.get(project)
    if texts is None or texts.epoch != epoch:
        texts = _kept[project] = _Texts(epoch)
    with texts.lock:
        texts.catch_up(db, project)
        found = list(islice(texts.holding([word.encode() for word in words]), _RARE))
    return memory_id.in_(found) if len(found) < _RARE else containing(query, text)


def containing(query: str, text: SQLColumnExpression[str]) -> Filter:
    """The same question, put to the database."""
    return and_(*(_contains(text, word) for word in query.lower().split()[:_WORDS]))


def _contains(text: SQLColumnExpression[str], word: str) -> Filter:
    """SQLite ignores case only in ASCII."""
    spellings = [word] if word.isascii() else [word, word.capitalize(), word.upper()]
    return or_(*(text.icontains(spelling, autoescape=True) for spelling in spellings))
