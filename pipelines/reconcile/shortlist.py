"""The memories that are nearest to a lesson, each with what is known of it. Similarity only shortlists."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.pipelines.compare import broadens, same_lesson
from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.signals.risk import loosens
from dreaming.pipelines.types import MODEL_SIGNAL, PATTERN_SIGNAL, Lesson
from dreaming.scope import Scope
from dreaming.search.catalog import Label, labelled
from dreaming.search.index import Hit, Index
from dreaming.store import revisions
from dreaming.store.operations import Quote
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Kind, Op, Origin, Relation, State, Status

# Each group gets its own places on the shortlist, so that a long history cannot crowd out what is current.
_GROUPS = (
    ((Status.ACTIVE,), 4),
    ((Status.PROPOSED,), 2),
    ((Status.REJECTED, Status.RETRACTED, Status.VOID), 3),
    ((Status.SUPERSEDED, Status.ARCHIVED), 2),
)
_OTHERS = 2
_NAMED = select(MemoryRow).where(MemoryRow.id.in_(bindparam("ids", expanding=True)))
_CHANGES = select(ChangeRow).filter_by(memory_id=bindparam("id"))
_BY_PERSON = ("person", "remember", "file")


@dataclass(frozen=True)
class Past:
    """What a memory has been through, as far as a decision needs it."""

    quotes: tuple[Quote, ...] = ()
    proposal: ChangeRow | None = None
    settled: bool = False
    """A person wrote, approved, changed or undid it, so its words, scope and triggers are theirs."""
    narrowed: bool = False
    undone: bool = False
    replaced_at: datetime | None = None
    """When its successor was said."""
    told: bool = False
    """The lesson's session had been given it."""


@dataclass(frozen=True)
class Neighbour:
    memory: MemoryRow
    pair: Pair
    finding: Finding
    past: Past


class Shortlist:
    """A project's stored memories, and those that this run has added but not committed."""

    def __init__(self, stored: Index) -> None:
        self._stored, self._fresh = stored, Index()

    def add(self, name: str, text: str, vector: bytes | None, label: Label) -> None:
        self._fresh.put(name, text, vector, label)

    def near(
        self,
        text: str,
        vector: bytes | None,
        scope: Scope,
        statuses: tuple[Status, ...],
        limit: int,
        *,
        seen: bool = True,
    ) -> list[Hit]:
        """Among the memories that `scope` sees, or with `seen` false, among those that it does not."""
        accept = labelled(lambda label: label.status in statuses and scope.sees(label.user, label.agent) == seen)
        point = None if vector is None else unpack(vector)
        hits = [hit for index in (self._fresh, self._stored) for hit in index.shortlist(text, point, accept, limit)]
        return list({hit.id: hit for hit in hits}.values())

    def hits(self, db: Session, lesson: Lesson) -> list[Hit]:
        """Closest first. Of other people's and agents' memories, only those that are not private."""
        words = (lesson.text, lesson.vector, lesson.scope)
        hits = [hit for statuses, limit in _GROUPS for hit in self.near(*words, statuses, limit)]
        others = [] if lesson.explicit else self.near(*words, (Status.ACTIVE,), _OTHERS, seen=False)
        hits += [hit for hit in others if (row := db.get(MemoryRow, hit.id)) and is_shareable(db, row)]
        return sorted({hit.id: hit for hit in hits}.values(), key=lambda hit: -(hit.cosine or 0))

    def neighbours(self, db: Session, judge: Judge, lesson: Lesson) -> list[Neighbour]:
        """Those that are not plainly distinct. Each row is read afresh, since this run may have changed it."""
        if repeated := db.get(MemoryRow, lesson.repeats) if lesson.repeats else None:
            return [_repeated(db, repeated, lesson)]
        hits = {hit.id: hit for hit in self.hits(db, lesson)}
        rows = {row.id: row for row in db.scalars(_NAMED, {"ids": list(hits)})} if hits else {}
        found = []
        for memory in (rows[name] for name in hits if name in rows):
            finding = judge.relate(pair := Pair(memory.text, lesson.text, hits[memory.id].cosine))
            refused = memory.status in (Status.REJECTED, Status.RETRACTED, Status.VOID)
            if refused and finding.relation is not Relation.CONFLICT and same_lesson(*pair):
                finding = replace(finding, relation=Relation.DUPLICATE, certain=True)
            if not finding.settles(Relation.DISTINCT):
                found.append(Neighbour(memory, pair, finding, past_of(db, memory, lesson)))
        return found


def is_shareable(db: Session, memory: MemoryRow) -> bool:
    """Whether a memory is no private matter: it is the team's, once was, or is narrow only for want of evidence."""
    learned = memory.signal == MODEL_SIGNAL or memory.signal.startswith(PATTERN_SIGNAL)
    if not (memory.user or memory.agent) or (learned and memory.kind != Kind.PREFERENCE):
        return True
    return past_of(db, memory).narrowed


def is_persons(memory: MemoryRow, past: Past) -> bool:
    """Whether its words are a person's, who stated, wrote or approved them."""
    stated = memory.origin == Origin.HUMAN and not memory.signal.startswith(PATTERN_SIGNAL)
    return past.settled or stated or memory.pinned or memory.handwritten


def past_of(db: Session, memory: MemoryRow, lesson: Lesson | None = None) -> Past:
    changes = db.scalars(_CHANGES, {"id": memory.id}).all()
    successor = db.get(MemoryRow, memory.successor) if memory.successor else None
    given = ((memory.project, session, memory.id) for session in (lesson.sessions if lesson else ()))
    return Past(
        quotes=tuple(revisions.quotes_of(db, [memory.id])),
        proposal=next((one for one in changes if one.state == State.PENDING), None),
        settled=any(one.decided_by or one.signal in _BY_PERSON or one.state == State.UNDONE for one in changes),
        narrowed=any(one.op == Op.RESCOPE and one.state == State.APPLIED for one in changes),
        undone=any(one.state == State.UNDONE for one in changes),
        replaced_at=successor.event_at if successor else None,
        told=memory.trial and any(db.get(DeliveryRow, key) for key in given),
    )


def _repeated(db: Session, memory: MemoryRow, lesson: Lesson) -> Neighbour:
    """The memory that a lesson is known to repeat. New words take the place only of a machine's, if code allows."""
    past, pair = past_of(db, memory, lesson), Pair(memory.text, lesson.text, 1)
    reworded = not Judge().relate(pair).settles(Relation.DUPLICATE) and broadens(memory.text, lesson.text)
    reworded = reworded and not loosens(memory.text if memory.origin == Origin.HUMAN else None, lesson.text)
    if memory.status == Status.ACTIVE and reworded and not (is_persons(memory, past) or lesson.hold):
        return Neighbour(
            memory, pair, Finding(Relation.REFINES, True, "More sessions showed a wider case.", True), past
        )
    return Neighbour(memory, pair, Finding(Relation.DUPLICATE, True, "It was seen again.", by_model=True), past)
