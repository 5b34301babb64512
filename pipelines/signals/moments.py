"""The moments that teach. They drive both condensing and the offline extractor."""

from collections.abc import Iterator
from dataclasses import dataclass

from dreaming.pipelines.signals.errors import Cause
from dreaming.pipelines.signals.failures import Failure, find_failures
from dreaming.pipelines.signals.speech import own_spans, sentences
from dreaming.pipelines.signals.statements import Signal, signal_of
from dreaming.transcripts.model import Role, Transcript

_LONGEST_SENTENCE = 500
_MOST_READ = 50_000
"""Nobody types more than this in one turn."""


@dataclass(frozen=True, slots=True)
class Moment:
    signal: Signal
    turn: int
    quote: str
    """A literal span of the turn: the sentence, or the line that names the error."""
    failure: Failure | None = None


def find_moments(transcript: Transcript) -> list[Moment]:
    """In the order of their turns. A dream works them out once, and hands them to each stage."""
    moments = [_of_failure(failure) for failure in find_failures(transcript.turns)]
    for number, turn in enumerate(transcript.turns):
        if turn.role is Role.HUMAN:
            moments += _statements(number, turn.text[:_MOST_READ])
    return sorted(moments, key=lambda moment: moment.turn)


def _of_failure(failure: Failure) -> Moment:
    unfixed = Signal.OBSTACLE if failure.error.cause is Cause.ENVIRONMENT else Signal.FAILURE
    return Moment(Signal.FIX if failure.remedy else unfixed, failure.turn, failure.error.line, failure)


def _statements(number: int, text: str) -> Iterator[Moment]:
    for own in own_spans(text):
        for start, end in sentences(text, *own):
            if 5 < end - start <= _LONGEST_SENTENCE and (signal := signal_of(text[start:end])):
                yield Moment(signal, number, text[start:end])
