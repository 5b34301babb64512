"""Did it help? A memory missed if a session was given it, and its failure or correction came back.

A reminder worked if the command then did, or if its stop was heeded.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import and_, bindparam, func, select, update
from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.signals.errors import error_key
from dreaming.pipelines.types import Lesson, Sighting
from dreaming.reminders.armed import triggered
from dreaming.reminders.outcome import Course, Outcome
from dreaming.scope import Scope
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote, edit_of, question
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.transcripts import codec
from dreaming.transcripts.model import Transcript
from dreaming.triggers import Trigger
from dreaming.triggers.errors import plain
from dreaming.vocabulary import Op, Origin, Policy, State, Status

MISSES = {"correction": 2, "failure": 3}
"""In how many sessions one wording must miss before a person is asked for a better one."""
QUESTIONS = 3
"""The most questions about memories that do not help: in a week, and waiting at once."""
_LATE_SESSIONS = 20
_QUOTED = re.compile(r"[\"`“]([^\"`”]{12,})[\"`”]")
_GIVEN = (
    select(DeliveryRow, MemoryRow)
    .join(MemoryRow)
    .where(DeliveryRow.project == bindparam("project"), DeliveryRow.session_id == bindparam("session"))
)
_SEEN = select(ObservationRow.key, ObservationRow.text, ObservationRow.quote).where(
    ObservationRow.project == bindparam("project"), ObservationRow.sighting.in_([Sighting.FAILURE, Sighting.CORRECTION])
)
_SEEN_HERE = _SEEN.where(ObservationRow.session_id == bindparam("session"))
_EVENT = ObservationRow.quote["event"].as_string()
_COPIED = _SEEN.with_only_columns(_EVENT).where(
    ObservationRow.session_id != bindparam("session"),
    ObservationRow.key.in_(bindparam("keys")),
    _EVENT.in_(bindparam("events")),
)


@dataclass(frozen=True)
class Sign:
    """A failure or a correction in this session."""

    quote: Quote
    text: str
    key: str = ""
    vector: bytes | None = None


def count_outcomes(ledger: Ledger, session: SessionRow, transcript: Transcript, lessons: Sequence[Lesson]) -> None:
    """Call it once the session's lessons are placed and its observations stored, before it is marked as dreamed."""
    rows = ledger.db.execute(_GIVEN, {"project": session.project, "session": session.id}).all()
    signs = [*_observed(ledger.db, session), *_stated(lessons)]
    _count_untold(ledger, session, signs, {memory.id for _, memory in rows})
    course = Course(transcript) if any(delivery.fired_on for delivery, _ in rows) else None
    opening = min((delivery.at for delivery, _ in rows), default=None)
    for delivery, memory in rows:
        turn = _judge_reminder(ledger, delivery, memory, course) if course and delivery.fired_on else None
        if delivery.missed or memory.status != Status.ACTIVE:
            continue
        returns = _returns(ledger, memory, signs)
        if delivery.fired_on and delivery.searched:
            since = [quote for quote in returns if _follows(quote, turn)]
        else:
            since = [quote for quote in returns if _after(delivery, quote, transcript, delivery.at == opening)]
        if since or delivery.outcome == Outcome.RETURNED:
            _missed(ledger, delivery, memory, tuple(since[:1]))


def judge_late_reminders(ledger: Ledger) -> None:
    """Those that a hook reported only after their session had been dreamed."""
    waiting = select(DeliveryRow.session_id).filter_by(project=ledger.project.name, outcome=None)
    waiting = waiting.where(DeliveryRow.fired_on.is_not(None), DeliveryRow.at > ledger.now - timedelta(days=30))
    dreamed = select(SessionRow).filter_by(project=ledger.project.name, dreamed_turns=SessionRow.turn_count)
    late = dreamed.where(SessionRow.id.in_(waiting), SessionRow.transcript.is_not(None)).limit(_LATE_SESSIONS)
    for session in ledger.db.scalars(late).all():
        course = Course(codec.decode(session.transcript or b""))
        for delivery, memory in ledger.db.execute(_GIVEN, {"project": session.project, "session": session.id}).all():
            if delivery.fired_on and delivery.outcome is None:
                _judge_reminder(ledger, delivery, memory, course)
                if delivery.outcome == Outcome.RETURNED and not delivery.missed:
                    _missed(ledger, delivery, memory, ())


