"""The trust table: what a lesson may rest on, how far that carries it, and why a change waits for a person."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING

from dreaming.pipelines.signals.risk import forbids, loosens, risky
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Origin, Policy, Tier

if TYPE_CHECKING:
    from dreaming.pipelines.types import Lesson


class Standing(Enum):
    """How far a lesson gets with nobody reviewing."""

    ACTIVE = auto()
    TRIAL = auto()
    """Told only when its trigger fires, and marked as unconfirmed."""
    PROPOSED = auto()
    DROPPED = auto()


class Basis(StrEnum):
    """What a lesson rests on. The values are stored."""

    STATED = auto()
    FIXED = auto()
    RECURRED = auto()
    FINDING = auto()
    UNFIXED = auto()
    REQUESTED = auto()
    OVERSTATED = auto()
    UNREAD = auto()
    NOT_MEANT = auto()
    LIMIT_LOST = auto()
    SCRIPT = auto()
    CONTENT = auto()
    CONTENT_RECURRED = auto()
    RETRACTION = auto()
    AGENT = auto()

    @property
    def sentence(self) -> str:
        return _TRUST[self][1]

    @property
    def is_observed(self) -> bool:
        """Whether the night counts it towards something that recurs."""
        return self not in (Basis.NOT_MEANT, Basis.LIMIT_LOST, Basis.RETRACTION)

    @property
    def is_foreign(self) -> bool:
        """Whether no number of repeats can make it active without a person."""
        return self in (Basis.SCRIPT, Basis.CONTENT, Basis.CONTENT_RECURRED)


_TRUST = {
    Basis.STATED: (Standing.ACTIVE, "A person stated it."),
    Basis.FIXED: (Standing.ACTIVE, "A session showed the failure, and a fix that worked."),
    Basis.RECURRED: (Standing.ACTIVE, "It came up in independent sessions."),
    Basis.FINDING: (Standing.TRIAL, "It rests on the agent's own word."),
    Basis.UNFIXED: (Standing.TRIAL, "A session showed the failure, but this fix was not seen to work."),
    Basis.REQUESTED: (Standing.DROPPED, "The person asked for it once. It is learned if it comes up again."),
    Basis.OVERSTATED: (Standing.DROPPED, "It says more than the person did. It is learned if it comes up again."),
    Basis.UNREAD: (Standing.DROPPED, "With no model, one sighting could be misread. It is learned if it recurs."),
    Basis.NOT_MEANT: (Standing.DROPPED, "The person was asking, joking or thinking aloud."),
    Basis.LIMIT_LOST: (Standing.DROPPED, "The person limited it to a time or a place, and it does not say which."),
    Basis.SCRIPT: (Standing.DROPPED, "A script or a bot wrote it, not a person. It is proposed if it recurs."),
    Basis.CONTENT: (Standing.DROPPED, "It comes from a page, file, paste or output. It is proposed if it recurs."),
    Basis.CONTENT_RECURRED: (Standing.PROPOSED, "It recurs, but only in scripts' prompts, pages, files or pastes."),
    Basis.RETRACTION: (Standing.PROPOSED, "The person seems to take a rule back, but does not say so outright."),
    Basis.AGENT: (Standing.PROPOSED, "It rests only on an agent's word."),
}


class Hold(StrEnum):
    """Why a change waits for a person, beyond what its lesson rests on."""

    REVIEW = "This project's policy holds every change for review."
    LOOSENS = "It loosens a permission or a safety rule."
    RISKY_FIX = "The fix fetches and runs code, switches off a check or gets round a block."
    PROCEDURE = "A procedure is always a person's to approve."
    PINNED = "It changes a pinned memory."
    HANDWRITTEN = "It changes a hand-written memory."
    OVERRULES = "It would overrule what another person said."
    UNSTATED = "It goes against a memory, and no person said it."
    PERSONS_WORDS = "It would replace what a person stated."
    LIKE_REFUSED = "It resembles a lesson that a person turned down."
    UNCLEAR = "The two seem to disagree, but both could be true."
    MODELS_WORD = "A person stated the memory that would go, and only the model thinks that it should."
    CAPPED = "The loss cap is reached, so further removals wait for a person."
    ONE_SESSION = "One session is not enough to remove a memory unasked."
    CONTRADICTS = "It contradicts a memory that is in force."
    AGAIN = "It is proposed again, because a memory that it touched has changed."


RUN_CAP = (3, 0.05)
MONTH_CAP = (5, 0.15)
"""Automatic removals allowed: this many memories, or this share of the active ones if that is more."""
HABIT = 3
"""A request of this many sessions is in the brief, whatever the model says of it."""
BRIEF_KINDS = (Kind.CONVENTION, Kind.PREFERENCE, Kind.PITFALL, Kind.PROCEDURE)


@dataclass(frozen=True)
class Trust:
    """The table under one project's policy. A method gives the reason why a change waits, or "" to apply it."""

    policy: Policy

    def adding(self, lesson: "Lesson") -> str:
        standing = standing_of(lesson)
        if lesson.hold or standing is Standing.PROPOSED:
            return lesson.hold or lesson.basis.sentence
        # "Forbidden: `git push -f`" in a person's own file allows nothing.
        vouched = lesson.explicit or (lesson.handwritten and forbids(lesson.text))
        return Hold.LOOSENS if not vouched and loosens(None, lesson.text) else self.always()

    def replacing(self, old: MemoryRow, text: str, origin: str) -> str:
        if old.pinned or old.handwritten:
            return Hold.PINNED if old.pinned else Hold.HANDWRITTEN
        if loosens(old.text if old.origin == Origin.HUMAN else None, text):  # Only a person makes a safety rule.
            return Hold.LOOSENS
        return Hold.PERSONS_WORDS if old.origin == Origin.HUMAN and origin != Origin.HUMAN else self.always()

    def archiving(self, memory: MemoryRow) -> str:
        return self.replacing(memory, memory.text, Origin.HUMAN)

    def always(self) -> str:
        return Hold.REVIEW if self.policy == Policy.REVIEW else ""


