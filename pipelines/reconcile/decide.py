"""Deciding what a lesson does to memory. It reads and writes nothing: `apply` carries the decision out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from dreaming.pipelines.policy import Basis, Hold, Standing, Trust, is_recurring, overrules, standing_of, tier_of
from dreaming.pipelines.reconcile.shortlist import Neighbour
from dreaming.pipelines.signals.risk import loosens, only_restricts
from dreaming.pipelines.types import Lesson
from dreaming.records import Trigger
from dreaming.store.operations import Quote
from dreaming.store.revisions import beyond
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Origin, Relation, Status, Tier

MOST_TRIGGERS = 10
_REFUSED = {Status.REJECTED.value: "rejected", Status.RETRACTED.value: "removed"}


@dataclass(frozen=True)
class Drop:
    reason: str
    memory_id: str = ""


@dataclass(frozen=True)
class Reinforce:
    """More evidence for an active memory, or for a draft that waits."""

    known: Neighbour
    quotes: tuple[Quote, ...]
    values: dict[str, Any]


@dataclass(frozen=True)
class Add:
    lesson: Lesson
    hold: str
    trial: bool
    replaces: Neighbour | None = None
    outdated_by: MemoryRow | None = None
    """A later memory that contradicts it, so that it is kept only as history."""
    takes_over: Neighbour | None = None
    """A draft that was waiting for better evidence."""
    alike: list[Neighbour] = field(default_factory=list)
    disputes: list[Neighbour] = field(default_factory=list)
    """Those that stay active beside it, and about which a person is asked."""


Decision = Drop | Reinforce | Add


def decide(lesson: Lesson, near: Sequence[Neighbour], trust: Trust, now: datetime) -> Decision:
    """`near` is closest first."""
    if standing_of(lesson) is Standing.DROPPED:
        return Drop(f"{lesson.basis.sentence}{_why_no_trial(lesson)}")
    if lesson.signal == "file":  # A line for some paths neither repeats nor contradicts one for others.
        near = [one for one in near if one.memory.folder == lesson.folder]
    if known := _repeated(near, Status.ACTIVE):
        return _reinforce(lesson, known, trust)
    if not lesson.explicit:
        if refusal := next(filter(None, (_kept_out(lesson, one) for one in near)), None):
            return refusal
        if any(one.memory.status in _REFUSED and not one.finding.certain for one in near):
            lesson = replace(lesson, hold=lesson.hold or Hold.LIKE_REFUSED)
    waiting = _repeated(near, Status.PROPOSED)
    if waiting and (proposal := waiting.past.proposal):
        if not proposal.weak or lesson.hold or standing_of(lesson) is not Standing.ACTIVE:
            return _support(lesson, waiting, proposal.id)
        gathered = [quote for quote in waiting.past.quotes if quote.origin == lesson.origin]
        lesson = replace(lesson, quotes=(*lesson.quotes, *gathered))
    decision = _add(lesson, [one for one in near if one.memory.status == Status.ACTIVE], trust, now)
    return replace(decision, takes_over=waiting) if isinstance(decision, Add) else decision


def _why_no_trial(lesson: Lesson) -> str:
    on_trial = lesson.basis in (Basis.FINDING, Basis.UNFIXED)
    return " With no trigger, or with advice that could do harm, it has no trial." if on_trial else ""


def _repeated(near: Sequence[Neighbour], status: Status) -> Neighbour | None:
    found = [one for one in near if one.memory.status == status and one.finding.settles(Relation.DUPLICATE)]
    return min(found, key=lambda one: one.finding.by_model, default=None)


def _kept_out(lesson: Lesson, one: Neighbour) -> Drop | None:
    """A person's no holds against rewording. What was undone, archived or replaced needs a later word."""
    memory = one.memory
    if not one.finding.settles(Relation.DUPLICATE):
        return None
    earlier = lesson.at <= memory.changed_at or lesson.basis is Basis.RECURRED
    if memory.status in _REFUSED:
        return Drop(f"A person {_REFUSED[memory.status]} it as {memory.id}.", memory.id)
    if memory.status == Status.VOID and one.past.undone and earlier:
        return Drop(f"A person undid it as {memory.id}.", memory.id)
    if memory.status == Status.ARCHIVED and lesson.at <= memory.changed_at:
        return Drop(f"It was archived as {memory.id} after this was said.", memory.id)
    if one.past.replaced_at and lesson.at < one.past.replaced_at:
        return Drop(f"It is {memory.id}, which {memory.successor} replaced after this was said.", memory.id)
    return None


