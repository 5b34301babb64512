"""An exact index of one project's memories or episodes, in memory."""

import math
import threading
from array import array
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from dreaming.search.postings import Match, Postings
from dreaming.search.vectors import Vectors
from dreaming.text.language import is_english

Vector = NDArray[np.float32]
Scores = NDArray[np.floating]

# How many of the best rows a shortlist reads letter by letter.
_REREAD = 60
# A hit must score at least this share of the best one.
_BAND = 0.4


@dataclass(frozen=True)
class Hit:
    id: str
    text: str
    score: float
    cosine: float | None


class Index:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[str, int] = {}
        self._ids: list[str] = []
        self._texts: list[str] = []
        self._groups: dict[Hashable, int] = {}
        self._group_of = array("i")
        self._foreign: set[int] = set()
        self._postings = Postings()
        self._vectors = Vectors()

    def put(self, id: str, text: str, vector: bytes | None, group: Hashable) -> None:
        """Insert or replace. `group` is the label that a query's `accept` is asked about."""
        with self._lock:
            label = self._groups.setdefault(group, len(self._groups))
            row = self._rows.get(id, len(self._ids))
            self._vectors.put(row, vector)
            if row == len(self._ids):
                self._rows[id] = row
                self._ids.append(id)
                self._texts.append(text)
                self._group_of.append(label)
                self._postings.add(row, text)
            elif text != self._texts[row]:
                self._postings.remove(row, self._texts[row])
                self._postings.add(row, text)
            self._texts[row], self._group_of[row] = text, label
            self._foreign.discard(row)
            if not text.isascii() and not is_english(text):
                self._foreign.add(row)

    def shortlist(
        self, text: str, vector: Vector | None, accept: Callable[[Hashable], bool], limit: int = 5
    ) -> list[Hit]:
        """The memories most like a statement, however little that is."""
        from rapidfuzz.fuzz import token_set_ratio

        with self._lock:
            if limit < 1 or not any(map(accept, self._groups)):
                return []
            wanted = self._wanted(accept)
            if not wanted.any():
                return []
            match, cosines = self._postings.match(text, wanted), self._vectors.cosines(vector)
            overlap = 2 * match.shared / (match.weight + match.lengths)
            scores = _meaning(cosines, overlap, self._legible(text)) + 0.25 * overlap
            hits = self._best(scores, cosines, wanted, max(limit, _REREAD))
        spelled = text[:1000].lower()
        hits = [
            replace(hit, score=hit.score + 0.002 * token_set_ratio(spelled, hit.text[:1000].lower())) for hit in hits
        ]
        return sorted(hits, key=lambda hit: (hit.text != text, -hit.score))[:limit]

    def search(self, query: str, vector: Vector | None, accept: Callable[[Hashable], bool], limit: int) -> list[Hit]:
        """What bears on a question or a working context, best first; nothing when nothing does."""
        with self._lock:
            wanted = self._wanted(accept)
            if limit < 1 or not query.strip() or not wanted.any():
                return []
            match, cosines = self._postings.match(query, wanted), self._vectors.cosines(vector)
            legible, chance = self._legible(query), _chance(int(wanted.sum()), match)
            words = match.bm25 / max(min(match.weight, 6), float(match.bm25.max()))
            scores = _meaning(cosines, words, legible) + 0.2 * words + 0.1 * match.named
            hits = self._best(scores, cosines, wanted & _relevant(match, cosines, legible, chance), limit)
        return [hit for hit in hits if hit.score >= _BAND * hits[0].score or hit is hits[0]]

    def _legible(self, query: str) -> NDArray[np.bool_]:
        """The rows whose cosine to a query means something, because the model can read both."""
        legible = np.full(len(self._ids), is_english(query))
        legible[np.fromiter(self._foreign, np.intp)] = False
        return legible

    def _wanted(self, accept: Callable[[Hashable], bool]) -> NDArray[np.bool_]:
        accepted = np.array([bool(accept(group)) for group in self._groups], np.bool_)
        return accepted[np.array(self._group_of, np.intp)]

    def _best(self, scores: Scores, cosines: Scores, among: NDArray[np.bool_], limit: int) -> list[Hit]:
        rows = np.flatnonzero(among)
        if len(rows) > limit:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        return [
            Hit(self._ids[row], self._texts[row], float(scores[row]), _known(float(cosines[row])))
            for row in rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        ]


def _known(cosine: float) -> float | None:
    return None if np.isnan(cosine) else min(cosine, 1.0)


def _meaning(cosines: Scores, words: Scores, legible: NDArray[np.bool_]) -> Scores:
    """The cosine, or a guess at it from shared words, so that a row with no vector competes on equal terms.

    The model finds any two texts in one foreign language alike, so there the guess weighs more.
    """
    guess = 0.15 + 0.6 * words
    trust = np.where(legible, np.float32(1), np.float32(0.3))
    return np.where(np.isnan(cosines), guess, trust * cosines + (1 - trust) * guess)


def _chance(memories: int, match: Match) -> float:
    """The cosine that unrelated text reaches, which grows with the memories tried and the query's length."""
    return min(max(0.115 + 0.028 * math.log(memories), 0.24), 0.36) + min(0.004 * match.weight, 0.06) - 0.01


def _relevant(match: Match, cosines: Scores, legible: NDArray[np.bool_], chance: float) -> NDArray[np.bool_]:
    """Meaning alone, words alone, or some of each."""
    of_query = match.shared / match.weight
    # A long context covers little of itself with any one row; there it counts how much of the row it covers.
    of_row = np.where(match.shared > 1.2, match.shared / np.minimum(match.lengths, 20), 0)
    cover = np.maximum(of_query, of_row)
    by_words: NDArray[np.bool_] = match.named | (cover >= 0.34) | (~legible & (cover >= 0.18))
    by_both = (cosines >= chance) | (cosines + 0.5 * cover >= chance + 0.16)
    return np.where(np.isnan(cosines) | ~legible, by_words, by_both | match.named | (cover >= 0.6))