def _judge_reminder(ledger: Ledger, delivery: DeliveryRow, memory: MemoryRow, course: Course) -> int | None:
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


def _missed(ledger: Ledger, delivery: DeliveryRow, memory: MemoryRow, quotes: tuple[Quote, ...]) -> None:
    """One miss may be chance. A person is asked when this wording keeps missing, and does so more than it helps."""
    delivery.missed = True
    count(ledger.db, memory, missed=1)
    if memory.project != delivery.project or memory.version != delivery.version or memory.trial:
        return
    worded = select(DeliveryRow).filter_by(memory_id=memory.id, version=memory.version)
    rows = ledger.db.scalars(worded.where(DeliveryRow.missed | (DeliveryRow.outcome == Outcome.WORKED))).all()
    misses = sum(row.missed for row in rows)
    what = "correction" if quotes and quotes[0].origin is Origin.HUMAN else "failure"
    if misses >= MISSES[what] and 2 * misses > len(rows) and may_ask(ledger):
        reason = f"{misses} sessions were given this memory, and the same {what} came back."
        ask_to_reword(ledger, memory, reason, "missed", quotes)


def may_ask(ledger: Ledger) -> bool:
    """Whether there is room for another question about a memory that does not help."""
    recent = (ChangeRow.state == State.PENDING) | (ChangeRow.created_at > ledger.now - timedelta(days=7))
    ours = select(func.count(ChangeRow.id)).filter_by(project=ledger.project.name, op=Op.EDIT)
    asked = ours.where(ChangeRow.signal.in_(("missed", "trigger")), ChangeRow.hold != "", recent)
    return ledger.db.scalars(asked).one() < QUESTIONS


def _follows(quote: Quote, turn: int | None) -> bool:
    """Whether a person repeated themselves after a reminder. A failure that came back is in the reminder's outcome."""
    return quote.origin is Origin.HUMAN and turn is not None and quote.turn is not None and quote.turn > turn


def _after(delivery: DeliveryRow, quote: Quote, transcript: Transcript, first: bool) -> bool:
    """A memory that was looked up because of the failure did not miss it.

    The brief comes before the work. Where turns have no time, so does the session's first recall.
    """
    at = transcript.turns[quote.turn].at if quote.turn is not None else None
    return not delivery.searched or (first if at is None else at > delivery.at)


def _count_untold(ledger: Ledger, session: SessionRow, signs: Sequence[Sign], given: set[str]) -> None:
    """Count the memories whose failure this session met without being told. A session counts once."""
    if session.dreamed_at and not session.dreamed_turns:
        return
    met = [*_failures_known(ledger.db, session, signs), *_failures_relearned(ledger)]
    earlier = {memory_id for memory_id, quote in met if (quote.turn or 0) < session.dreamed_turns}
    scope = Scope(session.project, session.user, session.agent)
    for memory_id in {memory_id for memory_id, _ in met} - earlier - given:
        memory = ledger.memory(memory_id)
        quotes = revisions.quotes_of(ledger.db, [memory_id])
        counted = any(one.session_id == session.id and (one.turn or 0) < session.dreamed_turns for one in quotes)
        older = any(one.session_id != session.id and one.at <= session.ended_at for one in quotes)
        if memory.status == Status.ACTIVE and scope.sees(memory.user, memory.agent) and older and not counted:
            count(ledger.db, memory, untold=1)


def _failures_known(db: Session, session: SessionRow, signs: Sequence[Sign]) -> Iterator[tuple[str, Quote]]:
    """Each failure with the memories that have a trigger on its error."""
    if failures := [sign.quote for sign in signs if sign.quote.origin is Origin.TOOL]:
        for memory in triggered(db, Scope(session.project, session.user, session.agent), (session.project,)):
            errors = [plain(one.text) for one in memory.triggers if one.on == "error"]
            yield from ((memory.id, quote) for quote in failures if any(one in plain(quote.quote) for one in errors))


