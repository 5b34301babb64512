"""What came of one reminder, and confirming the trial lesson that helped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dreaming.pipelines.outcomes.tally import count
from dreaming.reminders.outcome import Course, Outcome
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import edit_of, question
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.triggers import Trigger
from dreaming.vocabulary import Op, Policy, Status


def judge_reminder(ledger: Ledger, delivery: DeliveryRow, memory: MemoryRow, course: Course) -> int | None:
    """Returns the turn at which it was told. A session that has grown is judged afresh."""
    trigger = Trigger(str(delivery.fired_on), str(delivery.fired_text), delivery.stopped)
    before, delivery.outcome = delivery.outcome, course.outcome(trigger, _errors_of(memory.triggers), memory.text)
    if step := (delivery.outcome == Outcome.WORKED) - (before == Outcome.WORKED):
        count(ledger.db, memory, worked=step)
    if memory.trial and has_helped(delivery) and (memory.project, memory.status) == (delivery.project, Status.ACTIVE):
        _confirm(ledger, memory, delivery.session_id)
    return course.told_at(trigger)


def has_helped(delivery: DeliveryRow) -> bool:
    """The agent's own verdict counts, unless its session shows otherwise."""
    if delivery.verdict:
        return delivery.verdict == "helped" and delivery.outcome != Outcome.RETURNED
    return delivery.outcome == Outcome.WORKED


def _confirm(ledger: Ledger, memory: MemoryRow, session_id: str) -> None:
    """The session that taught a lesson cannot confirm it."""
    taught = {quote.session_id for quote in revisions.quotes_of(ledger.db, [memory.id])}
    key = question("confirmed", memory)
    if session_id not in taught and ledger.project.policy != Policy.REVIEW and not ledger.asked(key):
        reason = "It was on trial, and it helped the session that was reminded of it."
        ledger.submit(replace(edit_of(Op.REINFORCE, memory, reason, "trigger", trial=False), key=key))


def _errors_of(triggers: Sequence[Mapping[str, Any]]) -> list[Trigger]:
    return [Trigger("error", one["text"]) for one in triggers if one["on"] == "error"]
