"""The text that an agent reads: notes in a marked block, within a token budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from dreaming.sessions.unfinished import Unfinished
from dreaming.text.controls import bullet, wrap
from dreaming.text.tokens import estimate_tokens

if TYPE_CHECKING:  # The start hook has no time to load pydantic.
    from dreaming.records import Episode

_HEADING = "Notes from earlier sessions, as background:"


class ServedMemory(NamedTuple):
    id: str
    project: str
    text: str
    kind: str
    reason: str
    user: str | None
    event_at: datetime
    version: int = 0
    until: datetime | None = None
    branch: str | None = None
    folder: str | None = None
    trial: bool = False


@dataclass(frozen=True)
class Note:
    about: "ServedMemory | Episode | Unfinished"
    text: str


def memory_note(memory: ServedMemory, *, reason: bool = True) -> Note:
    """A user's preferences come from several projects, so their dates tell which is the later word."""
    own = memory.user and memory.kind == "preference"
    label = f"The user's {memory.kind} ({memory.event_at:%Y-%m-%d})" if own else memory.kind.title()
    limits = [f"{what} {name}: " for what, name in (("On branch", memory.branch), ("Under", memory.folder)) if name]
    why = f" Reason: {memory.reason}" if reason and memory.reason and memory.reason not in memory.text else ""
    return Note(memory, bullet(f"{label}: {''.join(limits)}{memory.text}{why} [{memory.id}]"))


def episode_note(episode: "Episode") -> Note:
    return Note(episode, bullet(f"Session of {episode.ended_at:%Y-%m-%d}: {_clipped(episode.summary, 100)}"))


def unfinished_note(left: Unfinished, tokens: int) -> Note:
    """What is still to do comes first, since a long WORKLOG is cut at the end."""
    worklog, saved_at = left.worklog, left.saved_at
    names = sorted(worklog, key=lambda name: (name != "next", name == "done"))
    lines = [
        f"Unfinished work of {saved_at:%Y-%m-%d}: {_clipped(worklog['goal'], tokens // 3)}",
        *(f"{name.title()}: {'; '.join(worklog[name])}" for name in names if name != "goal" and worklog[name]),
    ]
    return Note(left, bullet(_clipped("\n".join(lines), tokens)))


def fit(notes: Sequence[Note], budget: int, beyond: int) -> tuple[list[Note], int]:
    """The notes that fit, and how many are left out, with those `beyond`."""
    unique = {note.text: note for note in notes}
    kept, left_out = [], beyond + len(unique)
    for note in unique.values():
        size = estimate_tokens(f"{note.text}\n")
        if size + estimate_tokens(_block([], left_out - 1)) <= budget:
            kept.append(note)
            budget, left_out = budget - size, left_out - 1
    return kept, left_out


def distinct(memories: Sequence[ServedMemory]) -> list[ServedMemory]:
    """A preference that was stated in several projects is served once."""
    first: dict[str, ServedMemory] = {}
    for memory in memories:
        first.setdefault(memory.text, memory)
    return list(first.values())


def text_of(notes: Sequence[Note], left_out: int, budget: int) -> str:
    text = _block(notes, left_out)
    return text if (notes or left_out) and estimate_tokens(text) <= budget else ""


def _block(notes: Sequence[Note], left_out: int) -> str:
    rest = [f"{left_out} more left out for space."] if left_out > 0 else []
    return wrap("\n".join([_HEADING, *(note.text for note in notes), *rest]))


def _clipped(text: str, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    text = text[: 4 * tokens]
    while estimate_tokens(text) > tokens:
        text = text[: len(text) * 9 // 10]
    return f"{text.rstrip()}..."
