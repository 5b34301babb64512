"""A claim: something that asks to be remembered, from a session, a person, an agent or a file."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from dreaming.llm.embed import Embedder, pack
from dreaming.pipelines.types import Lesson
from dreaming.scope import Scope
from dreaming.store.operations import Quote
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role, Transcript, time_of
from dreaming.vocabulary import Kind, Origin

LONG_PROMPT = 200
"""Nobody types this many characters the same way twice, so a second sighting was re-sent."""


@dataclass(frozen=True)
class Claim:
    text: str
    kind: Kind
    origin: Origin
    signal: str
    at: datetime
    scope: Scope
    quotes: tuple[Quote, ...]
    reason: str = ""
    hold: str = ""
    """Why its evidence is not enough without a person's approval."""
    explicit: bool = False
    """A person asks for exactly this, now: it is the newest word, and can bring back what was rejected."""
    pinned: bool = False
    handwritten: bool = False
    cold: bool = False
    """A note of one day, which only a search should find."""
    vector: bytes | None = None


def claim_of(lesson: Lesson, transcript: Transcript, session: SessionRow) -> Claim:
    quote = cite(transcript, session, lesson.turn, lesson.quote, lesson.origin)
    personal = lesson.personal and lesson.origin is Origin.HUMAN
    return Claim(
        text=lesson.text,
        kind=Kind.PREFERENCE if personal else lesson.kind,
        origin=lesson.origin,
        signal=lesson.signal,
        at=quote.at,
        scope=Scope(session.project, session.user if personal else None),
        quotes=(quote,),
        reason=lesson.reason,
        hold=lesson.hold,
    )


def cite(transcript: Transcript, session: SessionRow, number: int, words: str, origin: Origin) -> Quote:
    turn = transcript.turns[number]
    if turn.role is Role.HUMAN and len(turn.text) >= LONG_PROMPT:
        event = " ".join(turn.text.casefold().split())[:LONG_PROMPT] + words
    elif turn.at:
        # A copy keeps the time, the words and what led up to them. Clocks alone can be too coarse.
        spoken = (one for one in transcript.turns[number::-1] if one.role is not Role.INJECTED)
        event = " ".join([turn.at.isoformat(), str(session.user), *(one.full_text[:2000] for one in islice(spoken, 3))])
    else:
        event = f"{session.id} {number}"
    at = time_of(transcript.turns, number) or session.ended_at
    return Quote(
        session_id=session.id, turn=number, quote=words, origin=origin, at=at, user=session.user, event=digest(event)
    )


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def embedded(embedder: Embedder, claims: list[Claim]) -> list[Claim]:
    """With their vectors; unchanged if the embedding model cannot be had, and `fill_vectors` catches up later."""
    vectors = embedder.embed([claim.text for claim in claims])
    if vectors is None:
        return claims
    return [replace(claim, vector=pack(vector)) for claim, vector in zip(claims, vectors, strict=True)]
