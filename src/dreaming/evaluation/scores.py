"""What an evaluation reports. docs/evaluating.md defines each figure."""

from collections.abc import Iterable
from typing import Literal

from pydantic import computed_field

from dreaming.records import Record, Usage
from dreaming.vocabulary import Relation

Outcome = Literal["merged", "refined", "superseded", "asked", "apart"]


class Share(Record):
    count: int
    of: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None


def share(outcomes: Iterable[object]) -> Share:
    hits = [bool(outcome) for outcome in outcomes]
    return Share(count=sum(hits), of=len(hits))


class Failed(Record):
    """A case that is in no figure."""

    case: str
    error: str


class Fault(Record):
    """One of the errors behind a figure."""

    case: str
    kind: str
    text: str


class LessonScores(Record):
    files: int
    must_recall: Share
    recall: Share
    active_recall: Share
    precision: Share
    active_precision: Share
    non_lessons_offered: Share
    non_lessons_active: Share
    must_quotes_shown: Share
    quotes_shown: Share
    faults: list[Fault]


class PairScores(Record):
    pairs: int
    noticed: Share
    settled: Share
    wrongly_merged: Share
    wrongly_superseded: Share
    needlessly_asked: Share
    confusion: dict[Relation, dict[Outcome, int]]
    faults: list[Fault]


class SequenceScores(Record):
    dialogues: int
    sessions: int
    current_kept: Share
    current_offered: Share
    stale_served: Share
    stale_served_unasked: Share
    faults: list[Fault]


class Evaluation(Record):
    model: str | None
    """Null offline."""
    context_tokens: int
    prompt_version: str
    lessons: LessonScores | None
    pairs: PairScores | None
    sequences: SequenceScores | None
    failed: list[Failed]
    usage: Usage
    """Of every answer that was used, saved or new."""
    answers_reused: int
