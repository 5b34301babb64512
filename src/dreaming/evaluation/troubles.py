"""The failures and corrections in a session, and the memory that already covers one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.client.local import Local
from dreaming.llm.embed import pack
from dreaming.pipelines.extract.offline import without_filler
from dreaming.pipelines.outcomes.signs import Sign, failure_keys, repeats
from dreaming.pipelines.reconcile.shortlist import Shortlist
from dreaming.pipelines.signals.errors import Cause, error_key
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.signals.statements import Signal
from dreaming.pipelines.types import digest
from dreaming.pipelines.verify.quotes import cite
from dreaming.reminders.history import events_of
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import revisions
from dreaming.store.operations import Quote
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.words import canonical
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Occasion, Origin, Status

_LIVE = (Status.ACTIVE, Status.PROPOSED)
_NEAREST = 5


def troubles(transcript: Transcript, session: SessionRow) -> Iterator[Sign]:
    """Each error once, at its first sight. Red tests and slips are the work in hand, and are left out."""
    moments, keys = find_moments(transcript), set()
    for failure in (moment.failure for moment in moments if moment.failure):
        line, key = failure.error.line, error_key(failure.error.line)
        if key not in keys and (failure.remedy or failure.error.cause > Cause.CODE):
            keys.add(key)
            yield Sign(_cited(transcript, session, failure.turn, line, Origin.TOOL), line, key)
    for moment in moments:
        if moment.signal is Signal.STANDING and not transcript.turns[moment.turn].automated:
            text = without_filler(moment.quote)
            yield Sign(_cited(transcript, session, moment.turn, moment.quote, Origin.HUMAN), text, canonical(text))


def _cited(transcript: Transcript, session: SessionRow, turn: int, words: str, origin: Origin) -> Quote:
    """Its event is the same in a copy. With no times to go by, a copy is known by all that came before."""
    quote = cite(transcript, session, turn, words, origin)
    event = quote.event
    if not transcript.turns[turn].at:
        event = "\n".join(one.full_text for one in transcript.turns[: turn + 1])
    return quote.model_copy(update={"event": digest(event + words)})


class Lookup:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._keys = runtime, dict[tuple[str, int], set[str]]()

    def memory_for(self, db: Session, project: str, sign: Sign) -> MemoryRow | None:
        """An active memory if there is one, else one that waits for review."""
        live = select(MemoryRow).filter_by(project=project).where(MemoryRow.status.in_(_LIVE))
        if sign.quote.origin is Origin.HUMAN:
            vectors = self._runtime.embedder.embed([sign.text])
            sign = replace(sign, vector=None if vectors is None else pack(vectors[0]))
            shortlist = Shortlist(self._runtime.catalog.memories(db, project))
            near = shortlist.near(sign.text, sign.vector, Scope(project), _LIVE, _NEAREST)
            live = live.where(MemoryRow.id.in_([hit.id for hit in near]))
        memories = db.scalars(live.order_by(MemoryRow.status != Status.ACTIVE, MemoryRow.created_at)).all()
        return next((memory for memory in memories if repeats(memory, self._keys_of(db, memory), sign)), None)

    def is_about(self, db: Session, memory_id: str, sign: Sign) -> bool:
        memory = db.get(MemoryRow, memory_id)
        return memory is not None and repeats(memory, self._keys_of(db, memory), sign)

    def _keys_of(self, db: Session, memory: MemoryRow) -> set[str]:
        if (version := (memory.id, memory.revision)) not in self._keys:
            self._keys[version] = failure_keys(db, memory)
        return self._keys[version]


def told_in(backend: Local, session: SessionRow, transcript: Transcript) -> dict[str, int]:
    """Each memory that the agent would have been told, with the turn from which it would have known.

    A reminder comes with its turn's result, which is too late for that turn, unless it stops the call.
    """
    agent = Local(backend.runtime, Scope(backend.project, session.user, session.agent), backend.actor)
    told: dict[str, int] = {memory.id: -1 for memory in agent.recall(session_id=session.id).memories}
    for turn, event in events_of(transcript):
        reminder = agent.remind(
            cast(Occasion, event.kind), event.text, session_id=session.id, output=event.output, failed=event.failed
        )
        for memory in reminder.memories:
            told.setdefault(memory.id, turn if reminder.stop else turn + 1)
    return told


def asked_again(db: Session) -> Iterator[tuple[MemoryRow, set[str], Quote]]:
    """What people asked for in a later session, going by each memory's evidence, with the ids that it has had."""
    rows = db.scalars(select(MemoryRow).where(MemoryRow.status.in_(_LIVE), MemoryRow.origin == Origin.HUMAN)).all()
    for memory in rows:
        names, earlier = set[str](), {memory.id}
        while earlier:
            names |= earlier
            earlier = set(db.scalars(select(MemoryRow.id).where(MemoryRow.successor.in_(earlier)))) - names
        first: dict[str, Quote] = {}
        for quote in sorted(revisions.quotes_of(db, [memory.id]), key=lambda quote: quote.at):
            if quote.origin is Origin.HUMAN:
                first.setdefault(quote.session_id, quote)
        yield from ((memory, names, quote) for quote in list(first.values())[1:])
