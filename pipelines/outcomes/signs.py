"""The failures and corrections of a session, and whether one repeats what a memory was learned from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import and_, bindparam, select
from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.signals.errors import error_key
from dreaming.pipelines.types import Lesson, Sighting
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Quote
from dreaming.store.tables.memory import EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.vocabulary import Op, Origin

_QUOTED = re.compile(r"[\"`“]([^\"`”]{12,})[\"`”]")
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


def signs_of(db: Session, session: SessionRow, lessons: Sequence[Lesson]) -> list[Sign]:
    return [*_observed(db, session), *_stated(lessons)]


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


def returns_of(ledger: Ledger, memory: MemoryRow, signs: Sequence[Sign]) -> Iterator[Quote]:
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
