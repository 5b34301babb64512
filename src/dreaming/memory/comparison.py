"""Comparing what a person approves, rewords or restores with the active memories, so that no two contradict."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy.orm import Session

from dreaming.errors import ModelError
from dreaming.llm.embed import pack
from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.policy import Hold
from dreaming.pipelines.reconcile.apply import ranked, replacement
from dreaming.pipelines.reconcile.shortlist import Shortlist
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.catalog import Label
from dreaming.search.embeddings import fill_vectors
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Op, Relation, Status

log = logging.getLogger(__name__)
_NEIGHBOURS = 6
_NEAR = 0.35
"""The model is asked about the memories with this cosine, and those that look alike."""


class Rival(NamedTuple):
    memory: MemoryRow
    why: str


@dataclass(frozen=True)
class Clashes:
    against: list[Rival] = field(default_factory=list)
    """The memories that it contradicts."""
    doubt: Rival | None = None
    """One that it may contradict."""
    same: MemoryRow | None = None
    """One that says all of it already."""


class Comparison:
    """`consult` runs before the transaction. The rest runs inside it, and never calls a model."""

    def __init__(self, runtime: Runtime, project: str) -> None:
        self._runtime, self._project, self.judge = runtime, project, Judge()
        self._vectors: dict[str, bytes] = {}
        self._shortlist: Shortlist | None = None

    def consult(self, edits: Sequence[tuple[Edit, datetime | None]]) -> None:
        """Each edit comes with the time when a dream last compared its words, if one has."""
        if not (edits := [(edit, since) for edit, since in edits if is_news(edit)]):
            return
        self._embed([_text(edit) for edit, _ in edits if _text(edit) != edit.memory.text or not edit.memory.vector])
        if (meter := self._runtime.meter(self._project, saving=False)) is None:
            return
        pairs = []
        with self._runtime.store.read() as db:
            shortlist, batch = Shortlist(self._runtime.catalog.memories(db, self._project)), set[str]()
            for edit, since in edits:
                for other, pair in self._near(db, shortlist, edit):
                    is_new = since is None or other.id in batch or other.changed_at >= since
                    looks = self.judge.relate(pair).relation
                    alike = looks is not Relation.DISTINCT or (pair.cosine or 1) >= _NEAR
                    pairs += [pair] if looks is Relation.CONFLICT or (is_new and alike) else []
                self._list(shortlist, edit)
                batch.add(edit.memory.id)
        try:
            self.judge.consult(meter, self._runtime.embedder, pairs)
        except ModelError as error:
            log.warning("%s Similar memories were compared by code alone, so the next night asks again.", error)

    def clashes(self, ledger: Ledger, edit: Edit, settled: Collection[str] = ()) -> Clashes:
        """Ask first before the run writes anything. `settled` are memories that the person has decided on."""
        if not is_news(edit):
            return Clashes()
        found = [
            (other, self.judge.relate(pair))
            for other, pair in self._near(ledger.db, self.open(ledger), edit)
            if other.status == Status.ACTIVE and other.id not in settled and not self._stood_beside(edit, other, pair)
        ]
        opposed = [(other, finding) for other, finding in found if finding.relation is Relation.CONFLICT]
        return Clashes(
            [Rival(other, finding.why) for other, finding in opposed if finding.certain],
            next((Rival(other, finding.why) for other, finding in opposed if not finding.certain), None),
            next((other for other, finding in found if _absorbs(edit, finding)), None),
        )

    def open(self, ledger: Ledger) -> Shortlist:
        if self._shortlist is None:
            self._shortlist = Shortlist(self._runtime.catalog.memories(ledger.db, self._project))
        return self._shortlist

    def follow_up(self, ledger: Ledger, memory: MemoryRow, clashes: Clashes) -> None:
        """Once an edit is applied: later ones of the run are compared with it, and its doubt goes to the inbox."""
        if memory.status != Status.ACTIVE or self._shortlist is None:
            return
        self._list(self._shortlist, Edit(memory))
        if (doubt := clashes.doubt) and not ledger.asked(key := question("pair", doubt.memory, memory)):
            winner, loser = ranked(Op.SUPERSEDE, doubt.memory, memory)
            edits, targets = replacement(Op.SUPERSEDE, winner, loser), (loser.id, winner.id)
            ledger.submit(Operation(Op.SUPERSEDE, edits, doubt.why, memory.signal, Hold.UNCLEAR, targets, key=key))

    def _embed(self, texts: list[str]) -> None:
        fill_vectors(self._runtime.store, self._runtime.embedder, self._project)
        if texts and (vectors := self._runtime.embedder.embed(texts)) is not None:
            self._vectors = {text: pack(vector) for text, vector in zip(texts, vectors, strict=True)}

    def _vector(self, edit: Edit) -> bytes | None:
        return self._vectors.get(_text(edit), edit.memory.vector if _text(edit) == edit.memory.text else None)

    def _list(self, shortlist: Shortlist, edit: Edit) -> None:
        scope = _scope(edit)
        label = Label(Status.ACTIVE, edit.memory.tier, scope.user, scope.agent)
        shortlist.add(edit.memory.id, _text(edit), self._vector(edit), label)

    def _near(self, db: Session, shortlist: Shortlist, edit: Edit) -> list[tuple[MemoryRow, Pair]]:
        hits = shortlist.near(_text(edit), self._vector(edit), _scope(edit), (Status.ACTIVE,), _NEIGHBOURS)
        rows = ((db.get(MemoryRow, hit.id), hit.cosine) for hit in hits if hit.id != edit.memory.id)
        return [(row, Pair(row.text, _text(edit), cosine)) for row, cosine in rows if row and _holds_alike(edit, row)]

    def _stood_beside(self, edit: Edit, other: MemoryRow, pair: Pair) -> bool:
        """Whether the two disagreed before this rewording, as when a person kept both."""
        memory = edit.memory
        reworded = memory.status == Status.ACTIVE and _text(edit) != memory.text
        pairs = (pair, pair._replace(new=memory.text))
        return reworded and all(self.judge.relate(one).settles(Relation.CONFLICT) for one in pairs)


def is_news(edit: Edit) -> bool:
    """Whether an edit puts words before agents who were not told them as a fact before."""
    memory, values = edit.memory, edit.values
    moved = (name for name in ("text", "status", "user", "agent", "trial") if name in values)
    active = values.get("status", memory.status) == Status.ACTIVE
    return active and any(values[name] != getattr(memory, name) for name in moved)


def in_place_of(edit: Edit, rivals: Sequence[MemoryRow]) -> list[Edit]:
    """The edit, with those that retire the memories that it contradicts."""
    pairs = [replacement(Op.SUPERSEDE, edit.memory, rival) for rival in rivals]
    pin = next((wins.values for wins, _ in pairs if wins.values["pinned"]), {})
    return [replace(edit, values=edit.values | pin), *(loses for _, loses in pairs)]


def merged_into(edit: Edit, same: MemoryRow) -> list[Edit]:
    """The edit, with its memory then handing its evidence to the one that says the same."""
    wins, loses = replacement(Op.MERGE, same, edit.memory)
    confirmed = replace(wins, values=wins.values | {"trial": False})
    return [replace(edit, values=edit.values | loses.values), confirmed]


def _text(edit: Edit) -> str:
    return str(edit.values.get("text", edit.memory.text))


def _scope(edit: Edit) -> Scope:
    memory = edit.memory
    return Scope(memory.project, edit.values.get("user", memory.user), edit.values.get("agent", memory.agent))


def _holds_alike(edit: Edit, other: MemoryRow) -> bool:
    """Whether both are for the same people, place and time. Otherwise one is the other's exception."""
    memory, scope = edit.memory, _scope(edit)
    ours = (scope.user, scope.agent, memory.branch, memory.folder, memory.until is None)
    return ours == (other.user, other.agent, other.branch, other.folder, other.until is None)


def _absorbs(edit: Edit, finding: Finding) -> bool:
    """The model's word alone does not take away the words that a person typed, and nothing takes a file's."""
    typed = _text(edit) != edit.memory.text
    return finding.settles(Relation.DUPLICATE) and not (edit.memory.handwritten or (typed and finding.by_model))
