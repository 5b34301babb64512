"""What is shown of each turn when a session is condensed, and how much it matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from dreaming.pipelines.signals.moments import Moment
from dreaming.transcripts.model import Role, Turn

GAP = "[…]"


class Worth(IntEnum):
    ROUTINE = 0
    ACCOUNT = 1
    FAILURE = 2
    SPEECH = 3
    MOMENT = 4


@dataclass(frozen=True, slots=True)
class Excerpt:
    turn: int
    worth: Worth
    text: str
    failed: bool = False


def excerpts(turns: Sequence[Turn], moments: list[Moment], start: int) -> list[Excerpt]:
    found: dict[int, Excerpt] = {}
    said = {moment.turn for moment in moments}
    for number in range(start, len(turns)):
        turn = turns[number]
        if turn.role is Role.HUMAN:
            found[number] = Excerpt(number, Worth.MOMENT if number in said else Worth.SPEECH, turn.text)
        elif turn.role is Role.ASSISTANT:
            found[number] = Excerpt(number, Worth.ACCOUNT, clip(turn.text, 400))
        elif turn.role is Role.TOOL and number in said:
            found[number] = Excerpt(number, Worth.FAILURE, clip(turn.full_text, 600), True)
    return list(found.values())


def clip(text: str, size: int) -> str:
    """The start and the end, where a command and its verdict are."""
    if len(text) <= size + len(GAP):
        return text
    return f"{text[: size * 2 // 3]}{GAP}{text[-(size // 3) :]}"
