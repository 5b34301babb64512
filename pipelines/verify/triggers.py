"""Testing triggers on the stored sessions before they go live. The result stays with each, for the reviewer."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from dreaming.pipelines.policy import Basis
from dreaming.pipelines.types import Lesson
from dreaming.records import Tried, Trigger
from dreaming.reminders.history import try_triggers
from dreaming.scope import Scope
from dreaming.vocabulary import Kind, Origin

ENOUGH_SESSIONS = 5
"""With fewer, the session that taught a lesson is itself too large a share of them."""
COMMON = 0.4
"""A trigger that fires in more than this share of the sessions says nothing about the moment."""
_SHORTEST_ERROR = 6


def with_tested_triggers(db: Session, lessons: Sequence[Lesson]) -> list[Lesson]:
    """A person's rule whose every trigger would fire all the time is for the brief."""
    tested = []
    for lesson in lessons:
        learned = not lesson.explicit and lesson.basis is not Basis.AGENT  # A person reviews an agent's.
        triggers = test(db, lesson.scope, lesson.triggers, learned=learned, stops=lesson.origin is Origin.TOOL)
        everywhere = bool(triggers) and all(trigger.off for trigger in triggers)
        untold = (everywhere or (bool(lesson.triggers) and not triggers)) and lesson.basis is Basis.STATED
        always = lesson.always or (untold and lesson.kind is not Kind.PITFALL)
        tested.append(replace(lesson, triggers=triggers, always=always))
    return tested


def test(db: Session, scope: Scope, triggers: Sequence[Trigger], *, learned: bool, stops: bool) -> tuple[Trigger, ...]:
    """What a person gave is only measured. With `stops`, a command that has mostly failed is armed as one."""
    results = try_triggers(db, scope.project, triggers, user=scope.user, agent=scope.agent)
    tested: dict[tuple[str, str], Trigger] = {}
    for trigger, tried in zip(triggers, results, strict=True):
        values: dict[str, object] = {"tried": tried}
        if learned and trigger.on == "error" and (not tried.fired or len(trigger.text) < _SHORTEST_ERROR):
            continue  # No session printed it.
        if learned:
            stop = trigger.stop or (stops and trigger.on == "command" and mostly_failed(tried))
            values |= {"stop": stop, "off": trigger.off or (not stop and _is_common(trigger, tried))}
        tested.setdefault((trigger.on, trigger.text), trigger.model_copy(update=values))
    return tuple(tested.values())


def mostly_failed(tried: Tried) -> bool:
    """Only a session's first such command counts: it is the one that a stop refuses, and later ones know better."""
    return tried.failed_first * 2 > tried.fired_sessions


def _is_common(trigger: Trigger, tried: Tried) -> bool:
    """An error that is in many sessions may be a pitfall that keeps coming back, unless it is in most."""
    share = 2 * COMMON if trigger.on == "error" else COMMON
    return tried.sessions >= ENOUGH_SESSIONS and tried.fired_sessions > share * tried.sessions
