"""A proposal in the terminal, with the diff and the evidence that the console shows."""

from typing import TYPE_CHECKING

from dreaming.cli import show
from dreaming.cli.terminal import line
from dreaming.text.redline import Piece, redline
from dreaming.vocabulary import Op

if TYPE_CHECKING:
    from dreaming.records import Change, Memory

_QUOTES = 3


def proposal(change: "Change", old: "Memory | None", place: str = "") -> None:
    """`old` is the memory that it would replace."""
    line((f"{place}{change.op}", "bold yellow"), (f"  {change.id}  {change.signal}, risk {change.risk}", "dim"))
    if old is None:
        _side("+", [Piece(change.text, False)], "green")
    elif change.op in (Op.ARCHIVE, Op.FORGET):
        _side("-", [Piece(old.text, False)], "red")
    elif change.op == Op.EDIT and old.text == change.text:
        _side("?", [Piece(old.text, False)], "yellow")
    else:
        before, after = redline(old.text, change.text)
        said = max((one.at for one in change.evidence), default=change.created_at)
        _side("-", before, "red", f"  ({old.id}, {old.event_at:%Y-%m-%d})")
        _side("+", after, "green", f"  ({change.created_at if change.op == Op.EDIT else said:%Y-%m-%d})")
    line(("Why: ", "dim"), change.reason, indent=2)
    line(("Waits: ", "dim"), change.hold, indent=2)
    rival = old.evidence[-1:] if old and old.id != change.memory_id else []
    for evidence in (*rival, *change.evidence[-_QUOTES:]):
        show.quote(evidence, indent=2)
    line()


def _side(sign: str, pieces: list[Piece], colour: str, source: str = "") -> None:
    """On one line, so that a memory's text cannot pass for a line of ours."""
    words = [(text.replace("\n", " "), f"{colour} reverse" if marked else colour) for text, marked in pieces]
    line((f"{sign} ", f"bold {colour}"), *words, (source, "dim"), indent=2)
