"""Did it help? A memory missed if a session was given it, and its failure or correction came back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import and_, bindparam, select, update
from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.signals.errors import error_key
from dreaming.pipelines.types import Lesson, Sighting
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote, question
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Op, Origin, Status

_REASON = "A session was given this memory, and the same {} came back."
_QUOTED = re.compile(r"[\"`“]([^\"`”]{12,})[\"`”]")
_GIVEN = (
    select(DeliveryRow, MemoryRow)
    .join(MemoryRow)
    .where(DeliveryRow.project == bindparam("project"), DeliveryRow.session_id == bindparam("session"))
)


@dataclass(frozen=True)
class Sign:
    """A failure or a correction in this session."""

    quote: Quote
    text: str
    key: str = ""
    vector: bytes | None = None


def count_misses(ledger: Ledger, session: SessionRow, transcript: Transcript, lessons: Sequence[Lesson]) -> None:
    """Call it once the session's lessons are placed and its observations stored."""
    rows = ledger.db.execute(_GIVEN, {"project": session.project, "session": session.id}).all()
    if not rows:
        return
    signs = [*_observed(ledger.db, session), *_stated(lessons)]
    opening = min(delivery.at for delivery, _ in rows)
    for delivery, memory in rows:
        if delivery.missed or memory.status != Status.ACTIVE:
            continue
        returns = _returns(ledger, memory, signs)
        if quote := next((one for one in returns if _after(delivery, one, transcript, delivery.at == opening)), None):
            delivery.missed = True
            count(ledger.db, memory, missed=1)
            if memory.project == session.project and memory.version == delivery.version:
                what = "correction" if quote.origin is Origin.HUMAN else "failure"
                ask_to_reword(ledger, memory, _REASON.format(what), "missed", (quote,))


def _after(delivery: DeliveryRow, quote: Quote, transcript: Transcript, first: bool) -> bool:
    """A memory that was looked up because of the failure did not miss it.

    The brief comes before the work. Where turns have no time, so does the session's first recall.
    """
    at = transcript.turns[quote.turn].at if quote.turn is not None else None
    return not delivery.searched or (first if at is None else at > delivery.at)


def _observed(db: Session, session: SessionRow) -> list[Sign]:
    """Not those that a fork or a resumed session only copied."""
    row = ObservationRow
    seen = select(row).where(row.project == session.project, row.sighting.in_([Sighting.FAILURE, Sighting.CORRECTION]))
    ours = db.scalars(seen.where(row.session_id == session.id)).all()
    alike = seen.where(row.session_id != session.id, row.key.in_({one.key for one in ours}))
    copied = {one.quote["event"] for one in db.scalars(alike)}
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
