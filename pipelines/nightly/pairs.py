"""Repeats and contradictions among stored memories, looked for around those that changed."""

from dataclasses import dataclass, replace

from sqlalchemy import select, update

from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.policy import UNCLEAR, Trust
from dreaming.pipelines.reconcile import Shortlist
from dreaming.pipelines.reconcile.replacements import OP_FOR, ranked, replacement
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store.ledger import Ledger, asked
from dreaming.store.operations import Operation, question
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Op, Origin, Relation, Status

BATCH = 2000
"""Changed memories looked at in one night; the rest wait for the next."""


@dataclass(frozen=True)
class Couple:
    old: MemoryRow
    new: MemoryRow
    pair: Pair


@dataclass(frozen=True)
class Changed:
    memory: MemoryRow
    couples: list[Couple]


def changed_memories(runtime: Runtime, project: str) -> list[Changed]:
    """Each with its neighbours in the same scope, less those that a person has been asked about."""
    with runtime.store.read() as db:
        news = select(MemoryRow).filter_by(project=project, examined=False, status=Status.ACTIVE)
        if not (memories := db.scalars(news.order_by(MemoryRow.id.desc()).limit(BATCH)).all()):
            return []
        shortlist, found = Shortlist(runtime.catalog.memories(db, project)), []
        for memory in memories:
            hits = shortlist.near(
                memory.text, memory.vector, Scope(project, memory.user, memory.agent), (Status.ACTIVE,), 6
            )
            others = [(db.get(MemoryRow, hit.id), hit.cosine) for hit in hits if hit.id != memory.id]
            couples = [
                _couple(memory, other, cosine) for other, cosine in others if other and _same_scope(memory, other)
            ]
            couples = [one for one in couples if not _side_by_side(one)]
            related = [one for one in couples if not Judge().relate(one.pair).settles(Relation.DISTINCT)]
            fresh = [one for one in related if not asked(db, project, question("pair", one.old, one.new))]
            # With a question open or answered, lesser doubts about the same memory would only fill the queue.
            sure = [one for one in fresh if Judge().relate(one.pair).certain]
            found.append(Changed(memory, fresh if len(fresh) == len(related) else sure))
        return found


def settle(ledger: Ledger, trust: Trust, judge: Judge, changed: list[Changed]) -> None:
    for item in changed:
        findings = [(couple, judge.relate(couple.pair)) for couple in item.couples]
        related = [(couple, finding) for couple, finding in findings if not finding.settles(Relation.DISTINCT)]
        related.sort(key=lambda one: (not one[1].certain, one[1].relation is not Relation.CONFLICT))
        for place, (couple, finding) in enumerate(related):
            if finding.certain or place == 0:
                _settle(ledger, trust, couple, finding)
        seen = update(MemoryRow).filter_by(id=item.memory.id, version=item.memory.version)
        ledger.db.execute(seen.values(examined=True).execution_options(synchronize_session=False))


def _settle(ledger: Ledger, trust: Trust, couple: Couple, finding: Finding) -> None:
    old, new = ledger.memory(couple.old.id), ledger.memory(couple.new.id)
    key = question("pair", old, new)
    if key != question("pair", couple.old, couple.new) or ledger.asked(key):
        return  # One of them has changed since it was read, perhaps in this very pass.
    op = OP_FOR[finding.relation]
    winner, loser = ranked(op, old, new)
    loss = finding.by_model or op is Op.SUPERSEDE
    hold = _hold(trust, finding, op, winner, loser) or (trust.losing() if loss else "")
    operation = Operation(op, replacement(op, winner, loser), finding.why, "nightly", hold, (loser.id, winner.id))
    ledger.submit(replace(operation, key=key, loss=loss))


def _hold(trust: Trust, finding: Finding, op: Op, winner: MemoryRow, loser: MemoryRow) -> str:
    if not finding.certain:
        return UNCLEAR
    if finding.by_model and loser.origin == Origin.HUMAN:
        return "Only the model's word says so, and a person stated the memory that would go."
    return trust.replacing(loser, winner.text, Origin.HUMAN if op is Op.MERGE else winner.origin)


def _couple(one: MemoryRow, other: MemoryRow, cosine: float | None) -> Couple:
    old, new = sorted((one, other), key=lambda memory: (memory.event_at, memory.id))
    return Couple(old, new, Pair(old.text, new.text, cosine))


def _side_by_side(couple: Couple) -> bool:
    """The lines of people's own files are often alike. Only a sure contradiction is worth asking about."""
    both = couple.old.handwritten and couple.new.handwritten
    return both and not Judge().relate(couple.pair).settles(Relation.CONFLICT)


def _same_scope(one: MemoryRow, other: MemoryRow) -> bool:
    return other.status == Status.ACTIVE and (one.user, one.agent) == (other.user, other.agent)