def _failures_relearned(ledger: Ledger) -> Iterator[tuple[str, Quote]]:
    for change in ledger.changes.values():
        quotes = map(Quote.model_validate, change.quotes if change.op == Op.REINFORCE else ())
        yield from ((change.memory_id, quote) for quote in quotes if quote.origin is Origin.TOOL)


def _errors_of(triggers: Sequence[Mapping[str, Any]]) -> list[Trigger]:
    return [Trigger("error", one["text"]) for one in triggers if one["on"] == "error"]


def _observed(db: Session, session: SessionRow) -> list[Sign]:
    """Not those that a fork or a resumed session only copied."""
    named = {"project": session.project, "session": session.id}
    if not (ours := db.execute(_SEEN_HERE, named).all()):
        return []
    alike = {"keys": [one.key for one in ours], "events": [one.quote["event"] for one in ours]}
    copied = set(db.connection().scalars(_COPIED, named | alike))
    return [
        Sign(Quote.model_validate(one.quote), one.text, one.key) for one in ours if one.quote["event"] not in copied
    ]


def _stated(lessons: Sequence[Lesson]) -> list[Sign]:
    return [Sign(one.quotes[0], one.text, vector=one.vector) for one in lessons if one.origin is Origin.HUMAN]


def _returns(ledger: Ledger, memory: MemoryRow, signs: Sequence[Sign]) -> Iterator[Quote]:
    for change in ledger.changes.values():
        if change.op == Op.REINFORCE and change.memory_id == memory.id:
            yield from map(Quote.model_validate, change.quotes)
    if not signs:
        return
    keys = failure_keys(ledger.db, memory)
    known = {one.event for one in revisions.quotes_of(ledger.db, [memory.id])}
    for sign in signs:
        if sign.quote.event not in known and repeats(memory, keys, sign):
            yield sign.quote


def failure_keys(db: Session, memory: MemoryRow) -> set[str]:
    """Of the failures that the memory was learned from."""
    row = ObservationRow
    in_session = and_(EvidenceRow.project == row.project, EvidenceRow.session_id == row.session_id)
    near = select(row.key, row.quote, EvidenceRow.turn).join(EvidenceRow, in_session)
    found = db.execute(near.where(EvidenceRow.memory_id == memory.id, EvidenceRow.live))
    observed = {key for key, quote, turn in found if quote["turn"] == turn}
    evidence = revisions.quotes_of(db, [memory.id])
    return observed | {error_key(one.quote) for one in evidence if one.origin is Origin.TOOL}


def repeats(memory: MemoryRow, keys: set[str], sign: Sign) -> bool:
    if sign.quote.origin is Origin.TOOL:
        line = sign.quote.quote.casefold()
        named = any(" " in words and words.casefold() in line for words in _QUOTED.findall(memory.text))
        return named or sign.key in keys
    cosine = float(unpack(memory.vector) @ unpack(sign.vector)) if memory.vector and sign.vector else None
    return same_lesson(memory.text, sign.text, cosine)


_HOLD = "It may need clearer words. Approve it with new text, or reject this to leave it as it is."


def count(db: Session, memory: MemoryRow, **steps: int) -> None:
    """Added up by the database, because recall counts without the project's lock."""
    totals = {name: getattr(MemoryRow, name) + step for name, step in steps.items()}
    db.execute(update(MemoryRow).filter_by(id=memory.id).values(totals))
    db.refresh(memory)


def ask_to_reword(ledger: Ledger, memory: MemoryRow, reason: str, signal: str, quotes: tuple[Quote, ...]) -> None:
    """Once for each wording."""
    if not ledger.asked(key := question("reword", memory)):
        ledger.submit(Operation(Op.EDIT, (Edit(memory),), reason, signal, _HOLD, (memory.id,), quotes, key))
