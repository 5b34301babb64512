"""Two wordings side by side, with the words that differ marked."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_LETTER = r"(?:(?![\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])[\w\u0300-\u036f\u0900-\u0dff])"
_WORD = re.compile(rf"\s*(?:-*{_LETTER}+(?:['’.-]{_LETTER}+)*|\S)|\s+")
"""A word or a sign with the space before it. In a script without spaces, each character is a word."""
_ALIKE = 0.25


class Piece(NamedTuple):
    text: str
    marked: bool


def redline(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    """Each side's pieces join up to its text. Texts with next to nothing in common are left unmarked."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    shared = _shared([word.strip() for word in old], [word.strip() for word in new])
    if 2 * len(shared) < _ALIKE * (len(old) + len(new)) and len(shared) < min(len(old), len(new)) * 0.8:
        return [Piece(before, False)], [Piece(after, False)]
    return _pieces(old, {place for place, _ in shared}), _pieces(new, {place for _, place in shared})


def _shared(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of the words that stay. Word for word wins a tie, so that a swap reads as a swap."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    moved = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]
    in_place = [(place, place) for place, (one, other) in enumerate(zip(old, new, strict=False)) if one == other]
    return max(in_place, moved, key=len)


def _pieces(words: list[str], kept: set[int]) -> list[Piece]:
    pieces = []
    for marked, run in groupby(enumerate(words), lambda item: item[0] not in kept):
        text = "".join(word for _, word in run)
        space = len(text) - len(text.lstrip()) if marked else 0
        pieces += [Piece(text[:space], False), Piece(text[space:], marked)]
    return [piece for piece in pieces if piece.text]
