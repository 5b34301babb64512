"""The failures and corrections in a session, and the memory that already covers one."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.llm.embed import pack
from dreaming.pipelines.extract.observations import observe
from dreaming.pipelines.outcomes import Sign, failure_keys, repeats
from dreaming.pipelines.reconcile import Shortlist
from dreaming.pipelines.reconcile.claims import cite, digest
from dreaming.pipelines.signals.errors import Cause, error_key
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.types import Sighting
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store.operations import Quote
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Origin, Status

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
    for seen in observe(transcript, moments):
        if seen.sighting is Sighting.CORRECTION:
            yield Sign(_cited(transcript, session, seen.turn, seen.quote, Origin.HUMAN), seen.text, seen.key)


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

    def _keys_of(self, db: Session, memory: MemoryRow) -> set[str]:
        if (version := (memory.id, memory.revision)) not in self._keys:
            self._keys[version] = failure_keys(db, memory)
        return self._keys[version]
