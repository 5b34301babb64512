"""Finds every occurrence of some hundreds of words in one pass over a text."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BY_FREQUENCY = "_kvwybgfmuphdclrsnioate -"
"""The commonest characters of prose and code, the most common last."""
_SHORT = 20
_WORTH_AN_IMPORT = 100_000
"""Until it has scanned this many characters, a process such as a hook is quicker without loading NumPy."""


class Scanner:
    """Looks for the rarest three characters of each word, and then checks the word. A word has two or more."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_anchor: dict[str, list[tuple[str, int]]] = {}
        for word in words:
            offset = _rarest_part(word)
            self._by_anchor.setdefault(word[offset : offset + 3], []).append((word, offset))
        for anchor, group in self._by_anchor.items():
            group += self._by_anchor.get(anchor[:2], []) if len(anchor) == 3 else []
        self._scanned = 0

    def find(self, text: str) -> list[tuple[int, str]]:
        """Each word with its position, in order, also where words overlap."""
        self._scanned += len(text)
        is_plain = len(text) < _SHORT or self._scanned < _WORTH_AN_IMPORT
        anchored = self._by_anchor.get
        found = [
            (at - offset, word)
            for at in (range(len(text)) if is_plain else self._likely_places(text))
            for word, offset in anchored(text[at : at + 3]) or anchored(text[at : at + 2]) or ()
            if at >= offset and text.startswith(word, at - offset)
        ]
        return sorted(found)

    def _likely_places(self, text: str) -> list[int]:
        import numpy as np

        windows = np.ndarray(len(text), "<u4", _low_bytes(text) + b"\0\0\0", strides=(1,))
        places: list[int] = self._is_anchor.take(windows & 0xFFFFFF).nonzero()[0].tolist()
        return places

    @cached_property
    def _is_anchor(self) -> "NDArray[np.bool_]":
        """For any three bytes, read as a number, whether they are the rarest part of a word."""
        import numpy as np

        table = np.zeros(1 << 24, np.bool_)
        for anchor in map(_low_bytes, self._by_anchor):
            table[int.from_bytes(anchor, "little") :: 256 ** len(anchor)] = True
        return table


def _rarest_part(word: str) -> int:
    weights = [_BY_FREQUENCY.find(character) for character in word]
    return min(range(max(1, len(word) - 2)), key=lambda offset: sum(weights[offset : offset + 3]))


def _low_bytes(text: str) -> bytes:
    """One byte for each character, so that positions stay the same."""
    return text.encode() if text.isascii() else text.encode("utf-32-le")[::4]
