"""Turns of a transcript with the quoted words marked, and the rest cut to a readable length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dreaming.text.redline import Piece
from dreaming.transcripts.model import Turn

_LINE = 80
"""A line takes the room of this many characters, however short it is."""


@dataclass(frozen=True)
class Excerpt:
    number: int
    turn: Turn
    pieces: list[Piece]
    cut: bool


def excerpt(number: int, turn: Turn, quotes: Sequence[str], room: int) -> Excerpt:
    """`room` is how many characters to keep at each end of a stretch that is not quoted."""
    pieces = [piece for piece in _pieces(turn.full_text, quotes) if piece.text]
    shown = [piece if piece.marked else Piece(_shortened(piece.text, room), False) for piece in pieces]
    return Excerpt(number, turn, shown, shown != pieces)


def _pieces(text: str, quotes: Sequence[str]) -> Iterator[Piece]:
    done = 0
    for start, length in sorted((text.find(quote), len(quote)) for quote in quotes if quote in text):
        yield Piece(text[done:start], False)
        yield Piece(text[max(start, done) : start + length], True)
        done = max(done, start + length)
    yield Piece(text[done:], False)


def _shortened(text: str, room: int) -> str:
    lines = room // _LINE
    head, tail = "\n".join(text[:room].split("\n")[:lines]), "\n".join(text[-room:].split("\n")[-lines:])
    left_out = len(text) - len(head) - len(tail)
    return text if left_out < 100 else f"{head}\n[… {left_out:,} characters left out …]\n{tail}"
