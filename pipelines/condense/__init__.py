"""A session cut down to what can teach, in parts that fit a model's window."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from dreaming.pipelines.condense.excerpts import DISTILLED, Excerpt, Worth, excerpts
from dreaming.pipelines.signals.moments import Moment
from dreaming.transcripts.model import Action, Role, Transcript, Turn

_SMALLEST_PART = 200
_FRAME = 60
"""Room for a turn's header and its date."""
_FORGED_HEADER = re.compile(
    r"\[(?=\W{0,3}(?:\d+\W{1,3}(?:human|script|assistant|tool|injected|user|system)|date \d))", re.I
)
_FORGED_TAG = re.compile(r"<(?=[\s/]{0,20}transcript)", re.I)
_HOUSEKEEPING = re.compile(
    r"(?:\W*(?:warm-?up|heartbeat(?:_ok)?|no_reply|ping|pong|test|hi|hello|hey|ok|okay|thanks|thank you"
    r"|continue)\b)*\W*"
    r"|/[\w-]+|\W*(?:read heartbeat\.md|heartbeat (?:poll|check)\b|\[heartbeat).*",
    re.I | re.S,
)
_ALL_QUIET = ("HEARTBEAT_OK", "NO_REPLY")
_GREETING = 1500
"""An agent that nobody asked anything says no more than this."""
_NAMES = {
    Worth.ROUTINE: "routine tool calls",
    Worth.ACCOUNT: "assistant turns",
    Worth.FAILURE: "turns about failures",
    Worth.SPEECH: "human turns",
    Worth.MOMENT: "turns with a rule, a correction or a fix",
}


@dataclass(frozen=True, slots=True)
class Condensed:
    parts: list[str]
    left_out: list[str]
    """What did not fit in `max_parts`."""


def condense(
    transcript: Transcript, moments: list[Moment], start: int = 0, *, part_chars: int, max_parts: int
) -> Condensed:
    if part_chars < _SMALLEST_PART or max_parts < 1:
        raise ValueError(f"Condensing needs at least one part of at least {_SMALLEST_PART} characters.")
    turns = transcript.turns
    if not _worth_reading(transcript, moments, start):
        return Condensed([], [])
    pieces = [piece for one in excerpts(transcript, moments, start) for piece in _pieces(one, part_chars - _FRAME)]
    room = part_chars * max_parts
    while True:
        kept = _best(pieces, room)
        parts = _pack(turns, [pieces[at] for at in sorted(kept)], part_chars)
        if len(parts) <= max_parts:
            return Condensed(parts, _notes([piece for at, piece in enumerate(pieces) if at not in kept]))
        room = room * 9 // 10  # Dates and the unused ends of parts took more than was allowed for.


def _worth_reading(transcript: Transcript, moments: list[Moment], start: int) -> bool:
    """Whether a person said something, or an agent on its own did some work."""
    turns = transcript.turns[start:]
    if any(turn.role is Role.HUMAN and not _HOUSEKEEPING.fullmatch(turn.text[:2000].strip()) for turn in turns):
        return True
    if transcript.format in DISTILLED or any(moment.failure and moment.failure.remedy for moment in moments):
        return True
    said = [turn.text.strip() for turn in turns if turn.role is Role.ASSISTANT]
    news = sum(len(text) for text in said if not text.endswith(_ALL_QUIET))
    if said and said[-1].endswith(_ALL_QUIET):
        return news > _GREETING
    calls = [turn.call for turn in turns if turn.call]
    return news > _GREETING or len(calls) > 3 or any(call.action is not Action.READ for call in calls)


def _pieces(excerpt: Excerpt, size: int) -> Iterator[Excerpt]:
    """Made safe to show, and split where one turn is more than a part."""
    text = _FORGED_TAG.sub("‹", _FORGED_HEADER.sub("(", excerpt.text.strip()))
    at = 0
    while at < len(text):
        end = at + size
        if end < len(text):
            breaks = (text.rfind(mark, at + size // 2, end) for mark in ("\n", ". ", "。", " "))
            end = next((stop + 1 for stop in breaks if stop > 0), end)
        yield Excerpt(excerpt.turn, excerpt.worth, text[at:end], excerpt.failed)
        at = end


def _best(pieces: list[Excerpt], room: int) -> set[int]:
    """Among equals the short go in first, which keeps the most turns and spreads the loss."""
    kept: set[int] = set()
    for at in sorted(range(len(pieces)), key=lambda at: (-pieces[at].worth, len(pieces[at].text), -at)):
        cost = len(pieces[at].text) + 16
        if cost <= room or not kept:
            kept.add(at)
            room -= cost
    return kept


def _pack(turns: Sequence[Turn], pieces: list[Excerpt], size: int) -> list[str]:
    parts: list[list[str]] = []
    room, day = 0, ""
    for piece in pieces:
        turn = turns[piece.turn]
        today = _dated(turn.at.date()) if turn.at else day
        block = f"[{piece.turn} {'script' if turn.automated else turn.role}{' failed' * piece.failed}] {piece.text}"
        shown = today * (today != day) + block
        if len(shown) >= room:
            parts.append([])
            room, shown = size + 1, today + block
        parts[-1].append(shown)
        room, day = room - len(shown) - 1, today
    return ["\n".join(part) for part in parts]


@lru_cache(maxsize=16)
def _dated(day: date) -> str:
    return f"[date {day:%Y-%m-%d %a}]\n"


def _notes(lost: list[Excerpt]) -> list[str]:
    notes = []
    for worth, name in _NAMES.items():
        if alike := [piece for piece in lost if piece.worth is worth]:
            count, size = len({piece.turn for piece in alike}), sum(len(piece.text) for piece in alike)
            notes.append(
                f"Left out {name}: {count:,} ({size:,} characters) in turns {alike[0].turn} to {alike[-1].turn}."
            )
    return notes
