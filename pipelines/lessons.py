"""The values that pass between the stages of a dream."""

from dataclasses import dataclass
from enum import StrEnum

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
    """The entry that made it needless or unwelcome, if one did."""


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