def standing_of(lesson: "Lesson") -> Standing:
    """A trial needs a trigger, and advice that could do harm has no trial."""
    standing = _TRUST[lesson.basis][0]
    triggered = any(not trigger.off for trigger in lesson.triggers)
    if standing is Standing.TRIAL and (not triggered or lesson.hold or risky(lesson.text)):
        return Standing.DROPPED
    return standing


def overrules(speakers: set[str | None], others: set[str | None]) -> bool:
    """Whether `speakers` would overturn the word of somebody else. A person with no name may be anybody."""
    return None not in speakers and bool(others - speakers - {None})


def tier_of(lesson: "Lesson", sessions: int) -> Tier:
    """Hot is the brief. Hand-written memories are in a file that agents read already."""
    if lesson.pinned or (lesson.explicit and not lesson.triggers and not lesson.handwritten):
        return Tier.HOT
    fit = (lesson.kind in BRIEF_KINDS or lesson.signal == "file") and not lesson.handwritten
    if (lesson.always or is_recurring(lesson, sessions)) and fit and standing_of(lesson) is not Standing.TRIAL:
        return Tier.HOT
    return Tier.COLD if lesson.cold else Tier.WARM


def is_recurring(lesson: "Lesson", sessions: int) -> bool:
    """Whether only its coming back earns it the brief. A pitfall that a stop tells in time needs no place there."""
    stopped = any(trigger.stop and not trigger.off for trigger in lesson.triggers)
    least = {Origin.HUMAN: HABIT} | ({} if stopped else {Origin.TOOL: 2})
    often = lesson.origin in least and sessions >= least[lesson.origin]
    return often and not (lesson.always or lesson.pinned or lesson.explicit)


def removals_allowed(active: int, lost_this_month: int) -> int:
    run, month = (max(least, int(share * (active + lost_this_month))) for least, share in (RUN_CAP, MONTH_CAP))
    return min(run, month - lost_this_month)
