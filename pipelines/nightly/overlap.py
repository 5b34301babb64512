"""Memories that say one matter in several ways: the night's sentence for it takes in those that a machine wrote."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.pipelines.compare import same_cure, same_lesson
from dreaming.pipelines.reconcile.apply import Applier, heir_of, lesson_in, replacement
from dreaming.pipelines.reconcile.decide import merged_triggers
from dreaming.pipelines.reconcile.shortlist import is_persons, past_of
from dreaming.pipelines.types import Lesson
from dreaming.scope import Scope
from dreaming.store import revisions
from dreaming.store.operations import Operation, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.triggers.errors import plain
from dreaming.vocabulary import Kind, Op, Origin, Status


def overlapping(db: Session, kept: MemoryRow, others: Sequence[MemoryRow]) -> list[MemoryRow]:
    """Of the memories that the model put with `kept`, those for which code finds the same error or the same words."""
    return [one for one in others if _is_free(db, one) and _limits(one) == _limits(kept) and _is_alike(db, kept, one)]


def take_in(applier: Applier, lesson: Lesson) -> None:
    """Once the lesson is placed. Their evidence and triggers go to its memory, and their words stay in the history."""
    ledger = applier.ledger
    for name in () if applier.trust.always() else lesson.covers:
        winner, loser = heir_of(ledger, ledger.memory(lesson.repeats)), ledger.memory(name)
        if winner is None or winner is loser or not _is_free(ledger.db, loser):
            continue
        reached = Scope(loser.project, loser.user, loser.agent).sees(winner.user, winner.agent)
        if reached and not ledger.asked(key := question("pair", winner, loser)):
            wins, loses = replacement(Op.MERGE, winner, loser)
            settled = past_of(ledger.db, winner).settled
            triggers = winner.triggers if settled else merged_triggers(winner, lesson_in(ledger, loser))
            edits = (replace(wins, values=wins.values | {"triggers": triggers}), loses)
            reason = "The two were learned from the same matter, and one sentence covers it."
            ledger.submit(Operation(Op.MERGE, edits, reason, lesson.signal, targets=(loser.id, winner.id), key=key))


def _is_free(db: Session, memory: MemoryRow) -> bool:
    plain_kind = memory.kind not in (Kind.PROCEDURE, Kind.PREFERENCE)
    return memory.status == Status.ACTIVE and plain_kind and not is_persons(memory, past_of(db, memory))


def _limits(memory: MemoryRow) -> tuple[object, ...]:
    return memory.until, memory.branch, memory.folder


def _is_alike(db: Session, one: MemoryRow, other: MemoryRow) -> bool:
    if _meets_error(db, one, other) or _meets_error(db, other, one):
        return same_cure(one.text, other.text)
    cosine = float(unpack(one.vector) @ unpack(other.vector)) if one.vector and other.vector else None
    return same_lesson(one.text, other.text, cosine)


def _meets_error(db: Session, memory: MemoryRow, other: MemoryRow) -> bool:
    """Whether a memory's trigger would have fired on a failure that the other was learned from."""
    failures = [plain(one.quote) for one in revisions.quotes_of(db, [other.id]) if one.origin is Origin.TOOL]
    return any(plain(one["text"]) in failure for one in memory.triggers if one["on"] == "error" for failure in failures)
