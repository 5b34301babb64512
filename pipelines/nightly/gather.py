"""Gathering for the night: the new observations, and only those older ones and memories that are near them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from dreaming.llm.embed import pack, unpack
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.reconcile.shortlist import is_shareable
from dreaming.pipelines.types import Sighting
from dreaming.runtime import Runtime
from dreaming.search.catalog import labelled
from dreaming.search.index import Hit, Index
from dreaming.store.operations import Quote
from dreaming.store.tables.memory import EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.vocabulary import Status

BATCH = 50
"""New observations in one call to the model."""
REACH = 5000
"""How many of the latest observations are searched for neighbours."""
_OLDER, _MEMORIES = 4, 4
"""Neighbours of each new observation."""
_NEAR = 0.4
_LIVE = (Status.ACTIVE, Status.PROPOSED)


@dataclass(frozen=True)
class Note:
    """A stored observation."""

    id: str
    sighting: str
    key: str
    text: str
    quote: Quote
    basis: Basis
    hold: str
    agent: str | None
    new: bool
    vector: bytes | None
    memory_id: str = ""
    """The memory that it is evidence for already."""


@dataclass
class Batch:
    notes: list[Note]
    memories: list[MemoryRow] = field(default_factory=list)

    @property
    def may_recur(self) -> bool:
        """Whether it holds anything that one session alone has not shown."""
        own = {note.memory_id for note in self.notes}
        others = any(memory.id not in own or memory.support > 1 for memory in self.memories)
        return others or len({note.quote.session_id for note in self.notes}) > 1


@dataclass(frozen=True)
class Gathered:
    notes: list[Note]
    """Oldest first, less those that a person's decision has put out of use."""
    unexamined: list[str]


def gather(runtime: Runtime, project: str) -> Gathered:
    with runtime.store.read() as db:
        if not db.scalar(select(ObservationRow.id).filter_by(project=project, examined=False).limit(1)):
            return Gathered([], [])
    _fill_vectors(runtime, project)
    row = ObservationRow
    ours = select(row, SessionRow.agent).join(
        SessionRow, (SessionRow.project == row.project) & (SessionRow.id == row.session_id)
    )
    with runtime.store.read() as db:
        rows = db.execute(ours.where(row.project == project).order_by(row.examined, row.id.desc()).limit(REACH)).all()
        notes = [_note(one, agent) for one, agent in rows if one.sighting in tuple(Sighting)]
        notes = sorted(_in_use(db, project, notes), key=lambda note: (note.quote.at, note.text, note.id))
    return Gathered(notes, [one.id for one, _ in rows if not one.examined])


def batches(db: Session, memories: Index, notes: Sequence[Note], size: int) -> Iterator[Batch]:
    """The new notes in order, `size` at a time. Those of one batch are older ones to the next."""
    older, by_id = Index(), {note.id: note for note in notes}
    news, waiting = [note for note in notes if note.new], [note for note in notes if not note.new]
    for start in range(0, len(news), size):
        for note in waiting:
            if not note.memory_id:  # Otherwise its memory stands for it.
                older.put(note.id, note.text, note.vector, note.sighting)
        fresh = waiting = news[start : start + size]
        near = [hit for note in fresh for hit in _near(older, note, lambda _: True, _OLDER)]
        live = labelled(lambda label: label.status in _LIVE)
        held = [hit.id for note in fresh for hit in _near(memories, note, live, _MEMORIES)]
        rows = (db.get(MemoryRow, one) for one in dict.fromkeys([*(note.memory_id for note in fresh), *held]) if one)
        closest = sorted(near, key=lambda hit: -hit.score)
        olds = [replace(by_id[one], new=False) for one in list(dict.fromkeys(hit.id for hit in closest))[: 2 * size]]
        shown = [row for row in rows if row and row.status in _LIVE and is_shareable(db, row)][:size]
        yield Batch([*sorted(olds, key=lambda note: (note.quote.at, note.text)), *fresh], shown)


def _near(index: Index, note: Note, accept: Callable[[Hashable], bool], limit: int) -> list[Hit]:
    hits = index.shortlist(note.text, None if note.vector is None else unpack(note.vector), accept, limit)
    return [hit for hit in hits if (hit.score if hit.cosine is None else hit.cosine) >= _NEAR]


def _note(row: ObservationRow, agent: str | None) -> Note:
    quote = Quote.model_validate(row.quote)
    return Note(
        row.id, row.sighting, row.key, row.text, quote, Basis(row.basis), row.hold, agent, not row.examined, row.vector
    )


def _in_use(db: Session, project: str, notes: list[Note]) -> Iterator[Note]:
    """What a person rejected, removed or undid, and what has been retired, takes its evidence with it."""
    cited = select(EvidenceRow.session_id, EvidenceRow.quote, EvidenceRow.live, MemoryRow.id, MemoryRow.status)
    sessions = {note.quote.session_id for note in notes}
    uses = defaultdict(list)
    for use in db.execute(
        cited.join(MemoryRow).where(EvidenceRow.project == project, EvidenceRow.session_id.in_(sessions))
    ):
        uses[use.session_id, use.quote].append(use)
    for note in notes:
        found = uses[note.quote.session_id, note.quote.quote]
        held = next((use.id for use in found if use.live and use.status in _LIVE), "")
        if held or not found:
            yield replace(note, memory_id=held)


def _fill_vectors(runtime: Runtime, project: str) -> None:
    """Here and not in the dream, which a person may be waiting for."""
    missing = select(ObservationRow.id, ObservationRow.text).filter_by(project=project, vector=None)
    with runtime.store.read() as db:
        rows = db.execute(missing.order_by(ObservationRow.id.desc()).limit(REACH)).all() if runtime.chat else []
    if rows and (vectors := runtime.embedder.embed([row.text for row in rows])) is not None:
        with runtime.store.write() as db:
            for row, vector in zip(rows, vectors, strict=True):
                db.execute(update(ObservationRow).filter_by(id=row.id).values(vector=pack(vector)))
