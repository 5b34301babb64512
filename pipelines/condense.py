"""A session cut down to what can teach, in parts that fit a model's window."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dreaming.pipelines.excerpts import GAP, Excerpt, Worth, excerpts
from dreaming.pipelines.signals.moments import Moment
from dreaming.transcripts.model import Action, Role, Transcript, Turn

_SMALLEST_PART = 200
_FRAME = 60
"""Room for a turn's header, its date and the mark of a gap."""
_FORGED_HEADER = re.compile(
    r"\[(?=\W{0,3}(?:\d+\W{1,3}(?:human|assistant|tool|injected|user|system)|date \d))", re.I
)
_FORGED_TAG = re.compile(r"<(?=[\s/]{0,20}transcript)", re.I)
_HOUSEKEEPING = re.compile(
    r"(?:\W*(?:warm-?up|heartbeat(?:_ok)?|no_reply|ping|pong|test|hi|hello|hey|ok|okay|thanks|thank you|continue)\b)*\W*"
    r"|/[\w-]+|\W*(?:read heartbeat\.md|heartbeat (?:poll|check)\b|\[heartbeat).*",
    re.I | re.S,
)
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
    if not _worth_reading(turns[start:], moments):
        return Condensed([], [])
    pieces = [piece for one in excerpts(turns, moments, start) for piece in _pieces(one, part_chars - _FRAME)]
    room = part_chars * max_parts
    while True:
        kept = _best(pieces, room)
        parts = _pack(turns, [pieces[at] for at in sorted(kept)], part_chars)
        if len(parts) <= max_parts:
            return Condensed(parts, _notes([piece for at, piece in enumerate(pieces) if at not in kept]))
        room = room * 9 // 10  # Dates, gaps and the unused ends of parts took more than was allowed for.


def _worth_reading(turns: Sequence[Turn], moments: list[Moment]) -> bool:
    """Whether a person said something, or an agent on its own did some work."""
    if any(turn.role is Role.HUMAN and not _HOUSEKEEPING.fullmatch(turn.text.strip()) for turn in turns):
        return True
    if any(moment.failure and moment.failure.remedy for moment in moments):
        return True
    said = [turn.text.strip() for turn in turns if turn.role is Role.ASSISTANT]
    if said and said[-1].endswith(("HEARTBEAT_OK", "NO_REPLY")):
        return sum(len(text) for text in said if not text.endswith(("HEARTBEAT_OK", "NO_REPLY"))) > 600
    acted = any(turn.call and (turn.failed or turn.call.action is not Action.READ) for turn in turns)
    return acted or sum(map(len, said)) > 600 or _is_notes(turns)


def _is_notes(turns: Sequence[Turn]) -> bool:
    """A daily log is all the agent's own words, however short."""
    return all(turn.role is Role.ASSISTANT for turn in turns) and any(len(turn.text) > 30 for turn in turns)


def _pieces(excerpt: Excerpt, size: int) -> Iterator[Excerpt]:
    """Made safe to show, and split where one turn is more than a part."""
    text = _FORGED_TAG.sub("‹", _FORGED_HEADER.sub("(", excerpt.text.strip()))
    at = 0
    while at < len(text):
        end = at + size
        if end < len(text):
            breaks = (text.rfind(mark, at + size // 2, end) + len(mark) for mark in ("\n", ". ", "。", " "))
            end = next((stop for stop in breaks if stop > at + 2), end)
        yield replace(excerpt, text=text[at:end])
        at = end


def _best(pieces: list[Excerpt], room: int) -> set[int]:
    """Among equals the short go in first, which spreads the loss over the session and keeps the most turns."""
    kept: set[int] = set()
    for at in sorted(range(len(pieces)), key=lambda at: (-pieces[at].worth, len(pieces[at].text), -at)):
        cost = len(pieces[at].text) + 16
        if cost <= room or not kept:
            kept.add(at)
            room -= cost
    return kept


def _pack(turns: Sequence[Turn], pieces: list[Excerpt], size: int) -> list[str]:
    parts: list[list[str]] = []
    room, last, day = 0, -1, ""
    for piece in pieces:
        turn = turns[piece.turn]
        today = f"[date {turn.at:%Y-%m-%d %a}]\n" if turn.at else day
        gap = f"{GAP}\n" if piece.turn > last + 1 else ""
        block = f"[{piece.turn} {turn.role}{' failed' * piece.failed}] {piece.text}"
        shown = gap + today * (today != day) + block
        if len(shown) >= room:
            parts.append([])
            room, shown = size + 1, gap + today + block
        parts[-1].append(shown)
        room, last, day = room - len(shown) - 1, piece.turn, today
    return ["\n".join(part) for part in parts]


def _notes(lost: list[Excerpt]) -> list[str]:
    notes = []
    for worth, name in _NAMES.items():
        if alike := [piece for piece in lost if piece.worth is worth]:
            count, size = len({piece.turn for piece in alike}), sum(len(piece.text) for piece in alike)
            notes.append(
                f"Left out {name}: {count:,} ({size:,} characters) in turns {alike[0].turn} to {alike[-1].turn}."
            )
    return notes
