"""What came of a reminder, read from its session's transcript. No clock is needed: its trigger shows its place."""

from collections.abc import Sequence
from enum import StrEnum

from dreaming.reminders.history import events_of
from dreaming.transcripts.draft import REFUSED
from dreaming.transcripts.model import Role, Transcript
from dreaming.triggers import Event, Trigger, fires
from dreaming.triggers.errors import tasks_of

_SOON = 10
"""A command that works more than this many results after a reminder says nothing about it."""


class Outcome(StrEnum):
    WORKED = "worked"
    """The command worked after it had failed, or the stop was heeded."""
    RETURNED = "returned"
    NEEDLESS = "needless"
    """The command worked as it was."""
    UNKNOWN = "unknown"


class Course:
    """The events of one session."""

    def __init__(self, transcript: Transcript) -> None:
        self._events = list(events_of(transcript))
        self._results = {turn: event for turn, event in self._events if event.kind == "result"}
        refusals = (turn.text for turn in transcript.turns if turn.role is Role.INJECTED)
        self._refused = {text.removesuffix(REFUSED).strip() for text in refusals if text.endswith(REFUSED)}

    def told_at(self, trigger: Trigger) -> int | None:
        """The turn at which the trigger first fired."""
        return next((turn for turn, event in self._events if fires(trigger, event)), None)

    def outcome(self, trigger: Trigger, errors: Sequence[Trigger], advice: str) -> Outcome:
        """`errors` are the memory's error triggers, by which its trouble is known, and `advice` is its text."""
        turn = self.told_at(trigger)
        if trigger.stop:
            return self._after_stop(turn, errors)
        if turn is None:
            return Outcome.UNKNOWN
        own, later = self._results.get(turn), [result for number, result in self._results.items() if number > turn]
        if any(fires(error, result) for error in errors for result in later):
            return Outcome.RETURNED
        if own is None:
            return Outcome.UNKNOWN
        if not _went_wrong(own, errors):
            return Outcome.NEEDLESS
        mended = any(not result.failed and _mends(result.text, own.text, advice) for result in later[:_SOON])
        return Outcome.WORKED if mended else Outcome.UNKNOWN

    def _after_stop(self, turn: int | None, errors: Sequence[Trigger]) -> Outcome:
        """`turn` is the first such call that did run."""
        if turn is None:
            return Outcome.WORKED if self._refused else Outcome.UNKNOWN
        if (result := self._results.get(turn)) and _went_wrong(result, errors):
            return Outcome.RETURNED
        changed = result and self._refused and f"$ {result.text}" not in self._refused
        return Outcome.WORKED if changed else Outcome.NEEDLESS


def _mends(line: str, failed: str, advice: str) -> bool:
    """Whether a line does what failed, or runs another program that the advice names."""
    named = {word.strip("`'\".,;:()").rpartition("/")[2] for word in advice.split()}
    before = tasks_of(failed)
    instead = named - {program for program, _ in before}
    return any(task in before or task[0] in instead for task in tasks_of(line))


def _went_wrong(result: Event, errors: Sequence[Trigger]) -> bool:
    return bool(result.failed) or any(fires(error, result) for error in errors)
