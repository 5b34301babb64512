"""What a sync read in a folder, and what the store answers. Both travel to and from a team server."""

from typing import Annotated

from pydantic import AwareDatetime, Field

from dreaming.records import Change, Record
from dreaming.vocabulary import Kind
from dreaming.worklog import Worklog

Name = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
Tag = Annotated[str, Field(max_length=64, pattern=r"^[\w-]*$")]
Paths = Annotated[tuple[Name, ...], Field(max_length=64)]
"""Globs from the top of the folder. None at all means every path."""
SHORT = 6
"""The end of an id that stands for it in a block's list of lines."""


class Passage(Record):
    text: str
    quote: str
    kind: Kind
    reason: str = ""


class Document(Record):
    """The text of one file that is not in our block."""

    name: Name
    passages: list[Passage]
    at: AwareDatetime
    commits: list[Tag] = Field(default_factory=list)
    """Those that changed the file, newest first."""
    committed: bool = False
    """Whether the passages are those of the newest commit."""
    private: bool = False
    """Only one person has this file."""
    personal: bool = False
    """What it says is only for that person."""
    log: bool = False
    paths: Paths = ()


class Line(Record):
    """A line of a block. One with no id was typed; one with no text was deleted, and has only a short id."""

    file: Name
    id: Tag = ""
    stamp: Tag = ""
    """The memory's state when the line was written."""
    text: str = ""
    edited: bool = False
    paths: Paths = ()


class Reading(Record):
    checkout: Tag
    """Tells this folder from other clones of it."""
    documents: list[Document] = Field(default_factory=list)
    lines: list[Line] = Field(default_factory=list)


class Export(Record):
    id: str
    stamp: str
    text: str
    kind: Kind
    vouched: bool
    """A person approved it, pinned it or gave it to `remember`."""
    typed_in: str = ""
    paths: Paths = ()


class DayLog(Record):
    day: str
    sessions: list[tuple[str, Worklog]]
    """Each with its time and agent, oldest first."""


class Offer(Record):
    changes: list[Change]
    entries: list[Export]
    """Most important first."""
    foreign: list[str]
    """The ids, whole or short, that some other store or project wrote."""
    days: list[DayLog]
    notes: list[str]
    scoped: list[Export] = Field(default_factory=list)
    """Those for some paths. They stand apart, or a client that knows no paths would write them as rules for all."""
    emptied: list[str] = Field(default_factory=list)
    """The days whose sessions have nothing left that a log may hold."""
