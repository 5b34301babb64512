"""The moments that teach. They drive both condensing and the offline extractor."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from dreaming.pipelines.signals.errors import Cause
from dreaming.pipelines.signals.failures import Failure, find_failures
from dreaming.pipelines.signals.findings import causes
from dreaming.pipelines.signals.speech import own_spans, sentences
from dreaming.pipelines.signals.statements import Signal, signal_of
from dreaming.transcripts.model import Role, Transcript

_BULLET = re.compile(r"(?:[-*•]|\d[.)]) +$")
_HEADS_RULES = re.compile(r"from now on|going forward|\b(?:rules|conventions|preferences)\b", re.I)
_EXCEPTION = re.compile(r"(?:except|unless|but not|but only|the (?:one |only )?exception)\b", re.I)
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


def find_moments(transcript: Transcript, start: int = 0) -> list[Moment]:
    """In the order of their turns, from `start` on."""
    moments = [_of_failure(failure) for failure in find_failures(transcript.turns, start)]
    for number, turn in enumerate(transcript.turns[start:], start):
        if turn.role is Role.HUMAN:
            moments += _statements(number, turn.text[:_MOST_READ])
        elif turn.role is Role.ASSISTANT:
            moments += (Moment(Signal.FINDING, number, sentence) for sentence in causes(turn.text))
    return sorted(moments, key=lambda moment: moment.turn)


def _of_failure(failure: Failure) -> Moment:
    unfixed = Signal.OBSTACLE if failure.error.cause is Cause.ENVIRONMENT else Signal.FAILURE
    return Moment(Signal.FIX if failure.remedy else unfixed, failure.turn, failure.error.line, failure)


def _statements(number: int, text: str) -> Iterator[Moment]:
    for own in own_spans(text):
        spans, listed = list(sentences(text, *own)), False
        for (start, end), following in zip(spans, [*spans[1:], None][: len(spans)], strict=True):
            sentence = text[start:end]
            listed = listed and bool(_BULLET.search(text, max(start - 5, 0), start))
            signal = signal_of(sentence) if 5 < len(sentence) <= _LONGEST_SENTENCE else None
            if signal := signal or (Signal.RULE if listed else None):
                joined = following if following and _goes_on(sentence, text[following[0] : following[1]]) else None
                yield from _split(Moment(signal, number, text[start : joined[1] if joined else end]))
            listed = listed or (sentence.endswith(":") and bool(_HEADS_RULES.search(sentence)))


def _goes_on(sentence: str, following: str) -> bool:
    """A bare "No mocks!" says little without the next sentence, and a rule is wrong without its exception."""
    terse = len(sentence) < 30 and sentence.endswith("!") and sentence.lower().startswith("no ")
    return len(following) < 200 and (terse or bool(_EXCEPTION.match(following)))


def _split(moment: Moment) -> list[Moment]:
    """A withdrawal may go on to give the new rule."""
    if moment.signal is Signal.WITHDRAWAL:
        for joint in re.finditer(r"[;,:] | [-–—] ", moment.quote):
            old, new = moment.quote[: joint.start()], moment.quote[joint.end() :]
            signal = signal_of(new) or (Signal.CORRECTION if re.match(r"(?:we )?(?:use|run) ", new) else None)
            if signal and signal_of(old) is Signal.WITHDRAWAL:
                return [replace(moment, quote=old), Moment(signal, moment.turn, new)]
    return [moment]