def _support(lesson: Lesson, draft: Neighbour, proposal_id: str) -> Decision:
    quotes = tuple(beyond(draft.past.quotes, lesson.quotes))
    if not quotes and not lesson.explicit:
        return Drop(f"It waits already as {proposal_id}.", draft.memory.id)
    return Reinforce(draft, quotes, {"event_at": max(draft.memory.event_at, lesson.at).isoformat()})


def _reinforce(lesson: Lesson, known: Neighbour, trust: Trust) -> Decision:
    memory, past = known.memory, known.past
    confirms = memory.trial and lesson.basis is Basis.FINDING and not past.told
    if lesson.basis.is_foreign or (
        lesson.origin is Origin.ASSISTANT and lesson.basis is not Basis.RECURRED and not confirms
    ):
        return Drop(f"Already known as {memory.id}, and hearing it back is no new evidence.", memory.id)
    if past.narrowed and not lesson.scope.sees(memory.user, memory.agent):
        return Drop(f"Already known as {memory.id}, which a person narrowed.", memory.id)
    quotes = tuple(beyond(past.quotes, lesson.quotes))
    values = {} if lesson.hold else _grown(lesson, known, {one.session_id for one in (*past.quotes, *quotes)}, trust)
    values = {name: value for name, value in values.items() if getattr(memory, name) != value}
    if not quotes and not lesson.explicit and not (values and lesson.repeats):
        return Drop(f"Already known as {memory.id}, from this very turn or a copy of it.", memory.id)
    if "until" in values:
        values["until"] = lesson.until and lesson.until.isoformat()
    return Reinforce(known, quotes, values | {"event_at": max(memory.event_at, lesson.at).isoformat()})


def _grown(lesson: Lesson, known: Neighbour, sessions: set[str], trust: Trust) -> dict[str, Any]:
    """What a memory gains by being said or seen again. What a person settled changes only by a person's word."""
    memory, stated = known.memory, lesson.basis is Basis.STATED
    values: dict[str, Any] = {"pinned": memory.pinned or lesson.pinned}
    values["trial"] = memory.trial and len(sessions) < 2 and standing_of(lesson) is Standing.TRIAL
    if stated:
        values |= {"origin": Origin.HUMAN, "handwritten": memory.handwritten or lesson.handwritten}
    if stated and lesson.at >= memory.event_at and not lesson.handwritten:
        values["until"] = lesson.until
    if lesson.explicit or not known.past.settled:
        values["triggers"] = merged_triggers(memory, lesson)
    whole = replace(lesson, basis=lesson.basis if values["trial"] else Basis.RECURRED)
    if not lesson.explicit:
        whole = replace(whole, triggers=tuple(map(Trigger.model_validate, values.get("triggers", memory.triggers))))
    if tier_of(whole, len(sessions)) is Tier.HOT and (lesson.pinned or not memory.handwritten):
        values["tier"] = Tier.HOT
        values["recurring"] = is_recurring(whole, len(sessions)) and (memory.recurring or memory.tier != Tier.HOT)
    if not (known.past.settled or trust.always() or values["trial"] or memory.kind == Kind.PREFERENCE):
        values["user"] = memory.user if memory.user == lesson.scope.user else None
        values["agent"] = memory.agent if memory.agent == lesson.scope.agent else None
    return values


def merged_triggers(memory: MemoryRow, lesson: Lesson) -> list[dict[str, Any]]:
    """A memory's triggers and a lesson's. One that is off stays off, unless a person gives it again."""
    held = {(one["on"], one["text"].lower()): Trigger.model_validate(one) for one in memory.triggers}
    for trigger in lesson.triggers:
        key = (trigger.on, trigger.text.lower())
        if lesson.explicit or (key not in held and len(held) < MOST_TRIGGERS and not trigger.off):
            held[key] = trigger
    return [trigger.model_dump() for trigger in held.values()]


