"""Finding the memories that a claim may repeat, refine or contradict. Similarity only shortlists."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from dreaming.llm.embed import unpack
from dreaming.llm.meter import Meter
from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.reconcile.claims import Claim
from dreaming.pipelines.types import MODEL_SIGNAL
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.catalog import Label, labelled
from dreaming.search.index import Hit, Index
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Relation, Status

# Each group gets its own places on the shortlist, so that a long history cannot crowd out what is current.
_GROUPS = (
    ((Status.ACTIVE,), 5),
    ((Status.PROPOSED,), 3),
    ((Status.REJECTED, Status.RETRACTED), 3),
    ((Status.SUPERSEDED, Status.ARCHIVED), 2),
)
_NAMED = select(MemoryRow).where(MemoryRow.id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class Neighbour:
    memory: MemoryRow
    pair: Pair
    finding: Finding


class Shortlist:
    """A project's stored memories, and those that this run has added but not committed."""

    def __init__(self, stored: Index) -> None:
        self._stored, self._fresh = stored, Index()

    def add(self, name: str, text: str, vector: bytes | None, label: Label) -> None:
        self._fresh.put(name, text, vector, label)

    def near(
        self, text: str, vector: bytes | None, scope: Scope, statuses: tuple[Status, ...], limit: int
    ) -> list[Hit]:
        accept = labelled(lambda label: label.status in statuses and scope.sees(label.user, label.agent))
        point = None if vector is None else unpack(vector)
        hits = [hit for index in (self._fresh, self._stored) for hit in index.shortlist(text, point, accept, limit)]
        return list({hit.id: hit for hit in hits}.values())

    def neighbours(self, db: Session, judge: Judge, claim: Claim) -> list[Neighbour]:
        """Closest first. Each row is read afresh, since this run may have changed it."""
        hits = {
            hit.id: hit
            for statuses, limit in _GROUPS
            for hit in self.near(claim.text, claim.vector, claim.scope, statuses, limit)
        }
        rows = {row.id: row for row in db.scalars(_NAMED, {"ids": list(hits)})} if hits else {}
        found = []
        for memory in (rows[name] for name in hits if name in rows):
            if memory.status != Status.VOID and claim.scope.sees(memory.user, memory.agent):
                pair = Pair(memory.text, claim.text, hits[memory.id].cosine)
                found.append(Neighbour(memory, pair, judge.relate(pair)))
        return sorted(found, key=lambda neighbour: -(neighbour.pair.cosine or 0))


def reconcile(runtime: Runtime, meter: Meter | None, project: str, claims: list[Claim]) -> Judge:
    """A judge that has heard the model, if there is one, on the doubts that are worth a call."""
    judge = Judge()
    if meter is None or not claims:
        return judge
    with runtime.store.read() as db:
        shortlist = Shortlist(runtime.catalog.memories(db, project))
    pairs, offered = [], {claim.text for claim in claims if claim.signal == MODEL_SIGNAL}
    for number, claim in enumerate(claims):
        near = [
            Pair(hit.text, claim.text, hit.cosine)
            for statuses, limit in _GROUPS[:3]
            for hit in shortlist.near(claim.text, claim.vector, claim.scope, statuses, limit)
        ]
        if any(judge.relate(pair).settles(Relation.DUPLICATE) for pair in near):
            continue
        for pair in near:
            # The model has just given these as two lessons. Unless they clash, the night can look again.
            if pair.old in offered and judge.relate(pair).relation is not Relation.CONFLICT:
                judge.hear(pair, Relation.DISTINCT)
            elif not claim.hold:  # A claim that waits goes before a person anyway.
                pairs.append(pair)
        shortlist.add(
            str(number), claim.text, claim.vector, Label(Status.ACTIVE, "", claim.scope.user, claim.scope.agent)
        )
    judge.consult(meter, pairs)
    return judge
