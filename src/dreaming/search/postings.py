"""Which rows hold which terms, and how well each row matches a query by BM25."""

import math
import re
from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dreaming.text.words import terms

_K1, _B = 1.2, 0.5
_ERROR_CODE = re.compile(r"\b(?:E(?!RROR|X[CPA])[A-Z]{5,}|[A-Z]{1,3}\d{3,5})\b")


@dataclass(frozen=True)
class Match:
    """A query against every row. A term weighs 1 when a single row holds it, and less the commoner it is."""

    bm25: NDArray[np.float32]
    shared: NDArray[np.float32]
    """The weight of the query's terms that each row holds."""
    named: NDArray[np.bool_]
    """Rows that hold one of the query's rare paths, identifiers or error codes whole."""
    lengths: NDArray[np.float32]
    weight: float
    """The weight of the whole query."""


class Postings:
    def __init__(self) -> None:
        # A row stands in a term's list once for each time that it holds the term.
        self._rows: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lengths = array("f")

    def add(self, row: int, text: str) -> None:
        found, rows = terms(text), self._rows
        for term in found:
            rows[term].append(row)
        if row == len(self._lengths):
            self._lengths.append(0)
        self._lengths[row] = len(found) or 1

    def remove(self, row: int, text: str) -> None:
        for term in terms(text):
            self._rows[term].remove(row)
            if not self._rows[term]:
                del self._rows[term]

    def match(self, query: str, wanted: NDArray[np.bool_]) -> Match:
        """Only wanted rows count towards a term's rarity, so rows out of scope cannot sway a ranking."""
        lengths = np.array(self._lengths, np.float32)
        total = int(np.count_nonzero(wanted))
        damping = _K1 * (1 - _B + _B * lengths / lengths[wanted].mean())
        bm25, shared, named = np.zeros_like(lengths), np.zeros_like(lengths), np.zeros_like(wanted)
        whole, codes = 0.0, set(terms(" ".join(_ERROR_CODE.findall(query))))
        for term in dict.fromkeys(terms(query)):
            rows, counts = self._holders(term, wanted)
            weight = _rarity(len(rows), total)
            whole += weight
            if not len(rows):
                continue
            shared[rows] += weight
            bm25[rows] += weight * counts * (_K1 + 1) / (counts + damping[rows])
            if weight > 0.5 and (term in codes or _is_identifier(term)):
                named[rows] = True
        return Match(bm25, shared, named, lengths, whole or 1.0)

    def _holders(self, term: str, wanted: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        rows = np.array(self._rows.get(term, ()), np.intp)
        rows = rows[wanted[rows]] if len(rows) else rows
        if not len(rows):
            return rows, np.empty(0, np.float32)
        edges = np.flatnonzero(np.concatenate(([True], rows[1:] != rows[:-1], [True])))
        return rows[edges[:-1]], (edges[1:] - edges[:-1]).astype(np.float32)


def _rarity(holders: int, total: int) -> float:
    # In a handful of memories every word is in a large share of them, which does not make it common.
    total = max(total, 30)
    return math.log(1 + total / max(holders, 1)) / math.log(1 + total)


def _is_identifier(term: str) -> bool:
    return len(term) > 15 or (len(term) > 6 and term[0].isalpha() and any(mark in term for mark in "./_"))
