"""Claims that memory has met before: as a memory, as a waiting draft, or as something that was turned down."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select

from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.reconcile import Neighbour
from dreaming.pipelines.reconcile.claims import Claim
from dreaming.pipelines.types import Dropped
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Op, Origin, Relation, State, Status, Tier

_REFUSED = {Status.REJECTED.value: "rejected", Status.RETRACTED.value: "removed"}


def recognize(ledger: Ledger, claim: Claim, near: list[Neighbour]) -> ChangeRow | Dropped | Claim:
    """What became of the claim, or, if it is news, the claim to go on with."""
    if memory := _repeated(near, Status.ACTIVE):
        return _reinforce(ledger, claim, memory)
    if not claim.explicit:
        if refusal := next(filter(None, (_kept_out(ledger, claim, one) for one in near)), None):
            return refusal
        claim = _held_if_like_refused(claim, near)
    if (draft := _repeated(near, Status.PROPOSED)) and (proposal := _proposal_of(ledger, draft)):
        if proposal.weak and not claim.hold:
            return _take_over(ledger, claim, proposal, draft)
        return _support(ledger, claim, proposal, draft)
    return claim


def _repeated(near: list[Neighbour], status: Status) -> MemoryRow | None:
    found = [one for one in near if one.memory.status == status and one.finding.settles(Relation.DUPLICATE)]
    return min(found, key=lambda one: one.finding.by_model).memory if found else None


def _reinforce(ledger: Ledger, claim: Claim, memory: MemoryRow) -> ChangeRow | Dropped:
    if claim.origin not in (Origin.HUMAN, Origin.TOOL):
        return _dropped(claim, memory, f"Already known as {memory.id}, and hearing it back is no new evidence.")
    quotes = tuple(revisions.unseen(ledger.db, memory, claim.quotes))
    if not quotes and not claim.explicit:
        return _dropped(claim, memory, f"Already known as {memory.id}, from this very turn or a copy of it.")
    values = _confirmed(claim, memory) | ({} if claim.hold else _promotion(ledger, claim, memory))
    operation = Operation(
        Op.REINFORCE, (Edit(memory, values, quotes),), "Already known; this is more evidence.", claim.signal
    )
    return ledger.submit(replace(operation, targets=(memory.id,), quotes=claim.quotes))


def _confirmed(claim: Claim, memory: MemoryRow) -> dict[str, Any]:
    return {"event_at": max(memory.event_at, claim.at).isoformat()}


def _promotion(ledger: Ledger, claim: Claim, memory: MemoryRow) -> dict[str, Any]:
    values: dict[str, Any] = {"pinned": memory.pinned or claim.pinned}
    if claim.origin is Origin.HUMAN:
        values |= {"origin": Origin.HUMAN, "handwritten": memory.handwritten or claim.handwritten}
    fixed = memory.tier == Tier.HOT or memory.pinned or memory.handwritten or claim.handwritten
    if claim.pinned or (not fixed and (claim.origin is Origin.HUMAN or _seen_twice(ledger, claim, memory))):
        values["tier"] = Tier.HOT
    return values


def _seen_twice(ledger: Ledger, claim: Claim, memory: MemoryRow) -> bool:
    return len({quote.session_id for quote in (*revisions.quotes_of(ledger.db, [memory.id]), *claim.quotes)}) > 1


def _kept_out(ledger: Ledger, claim: Claim, neighbour: Neighbour) -> Dropped | None:
    memory, repeat = neighbour.memory, neighbour.finding.settles(Relation.DUPLICATE)
    if memory.status in _REFUSED and (repeat or same_lesson(*neighbour.pair)):
        return _dropped(claim, memory, f"A person {_REFUSED[memory.status]} it as {memory.id}.")
    if repeat and memory.status == Status.ARCHIVED and claim.at <= memory.changed_at:
        return _dropped(claim, memory, f"It was archived as {memory.id} after this was said.")
    if repeat and memory.successor and claim.at < ledger.memory(memory.successor).event_at:
        return _dropped(claim, memory, f"It is {memory.id}, which {memory.successor} replaced after this was said.")
    return None


def _held_if_like_refused(claim: Claim, near: list[Neighbour]) -> Claim:
    """A rewording that code cannot be sure of must not slip past a person's no."""
    for one in near:
        if one.memory.status in _REFUSED and not one.finding.certain:
            return replace(claim, hold=claim.hold or f"It resembles {one.memory.id}, which a person turned down.")
    return claim


def _proposal_of(ledger: Ledger, draft: MemoryRow) -> ChangeRow | None:
    return ledger.db.scalar(select(ChangeRow).filter_by(memory_id=draft.id, state=State.PENDING).limit(1))


def _support(ledger: Ledger, claim: Claim, proposal: ChangeRow, draft: MemoryRow) -> ChangeRow | Dropped:
    if quotes := tuple(revisions.unseen(ledger.db, draft, claim.quotes)):
        ledger.step(proposal, "support", [Edit(draft, _confirmed(claim, draft), quotes)])
    return proposal if quotes or claim.explicit else _dropped(claim, draft, f"It waits already as {proposal.id}.")


def _take_over(ledger: Ledger, claim: Claim, proposal: ChangeRow, draft: MemoryRow) -> Claim:
    """Better evidence has come for a draft that was waiting for it."""
    gathered = [quote for quote in revisions.quotes_of(ledger.db, [draft.id]) if quote.origin == claim.origin]
    edits = [Edit(draft, {"status": Status.VOID})]
    ledger.step(proposal, "expire", edits, state=State.STALE, note="Better evidence came.")
    return replace(claim, quotes=(*claim.quotes, *gathered))


def _dropped(claim: Claim, memory: MemoryRow, reason: str) -> Dropped:
    return Dropped(claim.text, reason, claim.quotes[0].quote if claim.quotes else "", memory.id)