def _add(lesson: Lesson, active: list[Neighbour], trust: Trust, now: datetime) -> Decision:
    """A new memory, which replaces the one that it clearly refines or contradicts."""
    on_trial, hold = standing_of(lesson) is Standing.TRIAL, trust.adding(lesson)
    active = [one for one in active if lesson.repeats or lesson.scope.sees(one.memory.user, one.memory.agent)]
    rivals = [one for one in active if lesson.repeats or _holds_alike(lesson, one.memory)]
    rivals.sort(key=lambda one: (not one.finding.certain, one.finding.relation is not Relation.CONFLICT))
    opposed = [one for one in active if one.finding.relation is Relation.CONFLICT]
    firm = [one for one in rivals if one.finding.certain and not one.memory.trial]
    if on_trial and (blocking := [*firm, *(one for one in opposed if one.finding.by_model and not one.memory.trial)]):
        return Drop(f"It is unconfirmed, and would change {blocking[0].memory.id}.", blocking[0].memory.id)
    if on_trial and hold and not trust.always():
        return Drop(f"It is unconfirmed. {hold}")
    added = Add(lesson, hold, on_trial and not hold, alike=active)
    disputes = [one for one in rivals if one in opposed and not on_trial]
    if rivals and rivals[0].finding.certain:
        return _replace(
            replace(added, disputes=[one for one in disputes[1:] if one.finding.certain]), rivals[0], trust, now
        )
    if disputes and (hold := hold or _guard(lesson, disputes[0])):
        # It waits anyway, so a person is asked once, about both.
        stated = lesson.origin is Origin.HUMAN and not _is_outdated(lesson, disputes[0].memory, now)
        return replace(added, hold=hold, replaces=disputes[0] if stated else None)
    if lesson.basis is Basis.RETRACTION:
        return Drop("It takes back no rule that memory holds.")
    return replace(added, disputes=disputes[:1])


def _guard(lesson: Lesson, rival: Neighbour) -> str:
    """For a lesson that would stand beside its rival. Only the model's word says that it is against that one."""
    harmless = rival.finding.by_model and only_restricts(lesson.text)
    return Hold.LOOSENS if loosens(rival.memory.text, lesson.text) and not harmless else ""


def _holds_alike(lesson: Lesson, memory: MemoryRow) -> bool:
    """Whether both are for the same people, place and time. Otherwise one is the other's exception."""
    whom = (memory.user, memory.agent) == (lesson.scope.user, lesson.scope.agent)
    passing = lesson.until is not None and memory.until is None
    return whom and (memory.branch, memory.folder) == (lesson.branch, lesson.folder) and not passing


def _replace(added: Add, rival: Neighbour, trust: Trust, now: datetime) -> Add:
    lesson, old = added.lesson, rival.memory
    conflict = rival.finding.relation is Relation.CONFLICT
    if conflict and _is_outdated(lesson, old, now):
        return replace(added, hold="", outdated_by=old, disputes=[])
    hold = added.hold or trust.replacing(old, lesson.text, lesson.origin)
    if conflict and not hold and not old.trial:
        speakers = {quote.user for quote in rival.past.quotes if quote.origin is Origin.HUMAN}
        if lesson.basis is not Basis.STATED:
            hold = Hold.UNSTATED
        elif not old.user and overrules({quote.user for quote in lesson.quotes}, speakers):
            hold = Hold.OVERRULES
    if not conflict and not lesson.explicit and rival.past.settled and lesson.basis is not Basis.STATED:
        hold = hold or Hold.PERSONS_WORDS
    return replace(added, hold=hold, replaces=rival)


def _is_outdated(lesson: Lesson, old: MemoryRow, now: datetime) -> bool:
    """Whether time alone settles a conflict for the old memory.

    It does not against a person's word, unless the old one is a person's too. Nor does it for a pinned or
    hand-written memory, whose date is only when we were told of it, or for a date that has not come yet.
    """
    outranked = lesson.origin is Origin.HUMAN and (old.origin != Origin.HUMAN or old.pinned or old.handwritten)
    return lesson.at < old.event_at <= now and not (outranked or lesson.explicit or old.trial)
