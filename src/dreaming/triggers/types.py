"""A trigger, and the moments of a session that it is tried on."""

from collections import namedtuple

WATCHES = {"command": "command", "error": "result", "path": "edit", "topic": "prompt"}
"""The kind of event that each sort of trigger looks at."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class Trigger(NamedTuple):
        on: str
        """`command`, `error`, `path` or `topic`."""
        text: str
        stop: bool = False
        """Whether the first matching command of a session is refused."""
        off: bool = False

    class Event(NamedTuple):
        kind: str
        """`prompt`, `command` (about to run), `edit` or `result`."""
        text: str
        """The message, the command line or the path."""
        output: str = ""
        failed: bool | None = False
        """None where the agent does not tell the exit code."""

    class Place(NamedTuple):
        """Where a session works. None is unknown."""

        branch: str | None = None
        folder: str | None = None
        """From the top of the checkout."""

    class Armed(NamedTuple):
        """A trigger that is on, with all that it takes to tell its memory."""

        cues: list[str]
        on: str
        text: str
        stop: bool
        memory_id: str
        version: int
        line: str
        until: float | None
        branch: str | None
        folder: str | None

else:  # The same, without the time that it takes to import `typing`.
    Trigger = namedtuple("Trigger", "on text stop off", defaults=(False, False))
    Event = namedtuple("Event", "kind text output failed", defaults=("", False))
    Place = namedtuple("Place", "branch folder", defaults=(None, None))
    Armed = namedtuple("Armed", "cues on text stop memory_id version line until branch folder")
