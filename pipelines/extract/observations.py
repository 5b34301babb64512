"""What proves little in one session: sightings for the nightly pass, and setbacks for stored memories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from dreaming.pipelines.extract.offline import pitfall, statement
from dreaming.pipelines.signals.errors import Cause, error_key, error_of
from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.signals.reversals import surviving
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.signals.shell import Step, steps, working
from dreaming.pipelines.signals.statements import Signal
from dreaming.pipelines.types import Observation, Sighting
from dreaming.pipelines.verify.sources import INSTRUCTED, failure_hold, instructs
from dreaming.text.wording import polarity, stands_alone
from dreaming.text.words import wordset
from dreaming.transcripts.model import Action, Role, Transcript, Turn

_MOST_OF_A_KIND = 20
_CORRECTIONS = (Signal.CORRECTION, Signal.RULE, Signal.STANDING, Signal.TASTE)
_EVERYDAY = wordset("git gh mkdir rm mv cp touch kill pkill ps lsof open code curl chmod perl date")
_SECRET = "[REDACTED"


@dataclass(frozen=True, slots=True)
class Setback:
    """A sign that a stored memory no longer holds."""

    turn: int
    quote: str
    text: str
    command: str = ""
    """The command that failed and never worked afterwards; empty when a person withdrew a rule."""


def observe(transcript: Transcript, moments: list[Moment]) -> list[Observation]:
    turns = transcript.turns
    found: list[Observation] = []
    for alike in (_failures(turns, moments), _corrections(turns, moments), _procedures(turns, moments)):
        first: dict[str, Observation] = {}
        for one in alike:
            if _SECRET not in one.text + one.quote:
                first.setdefault(one.key, one)
        found += islice(first.values(), _MOST_OF_A_KIND)
    return found


def _failures(turns: Sequence[Turn], moments: list[Moment]) -> Iterator[Observation]:
    """Those with a fix come first, so that one is kept when the same failure was also seen without it."""
    failures = [one.failure for one in moments if one.failure and one.signal is not Signal.FAILURE]
    for failure in sorted(failures, key=lambda failure: not failure.remedy):
        if failure.command:
            text = pitfall(failure)
            hold = failure_hold(turns, failure, text) if failure.remedy else _unfixed(turns[failure.turn])
            yield Observation(
                Sighting.FAILURE, error_key(failure.error.line), text, failure.turn, failure.error.line, hold
            )


def _unfixed(turn: Turn) -> str:
    return INSTRUCTED if instructs(turn.text) else "No fix for it was seen to work."


def _corrections(turns: Sequence[Turn], moments: list[Moment]) -> Iterator[Observation]:
    for moment in surviving(turns, moments):
        if moment.signal in _CORRECTIONS and stands_alone(text := statement(moment.quote)):
            wanted, banned = polarity(text)
            key = " ".join([*sorted(wanted), *(f"-{term}" for term in sorted(banned))])
            yield Observation(Sighting.CORRECTION, key[:200], text, moment.turn, moment.quote)


def _procedures(turns: Sequence[Turn], moments: list[Moment]) -> Iterator[Observation]:
    """Three to six different commands that worked in a row, with no edit, failure or person between them."""
    failed = {moment.turn for moment in moments if moment.failure and moment.failure.error.cause > Cause.NOISE}
    run: dict[str, tuple[int, Step]] = {}
    for number, turn in enumerate([*turns, Turn(Role.HUMAN, "")]):
        if turn.role is Role.HUMAN or number in failed or (turn.call and turn.call.action is Action.EDIT):
            if 3 <= len(run) <= 6 and sum(step.program not in _EVERYDAY for _, step in run.values()) >= 2:
                yield _procedure(turns, list(run.values()))
            run = {}
        elif turn.call and turn.call.action is Action.SHELL and not turn.failed and "<<" not in turn.call.input:
            for step in working(turn.call.input):
                if len(step.text) <= 100 and "\n" not in step.text:
                    run.setdefault(step.head, (number, step))


def _procedure(turns: Sequence[Turn], run: list[tuple[int, Step]]) -> Observation:
    text = f"These steps work in this order: {', then '.join(f'`{step.text}`' for _, step in run)}."
    number = run[0][0]
    quote = turns[number].full_text.partition("\n")[0][:240]
    told = any(turn.role is Role.TOOL and instructs(turn.text) for turn in turns[max(number - 3, 0) : run[-1][0]])
    key = " > ".join(step.head for _, step in run)[:200]
    return Observation(Sighting.STEPS, key, text, number, quote, INSTRUCTED if told else risky(text))


def setbacks(transcript: Transcript, moments: list[Moment]) -> list[Setback]:
    turns = transcript.turns
    found = [Setback(one.turn, one.quote, one.quote) for one in moments if one.signal is Signal.WITHDRAWAL]
    broken = {one.failure.command: one.failure for one in moments if one.failure and _is_broken(one.failure)}
    worked = _last_worked(turns) if broken else {}
    found += [
        Setback(failure.turn, failure.error.line, pitfall(failure), command)
        for command, failure in broken.items()
        if worked.get(command, -1) < failure.turn
    ]
    return sorted(found, key=lambda setback: setback.turn)[-2 * _MOST_OF_A_KIND :]


def _is_broken(failure: Failure) -> bool:
    """It did not work again, or only when run in another way."""
    replaced = bool(failure.remedy) and not failure.setup
    return bool(failure.command) and failure.error.cause > Cause.CODE and (failure.passed is None or replaced)


def _last_worked(turns: Sequence[Turn]) -> dict[str, int]:
    return {
        step.text: number
        for number, turn in enumerate(turns)
        if turn.call and turn.call.action is Action.SHELL and not error_of(turn)
        for step in steps(turn.call.input)
    }
