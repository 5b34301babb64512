"""Repeats and contradictions among stored memories, looked for around those that changed."""

from dataclasses import dataclass, replace

from sqlalchemy import select, update

from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.policy import Hold, overrules
from dreaming.pipelines.reconcile.apply import OP_FOR, Applier, ranked, replacement
from dreaming.pipelines.reconcile.shortlist import Shortlist
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import revisions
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
            # The model is asked about the nearest, however far apart they look.
            nearest = couples[:1] if runtime.chat else []
            related = [
                one for one in couples if one in nearest or not Judge().relate(one.pair).settles(Relation.DISTINCT)
            ]
            fresh = [one for one in related if not asked(db, project, question("pair", one.old, one.new))]
            # With a question open or answered, lesser doubts about the same memory would only fill the queue.
            sure = [one for one in fresh if Judge().has_examined(one.pair)]
            found.append(Changed(memory, fresh if len(fresh) == len(related) else sure))
        return found


def settle(applier: Applier, judge: Judge, changed: list[Changed]) -> None:
    """A memory stays for the next night if the model was to be asked about one of its pairs, and has not answered."""
    for item in changed:
        if judge.has_model and not all(judge.has_examined(couple.pair) for couple in item.couples):
            continue
        findings = [(couple, judge.relate(couple.pair)) for couple in item.couples]
        sure = [one for one in findings if one[1].certain and one[1].relation is not Relation.DISTINCT]
        doubts = [one for one in findings if not one[1].certain and one[1].relation is Relation.CONFLICT]
        for couple, finding in sure or doubts[:1]:
            _settle(applier, couple, finding)
        seen = update(MemoryRow).filter_by(id=item.memory.id, version=item.memory.version)
        applier.ledger.db.execute(seen.values(examined=True).execution_options(synchronize_session=False))


def _settle(applier: Applier, couple: Couple, finding: Finding) -> None:
    ledger = applier.ledger
    old, new = ledger.memory(couple.old.id), ledger.memory(couple.new.id)
    key = question("pair", old, new)
    if key != question("pair", couple.old, couple.new) or ledger.asked(key):
        return  # One of them has changed since it was read, perhaps in this very pass.
    op = OP_FOR[finding.relation]
    winner, loser = ranked(op, old, new)
    if winner.trial and not loser.trial and op is not Op.MERGE:
        return  # What is unconfirmed changes nothing, and is not worth a person's time.
    loss = finding.by_model or op is Op.SUPERSEDE
    hold = _hold(applier, finding, op, winner, loser) or (applier.losing() if loss and not loser.trial else "")
    operation = Operation(op, replacement(op, winner, loser), finding.why, "nightly", hold, (loser.id, winner.id))
    ledger.submit(replace(operation, key=key, loss=loss and not loser.trial))


def _hold(applier: Applier, finding: Finding, op: Op, winner: MemoryRow, loser: MemoryRow) -> str:
    if not finding.certain:
        return Hold.UNCLEAR
    if finding.by_model and loser.origin == Origin.HUMAN:
        return Hold.MODELS_WORD
    if op is Op.SUPERSEDE and overrules(*(_speakers(applier.ledger, memory) for memory in (winner, loser))):
        return Hold.OVERRULES
    return applier.trust.replacing(loser, winner.text, Origin.HUMAN if op is Op.MERGE else winner.origin)


def _speakers(ledger: Ledger, memory: MemoryRow) -> set[str | None]:
    return {one.user for one in revisions.quotes_of(ledger.db, [memory.id]) if one.origin is Origin.HUMAN}


def _couple(one: MemoryRow, other: MemoryRow, cosine: float | None) -> Couple:
    old, new = sorted((one, other), key=lambda memory: (memory.event_at, memory.id))
    return Couple(old, new, Pair(old.text, new.text, cosine))


def _side_by_side(couple: Couple) -> bool:
    """The lines of people's own files are often alike. Only a sure contradiction is worth asking about."""
    both = couple.old.handwritten and couple.new.handwritten
    return both and not Judge().relate(couple.pair).settles(Relation.CONFLICT)


def _same_scope(one: MemoryRow, other: MemoryRow) -> bool:
    alike = all(getattr(one, name) == getattr(other, name) for name in ("user", "agent", "branch", "folder", "until"))
    return alike and other.status == Status.ACTIVE
