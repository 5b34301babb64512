"""Two wordings side by side, with the words that differ marked."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s+|(?:(?![{_UNSPACED}])[\w\u0300-\u036f\u0900-\u0dff])+|.", re.S)


class Piece(NamedTuple):
    text: str
    marked: bool


def redline(before: str, after: str) -> tuple[list[Piece], list[Piece]]:
    """Each side's pieces join up to its text. A script without spaces is compared by character."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    blocks = SequenceMatcher(str.isspace, old, new, autojunk=False).get_matching_blocks()
    shared = [block for block in blocks if "".join(old[block.a : block.a + block.size]).strip()]
    return (
        _pieces(old, {block.a + step for block in shared for step in range(block.size)}),
        _pieces(new, {block.b + step for block in shared for step in range(block.size)}),
    )


def _pieces(words: list[str], kept: set[int]) -> list[Piece]:
    runs = groupby(enumerate(words), lambda item: item[0] not in kept)
    return [Piece("".join(word for _, word in run), marked) for marked, run in runs]
