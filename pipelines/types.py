"""The values that pass between the stages of a dream and of a night."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from dreaming.errors import BadInput
from dreaming.pipelines.policy import Basis
from dreaming.records import Trigger
from dreaming.redaction import clean, redact
from dreaming.scope import Scope
from dreaming.store.operations import Quote
from dreaming.vocabulary import Kind, Origin

MODEL_SIGNAL = "model"
PATTERN_SIGNAL = "pattern"
TEXT_LIMIT = 2000


class Remark(StrEnum):
    """What kind of remark a quote was, as the model or the rules read it. It can only hold a lesson back."""

    RULE = "rule"
    REQUEST = "request"
    RETRACTION = "retraction"
    FINDING = "finding"
    JOKE = "joke"
    QUOTED = "quoted"
    UNREAD = "unread"
    """The offline rules cannot tell."""


class Whom(StrEnum):
    TEAM = "team"
    PERSON = "person"
    AGENT = "agent"


@dataclass(frozen=True, slots=True)
class Candidate:
    """What the model or the rules offer, not yet checked."""

    text: str
    kind: Kind
    turn: int
    """An index into the transcript's turns."""
    quote: str
    reason: str = ""
    remark: Remark = Remark.RULE
    whom: Whom = Whom.TEAM
    always: bool = False
    """It bears on nearly every task."""
    triggers: tuple[Trigger, ...] = ()
    until: str = ""
    branch: str = ""
    folder: str = ""
    signal: str = MODEL_SIGNAL
    """`model`, or `rule:` and the name of the rule that found it."""


@dataclass(frozen=True)
class Lesson:
    """A candidate that code has verified, or what a person, an agent or a file asks to have remembered."""

    text: str
    kind: Kind
    origin: Origin
    basis: Basis
    signal: str
    at: datetime
    scope: Scope
    """Whom it is for."""
    quotes: tuple[Quote, ...]
    reason: str = ""
    hold: str = ""
    """Why it waits for a person, whatever it rests on."""
    always: bool = False
    triggers: tuple[Trigger, ...] = ()
    until: datetime | None = None
    branch: str | None = None
    folder: str | None = None
    repeats: str = ""
    """The memory that it is known to say again, so that no other is looked for."""
    covers: tuple[str, ...] = ()
    """Further memories that say the same, and can be merged into that one."""
    explicit: bool = False
    """A person asks for exactly this, now: it is the newest word, and can bring back what was rejected."""
    pinned: bool = False
    handwritten: bool = False
    cold: bool = False
    """A note of one day, which only a search should find."""
    vector: bytes | None = None

    @property
    def sessions(self) -> set[str]:
        return {quote.session_id for quote in self.quotes}


@dataclass(frozen=True, slots=True)
class Dropped:
    text: str
    reason: str
    quote: str = ""
    memory_id: str = ""
    """The memory that made it needless or unwelcome, if one did."""


class Sighting(StrEnum):
    """The values are stored."""

    FAILURE = "failure"
    CORRECTION = "correction"
    FINDING = "finding"


@dataclass(frozen=True, slots=True)
class Observation:
    """What proves little once, and is kept for the night, which looks for it in other sessions."""

    sighting: Sighting
    key: str
    """Equal for the same error or the same rule in another session. At most 200 characters."""
    text: str
    quote: Quote
    basis: Basis
    hold: str = ""


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def statement(text: str) -> str:
    """Typed text, made fit to be a memory."""
    if len(text := clean(text).strip()) > TEXT_LIMIT:
        raise BadInput(f"A memory holds at most {TEXT_LIMIT} characters, and this text has {len(text)}. Split it.")
    text = redact(text)
    if not re.search(r"\w", re.sub(r"\[REDACTED[^\]]*\]", "", text)):
        raise BadInput("The text is empty, or only a secret. Write the lesson as a sentence.")
    return text
