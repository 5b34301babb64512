"""The values that pass between the stages of a dream."""

import re
from dataclasses import dataclass
from enum import StrEnum

from dreaming.errors import BadInput
from dreaming.redaction import clean, redact
from dreaming.vocabulary import Kind, Origin

MODEL_SIGNAL = "model"


@dataclass(frozen=True, slots=True)
class Candidate:
    """A lesson as the model or the rules offered it, not yet checked."""

    text: str
    kind: Kind
    turn: int
    """An index into the transcript's turns."""
    quote: str
    reason: str = ""
    personal: bool = False
    """About the person and not the project, so it follows them."""
    signal: str = MODEL_SIGNAL
    """`model`, or `rule:` and the name of the rule that found it."""


@dataclass(frozen=True, slots=True)
class Lesson:
    """A candidate that passed verification. Its quote is a literal span of its turn's `full_text`."""

    text: str
    kind: Kind
    turn: int
    quote: str
    origin: Origin
    reason: str = ""
    personal: bool = False
    signal: str = MODEL_SIGNAL
    hold: str = ""
    """Why its evidence is not enough without a person's approval; empty when it is."""


@dataclass(frozen=True, slots=True)
class Dropped:
    text: str
    reason: str
    quote: str = ""
    memory_id: str = ""
    """The memory that made it needless or unwelcome, if one did."""


class Sighting(StrEnum):
    FAILURE = "failure"
    CORRECTION = "correction"
    STEPS = "steps"


@dataclass(frozen=True, slots=True)
class Observation:
    """Something that proves little once, but is a pattern when an independent session shows it again."""

    sighting: Sighting
    key: str
    """Equal for the same failure, correction or steps in another session. At most 200 characters."""
    text: str
    """The lesson that it would become."""
    turn: int
    quote: str
    hold: str = ""


TEXT_LIMIT = 2000


def statement(text: str) -> str:
    """Typed text, made fit to be a memory."""
    if len(text := clean(text).strip()) > TEXT_LIMIT:
        raise BadInput(f"A memory holds at most {TEXT_LIMIT} characters, and this text has {len(text)}. Split it.")
    text = redact(text)
    if not re.search(r"\w", re.sub(r"\[REDACTED[^\]]*\]", "", text)):
        raise BadInput("The text is empty, or only a secret. Write the lesson as a sentence.")
    return text
