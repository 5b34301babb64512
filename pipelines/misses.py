"""Did it help? An entry missed if a session was given it, and its failure or correction came back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import and_, bindparam, select
from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.pipelines.claims import Claim
from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.feedback import ask_to_reword, count
from dreaming.pipelines.lessons import Sighting
from dreaming.pipelines.signals.errors import error_key
from dreaming.store import entries
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Quote
from dreaming.store.tables.loop import ServingRow
from dreaming.store.tables.memory import EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Op, Origin, Status

_REASON = "A session was given this entry, and the same {} came back."
_QUOTED = re.compile(r"[\"`“]([^\"`”]{12,})[\"`”]")
_GIVEN = (
    select(ServingRow, MemoryRow)
    .join(MemoryRow)
    .where(ServingRow.project == bindparam("project"), ServingRow.session_id == bindparam("session"))
)


@dataclass(frozen=True)
class Sign:
    """A failure or a correction in this session."""

    quote: Quote
    text: str
    key: str = ""
    vector: bytes | None = None


def count_misses(ledger: Ledger, session: SessionRow, transcript: Transcript, claims: Sequence[Claim]) -> None:
    """Call it once the session's claims are placed and its observations stored."""
    rows = ledger.db.execute(_GIVEN, {"project": session.project, "session": session.id}).all()
    if not rows:
        return
    signs = [*_observed(ledger.db, session), *_stated(claims)]
    opening = min(serving.at for serving, _ in rows)
    for serving, entry in rows:
        if serving.missed or entry.status != Status.ACTIVE:
            continue
        returns = _returns(ledger, entry, signs)
        if quote := next((one for one in returns if _after(serving, one, transcript, serving.at == opening)), None):
            serving.missed = True
            count(ledger.db, entry, missed=1)
            if entry.project == session.project and entry.version == serving.version:
                what = "correction" if quote.origin is Origin.HUMAN else "failure"
                ask_to_reword(ledger, entry, _REASON.format(what), "missed", (quote,))


def _after(serving: ServingRow, quote: Quote, transcript: Transcript, first: bool) -> bool:
    """An entry that was looked up because of the failure did not miss it.

    The brief comes before the work. Where turns have no time, so does the session's first recall.
    """
    at = transcript.turns[quote.turn].at if quote.turn is not None else None
    return not serving.searched or (first if at is None else at > serving.at)


def _observed(db: Session, session: SessionRow) -> list[Sign]:
    """Not those that a fork or a resumed session only copied."""
    row = ObservationRow
    seen = select(row).where(row.project == session.project, row.sighting != Sighting.STEPS)
    ours = db.scalars(seen.where(row.session_id == session.id)).all()
    alike = seen.where(row.session_id != session.id, row.key.in_({one.key for one in ours}))
    copied = {one.quote["event"] for one in db.scalars(alike)}
    return [
        Sign(Quote.model_validate(one.quote), one.text, one.key) for one in ours if one.quote["event"] not in copied
    ]


def _stated(claims: Sequence[Claim]) -> list[Sign]:
    return [Sign(one.quotes[0], one.text, vector=one.vector) for one in claims if one.origin is Origin.HUMAN]


def _returns(ledger: Ledger, entry: MemoryRow, signs: Sequence[Sign]) -> Iterator[Quote]:
    for change in ledger.changes.values():
        if change.op == Op.REINFORCE and change.memory_id == entry.id:
            yield from map(Quote.model_validate, change.quotes)
    if not signs:
        return
    keys = failure_keys(ledger.db, entry)
    known = {one.event for one in entries.quotes_of(ledger.db, [entry.id])}
    for sign in signs:
        if sign.quote.event not in known and repeats(entry, keys, sign):
            yield sign.quote


def failure_keys(db: Session, entry: MemoryRow) -> set[str]:
    """Of the failures that the entry was learned from."""
    row = ObservationRow
    in_session = and_(EvidenceRow.project == row.project, EvidenceRow.session_id == row.session_id)
    near = select(row.key, row.quote, EvidenceRow.turn).join(EvidenceRow, in_session)
    found = db.execute(near.where(EvidenceRow.memory_id == entry.id, EvidenceRow.live))
    observed = {key for key, quote, turn in found if quote["turn"] == turn}
    evidence = entries.quotes_of(db, [entry.id])
    return observed | {error_key(one.quote) for one in evidence if one.origin is Origin.TOOL}


def repeats(entry: MemoryRow, keys: set[str], sign: Sign) -> bool:
    if sign.quote.origin is Origin.TOOL:
        line = sign.quote.quote.casefold()
        named = any(" " in words and words.casefold() in line for words in _QUOTED.findall(entry.text))
        return named or sign.key in keys
    cosine = float(unpack(entry.vector) @ unpack(sign.vector)) if entry.vector and sign.vector else None
    return same_lesson(entry.text, sign.text, cosine)
