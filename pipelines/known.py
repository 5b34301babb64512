"""Claims that memory has met before: as an entry, as a waiting draft, or as something that was turned down."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select

from dreaming.pipelines.claims import Claim
from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.lessons import Dropped
from dreaming.pipelines.reconcile import Neighbour
from dreaming.store import entries
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Op, Origin, Relation, State, Status, Tier

_REFUSED = {Status.REJECTED.value: "rejected", Status.RETRACTED.value: "removed"}


def recognize(ledger: Ledger, claim: Claim, near: list[Neighbour]) -> ChangeRow | Dropped | Claim:
    """What became of the claim, or, if it is news, the claim to go on with."""
    if entry := _repeated(near, Status.ACTIVE):
        return _reinforce(ledger, claim, entry)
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
    found = [one for one in near if one.entry.status == status and one.finding.settles(Relation.DUPLICATE)]
    return min(found, key=lambda one: one.finding.by_model).entry if found else None


def _reinforce(ledger: Ledger, claim: Claim, entry: MemoryRow) -> ChangeRow | Dropped:
    if claim.origin not in (Origin.HUMAN, Origin.TOOL):
        return _dropped(claim, entry, f"Already known as {entry.id}, and hearing it back is no new evidence.")
    quotes = tuple(entries.unseen(ledger.db, entry, claim.quotes))
    if not quotes and not claim.explicit:
        return _dropped(claim, entry, f"Already known as {entry.id}, from this very turn or a copy of it.")
    values = _confirmed(claim, entry) | ({} if claim.hold else _promotion(ledger, claim, entry))
    operation = Operation(
        Op.REINFORCE, (Edit(entry, values, quotes),), "Already known; this is more evidence.", claim.signal
    )
    return ledger.submit(replace(operation, targets=(entry.id,), quotes=claim.quotes))


def _confirmed(claim: Claim, entry: MemoryRow) -> dict[str, Any]:
    return {"event_at": max(entry.event_at, claim.at).isoformat()}


def _promotion(ledger: Ledger, claim: Claim, entry: MemoryRow) -> dict[str, Any]:
    values: dict[str, Any] = {"pinned": entry.pinned or claim.pinned}
    if claim.origin is Origin.HUMAN:
        values |= {"origin": Origin.HUMAN, "handwritten": entry.handwritten or claim.handwritten}
    fixed = entry.tier == Tier.HOT or entry.pinned or entry.handwritten or claim.handwritten
    if claim.pinned or (not fixed and (claim.origin is Origin.HUMAN or _seen_twice(ledger, claim, entry))):
        values["tier"] = Tier.HOT
    return values


def _seen_twice(ledger: Ledger, claim: Claim, entry: MemoryRow) -> bool:
    return len({quote.session_id for quote in (*entries.quotes_of(ledger.db, [entry.id]), *claim.quotes)}) > 1


def _kept_out(ledger: Ledger, claim: Claim, neighbour: Neighbour) -> Dropped | None:
    entry, repeat = neighbour.entry, neighbour.finding.settles(Relation.DUPLICATE)
    if entry.status in _REFUSED and (repeat or same_lesson(*neighbour.pair)):
        return _dropped(claim, entry, f"A person {_REFUSED[entry.status]} it as {entry.id}.")
    if repeat and entry.status == Status.ARCHIVED and claim.at <= entry.changed_at:
        return _dropped(claim, entry, f"It was archived as {entry.id} after this was said.")
    if repeat and entry.successor and claim.at < ledger.entry(entry.successor).event_at:
        return _dropped(claim, entry, f"It is {entry.id}, which {entry.successor} replaced after this was said.")
    return None


def _held_if_like_refused(claim: Claim, near: list[Neighbour]) -> Claim:
    """A rewording that code cannot be sure of must not slip past a person's no."""
    for one in near:
        if one.entry.status in _REFUSED and not one.finding.certain:
            return replace(claim, hold=claim.hold or f"It resembles {one.entry.id}, which a person turned down.")
    return claim


def _proposal_of(ledger: Ledger, draft: MemoryRow) -> ChangeRow | None:
    return ledger.db.scalar(select(ChangeRow).filter_by(memory_id=draft.id, state=State.PENDING).limit(1))


def _support(ledger: Ledger, claim: Claim, proposal: ChangeRow, draft: MemoryRow) -> ChangeRow | Dropped:
    if quotes := tuple(entries.unseen(ledger.db, draft, claim.quotes)):
        ledger.step(proposal, "support", [Edit(draft, _confirmed(claim, draft), quotes)])
    return proposal if quotes or claim.explicit else _dropped(claim, draft, f"It waits already as {proposal.id}.")


def _take_over(ledger: Ledger, claim: Claim, proposal: ChangeRow, draft: MemoryRow) -> Claim:
    """Better evidence has come for a draft that was waiting for it."""
    gathered = [quote for quote in entries.quotes_of(ledger.db, [draft.id]) if quote.origin == claim.origin]
    edits = [Edit(draft, {"status": Status.VOID})]
    ledger.step(proposal, "expire", edits, state=State.STALE, note="Better evidence came.")
    return replace(claim, quotes=(*claim.quotes, *gathered))


def _dropped(claim: Claim, entry: MemoryRow, reason: str) -> Dropped:
    return Dropped(claim.text, reason, claim.quotes[0].quote if claim.quotes else "", entry.id)
