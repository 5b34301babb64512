"""The text that an agent reads: notes in a marked block, within a token budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from dreaming.text.controls import bullet, wrap
from dreaming.text.tokens import estimate_tokens

if TYPE_CHECKING:  # The start hook has no time to load pydantic.
    from dreaming.records import Checkpoint, Episode

_HEADING = "Notes from earlier sessions, as background:"


class ServedMemory(NamedTuple):
    id: str
    project: str
    text: str
    kind: str
    reason: str
    user: str | None
    event_at: datetime


@dataclass(frozen=True)
class Note:
    about: "ServedMemory | Episode | Checkpoint | None"
    text: str


def memory_note(memory: ServedMemory, rivals: Sequence[ServedMemory] = ()) -> Note:
    """A user's preferences come from several projects, so their dates tell which is the later word."""
    label = f"The user's {memory.kind} ({memory.event_at:%Y-%m-%d})" if memory.user else memory.kind.title()
    why = f" Reason: {memory.reason}" if memory.reason and memory.reason not in memory.text else ""
    disputes = "".join(_dispute(memory, rival) for rival in rivals)
    return Note(memory, bullet(f"{label}: {memory.text}{why} [{memory.id}]{disputes}"))


def episode_note(episode: "Episode") -> Note:
    return Note(episode, bullet(f"Session of {episode.ended_at:%Y-%m-%d}: {_clipped(episode.summary, 100)}"))


def checkpoint_note(checkpoint: "Checkpoint", tokens: int) -> Note:
    return Note(checkpoint, unfinished_text(dict(checkpoint.worklog), checkpoint.saved_at, tokens))


def unfinished_text(worklog: dict[str, Any], saved_at: datetime, tokens: int) -> str:
    """What is still to do comes first, since a long WORKLOG is cut at the end."""
    names = sorted(worklog, key=lambda name: (name != "next", name == "done"))
    lines = [
        f"Unfinished work of {saved_at:%Y-%m-%d}: {_clipped(worklog['goal'], tokens // 3)}",
        *(f"{name.title()}: {'; '.join(worklog[name])}" for name in names if name != "goal" and worklog[name]),
    ]
    return bullet(_clipped("\n".join(lines), tokens))


def fit(groups: Sequence[Sequence[Note]], budget: int, beyond: int) -> tuple[list[Note], int]:
    """The notes that fit, each group whole or not at all, and how many are left out, with those `beyond`."""
    left_out = beyond + len({note.text for group in groups for note in group})
    kept: dict[str, Note] = {}
    for group in groups:
        fresh = {note.text: note for note in group if note.text not in kept}
        size = sum(estimate_tokens(f"{text}\n") for text in fresh)
        if size + estimate_tokens(_block([], left_out - len(fresh))) <= budget:
            kept |= fresh
            budget, left_out = budget - size, left_out - len(fresh)
    return list(kept.values()), left_out


def text_of(notes: Sequence[Note], left_out: int, budget: int) -> str:
    text = _block(notes, left_out)
    return text if (notes or left_out) and estimate_tokens(text) <= budget else ""


def _block(notes: Sequence[Note], left_out: int) -> str:
    rest = [f"{left_out} more left out for space."] if left_out > 0 else []
    return wrap("\n".join([_HEADING, *(note.text for note in notes), *rest]))


def _dispute(memory: ServedMemory, rival: ServedMemory) -> str:
    newer = "that" if (rival.event_at, rival.id) > (memory.event_at, memory.id) else "this"
    return f" (It disagrees with {rival.id}; {newer} one is newer, and nobody has chosen yet.)"


def _clipped(text: str, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    text = text[: 4 * tokens]
    while estimate_tokens(text) > tokens:
        text = text[: len(text) * 9 // 10]
    return f"{text.rstrip()}..."
