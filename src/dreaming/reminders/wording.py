"""The text of a reminder. It stands inside our marks, which every reader of transcripts takes out again."""

from dreaming.text.controls import harmless, wrap
from dreaming.triggers.types import Armed

_REMINDER = "From earlier sessions:"
_STOP = "Not run yet, because of this note from earlier sessions. If it does not apply, the same call will go through."


def text_of(told: list[Armed]) -> str:
    if not told:
        return ""
    lines = dict.fromkeys(f"- {one.line}" for one in told)
    return wrap(harmless("\n".join([_STOP if told[0].stop else _REMINDER, *lines])))
