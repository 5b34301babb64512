"""The words that all layers share. Their values are stored and published, so they never change."""

from enum import StrEnum
from typing import Literal

Decision = Literal["approve", "reject", "keep-both"]
Verdict = Literal["helped", "wrong"]
Occasion = Literal["prompt", "command", "edit", "result", "compact"]
Mark = Literal["forget", "archive", "restore", "pin", "unpin", "confirm"]


class Kind(StrEnum):
    PREFERENCE = "preference"
    CONVENTION = "convention"
    DECISION = "decision"
    PITFALL = "pitfall"
    FACT = "fact"
    PROCEDURE = "procedure"


class Origin(StrEnum):
    """Whose word a quote is. Code derives it from the cited turn; the model has no say."""

    HUMAN = "human"
    TOOL = "tool"
    """A failure or a fix that the session saw happen."""
    ASSISTANT = "assistant"
    CONTENT = "content"
    """The content of a file, page or paste."""


class Status(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    RETRACTED = "retracted"
    # Drafts. They are kept so that a lesson is recognised when it returns, and are never listed or served.
    PROPOSED = "proposed"
    REJECTED = "rejected"
    VOID = "void"


LISTED = (Status.ACTIVE, Status.SUPERSEDED, Status.ARCHIVED, Status.RETRACTED)


class Tier(StrEnum):
    HOT = "hot"
    WARM = "warm"
    COLD = "cold"


class Op(StrEnum):
    ADD = "add"
    REINFORCE = "reinforce"
    REFINE = "refine"
    SUPERSEDE = "supersede"
    MERGE = "merge"
    ARCHIVE = "archive"
    FORGET = "forget"
    RESTORE = "restore"
    EDIT = "edit"
    PIN = "pin"
    UNPIN = "unpin"
    RETIER = "retier"
    RESCOPE = "rescope"


class State(StrEnum):
    APPLIED = "applied"
    PENDING = "pending"
    REJECTED = "rejected"
    STALE = "stale"
    UNDONE = "undone"


class Relation(StrEnum):
    """How a new statement stands to an old one."""

    DUPLICATE = "duplicate"
    REFINES = "refines"
    CONFLICT = "conflict"
    DISTINCT = "distinct"


class Policy(StrEnum):
    AUTO = "auto"
    REVIEW = "review"


class Access(StrEnum):
    """A token's role. Each can do all that those before it can."""

    AGENT = "agent"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class JobKind(StrEnum):
    DREAM = "dream"
    NIGHTLY = "nightly"


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
