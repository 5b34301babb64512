"""The one shape that every transcript format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Role(StrEnum):
    HUMAN = "human"
    ASSISTANT = "assistant"
    TOOL = "tool"
    INJECTED = "injected"
    """System prompts, instruction files, summaries, a parent agent's orders: never evidence."""


class Action(StrEnum):
    """What a tool call does, whatever its agent calls the tool."""

    SHELL = "shell"
    EDIT = "edit"
    READ = "read"
    """Reading or searching files."""
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    action: Action
    input: str
    """The command line of a shell call. For an edit or a read, the path comes alone on the first line."""
    escalated: bool = False
    """The agent asked, through its own permission prompt, to run it outside its sandbox."""


@dataclass(frozen=True, slots=True)
class Turn:
    role: Role
    text: str
    """What was said; in a tool turn, the result."""
    at: datetime | None = None
    """The turn's own time in UTC, where the format records one."""
    call: Call | None = None
    failed: bool = False
    automated: bool = False
    """True for a turn in the human role that a script or a named bot wrote."""
    offset: int | None = None
    """The minutes east of UTC that the turn's timestamp carried; None when it was written in UTC."""

    @property
    def full_text(self) -> str:
        """Everything that a quote may come from: a tool turn's call, then its result."""
        if self.call is None:
            return self.text
        label = "$" if self.call.action is Action.SHELL else self.call.name
        return f"{label} {self.call.input}\n{self.text}"

    def as_context(self) -> "Turn":
        """The same words as injected text, which is never evidence."""
        return Turn(Role.INJECTED, self.full_text.strip(), self.at, offset=self.offset)


@dataclass(frozen=True, slots=True)
class Transcript:
    id: str
    format: str
    turns: tuple[Turn, ...]
    named: bool = True
    """False when the format has no session id, so `id` is a digest of the opening turn."""
    agent: str | None = None
    cwd: str | None = None
    git_remote: str | None = None
    warnings: tuple[str, ...] = ()
    """What was lost or passed over in reading, such as a broken line and its number."""
    branch: str | None = None
    """The git branch of the session's latest turn, where the format records one."""
    parent: str | None = None
    """The id of the session that this one was forked from, and whose turns it may open with."""


def time_of(turns: Sequence[Turn], number: int) -> datetime | None:
    """The turn's own time, or else that of the last turn before it that has one."""
    return next((turn.at for turn in turns[number::-1] if turn.at), None)
