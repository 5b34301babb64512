"""Signs in a session that a stored memory no longer holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from dreaming.pipelines.signals.errors import Cause, error_of
from dreaming.pipelines.signals.failures import Failure, pitfall
from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.signals.shell import steps
from dreaming.pipelines.signals.statements import Signal
from dreaming.transcripts.model import Action, Transcript, Turn

_MOST = 40


@dataclass(frozen=True, slots=True)
class Setback:
    """A sign that a stored memory no longer holds."""

    turn: int
    quote: str
    text: str
    command: str = ""
    """The command that failed and never worked afterwards; empty when a person withdrew a rule."""


def setbacks(transcript: Transcript, moments: list[Moment], start: int = 0) -> list[Setback]:
    turns, moments = transcript.turns, [moment for moment in moments if moment.turn >= start]
    found = [
        Setback(one.turn, one.quote, one.quote)
        for one in moments
        if one.signal is Signal.WITHDRAWAL and not turns[one.turn].automated
    ]
    broken = {one.failure.command: one.failure for one in moments if one.failure and _is_broken(one.failure)}
    worked = _last_worked(turns) if broken else {}
    found += [
        Setback(failure.turn, failure.error.line, pitfall(failure), command)
        for command, failure in broken.items()
        if worked.get(command, -1) < failure.turn
    ]
    return sorted(found, key=lambda setback: setback.turn)[-_MOST:]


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
