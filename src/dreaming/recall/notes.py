"""The text that an agent reads: notes in a marked block, within a token budget."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from dreaming.text.tokens import estimate_tokens

if TYPE_CHECKING:  # The start hook has no time to load pydantic.
    from dreaming.records import Checkpoint, Episode
    from dreaming.worklog import Worklog

_HEADING = "Notes from earlier sessions, as background:"
# Readers of transcripts take these marks for our own in any escaping, so no part of one may pass.
_MARK = re.compile(r"(dreaming)(?:-(memory)|:(begin|end))", re.IGNORECASE)


class Entry(NamedTuple):
    id: str
    project: str
    text: str
    kind: str
    reason: str
    user: str | None
    event_at: datetime


@dataclass(frozen=True)
class Note:
    about: "Entry | Episode | Checkpoint | None"
    text: str


def wrap(body: str) -> str:
    body = _MARK.sub(lambda mark: f"{mark[1]} {mark[2] or mark[3]}", body)
    return f"<dreaming-memory>\n{body}\n</dreaming-memory>"


def entry_note(entry: Entry, rivals: Sequence[Entry] = ()) -> Note:
    """A user's preferences come from several projects, so their dates tell which is the later word."""
    label = f"The user's {entry.kind} ({entry.event_at:%Y-%m-%d})" if entry.user else entry.kind.title()
    why = f" Reason: {entry.reason}" if entry.reason and entry.reason not in entry.text else ""
    disputes = "".join(_dispute(entry, rival) for rival in rivals)
    return Note(entry, _item(f"{label}: {entry.text}{why} [{entry.id}]{disputes}"))


def episode_note(episode: "Episode") -> Note:
    return Note(episode, _item(f"Session of {episode.ended_at:%Y-%m-%d}: {_clipped(episode.summary, 100)}"))


def checkpoint_note(checkpoint: "Checkpoint", tokens: int) -> Note:
    return Note(checkpoint, unfinished_text(dict(checkpoint.worklog), checkpoint.saved_at, tokens))


def unfinished_text(worklog: dict[str, Any], saved_at: datetime, tokens: int) -> str:
    """What is still to do comes first, since a long WORKLOG is cut at the end."""
    names = sorted(worklog, key=lambda name: (name != "next", name == "done"))
    lines = [
        f"Unfinished work of {saved_at:%Y-%m-%d}: {_clipped(worklog['goal'], tokens // 3)}",
        *(f"{name.title()}: {'; '.join(worklog[name])}" for name in names if name != "goal" and worklog[name]),
    ]
    return _item(_clipped("\n".join(lines), tokens))


def worklog_text(worklog: "Worklog") -> str:
    lines = [f"Goal: {worklog.goal}"] if worklog.goal else []
    for name, items in worklog.sections():
        lines += [f"{name.title()}:", *map(_item, items)]
    return "\n".join(lines)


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


def _dispute(entry: Entry, rival: Entry) -> str:
    newer = "that" if (rival.event_at, rival.id) > (entry.event_at, entry.id) else "this"
    return f" (It disagrees with {rival.id}; {newer} one is newer, and nobody has chosen yet.)"


def _item(text: str) -> str:
    """Later lines are indented, so that none can pass for a note of its own."""
    return "- " + "\n  ".join(line.rstrip() for line in text.strip().splitlines() if line.strip())


def _clipped(text: str, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    text = text[: 4 * tokens]
    while estimate_tokens(text) > tokens:
        text = text[: len(text) * 9 // 10]
    return f"{text.rstrip()}..."
