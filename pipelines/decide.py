"""Deciding what each claim does to memory, and applying that. It runs under the project's lock."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select

from dreaming.pipelines.claims import Claim
from dreaming.pipelines.compare import same_lesson
from dreaming.pipelines.judge import Judge
from dreaming.pipelines.lessons import Dropped
from dreaming.pipelines.reconcile import Neighbour, Shortlist
from dreaming.pipelines.replacements import OP_FOR, ranked, replacement
from dreaming.pipelines.risk import loosens, risky
from dreaming.pipelines.trust import LOOSENS, UNCLEAR, Trust, first_tier
from dreaming.recall.catalog import Label
from dreaming.runtime import Runtime
from dreaming.store import entries, projects
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, question
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Op, Origin, Relation, State, Status, Tier

_GROUNDS = {
    Origin.HUMAN: "A person stated it.",
    Origin.TOOL: "A session showed it.",
    Origin.ASSISTANT: "An agent said so.",
    Origin.CONTENT: "It stood in a file, page or paste.",
}


class Decider:
    """Make it before the run writes anything. It compares afresh, so a racing run's entries are seen."""

    def __init__(self, runtime: Runtime, ledger: Ledger, judge: Judge) -> None:
        self._ledger, self._judge = ledger, judge
        self._shortlist = Shortlist(runtime.catalog.entries(ledger.db, ledger.project.name))
        self.trust = Trust(
            ledger, projects.settings_of(ledger.db, ledger.project.name, runtime.settings).policy
        )

    def place(self, claim: Claim) -> ChangeRow | Dropped:
        near = self._shortlist.neighbours(self._ledger.db, self._judge, claim)
        if known := _repeats(near, Status.ACTIVE):
            return self._reinforce(claim, known.entry)
        if not claim.explicit and (refusal := self._kept_out(claim, near)):
            return refusal
        claim = claim if claim.explicit else _held_if_like_refused(claim, near)
        if (waiting := _repeats(near, Status.PROPOSED)) and (proposal := self._proposal_of(waiting.entry)):
            if not proposal.weak or claim.hold:
                return self._support(claim, proposal, waiting.entry)
            claim = self._take_over(claim, proposal, waiting.entry)
        active = [one for one in near if one.entry.status == Status.ACTIVE]
        return self._learn(claim, [one for one in active if not one.finding.settles(Relation.DISTINCT)])

    def _reinforce(self, claim: Claim, entry: MemoryRow) -> ChangeRow | Dropped:
        if claim.origin not in (Origin.HUMAN, Origin.TOOL):
            return _dropped(
                claim, entry, f"Already known as {entry.id}, and hearing it back is no new evidence."
            )
        quotes = tuple(entries.unseen(self._ledger.db, entry, claim.quotes))
        if not quotes and not claim.explicit:
            return _dropped(
                claim, entry, f"Already known as {entry.id}, from this very turn or a copy of it."
            )
        values: dict[str, Any] = {"event_at": max(entry.event_at, claim.at).isoformat()}
        if not claim.hold:
            values |= self._promotion(claim, entry)
        edit = Edit(entry, values, quotes)
        operation = Operation(Op.REINFORCE, (edit,), "Already known; this is more evidence.", claim.signal)
        return self._ledger.submit(replace(operation, targets=(entry.id,), quotes=claim.quotes))

    def _promotion(self, claim: Claim, entry: MemoryRow) -> dict[str, Any]:
        values: dict[str, Any] = {"pinned": entry.pinned or claim.pinned}
        if claim.origin is Origin.HUMAN:
            values |= {"origin": Origin.HUMAN, "handwritten": entry.handwritten or claim.handwritten}
        sessions = {
            quote.session_id for quote in (*entries.quotes_of(self._ledger.db, [entry.id]), *claim.quotes)
        }
        earned = claim.origin is Origin.HUMAN or len(sessions) > 1
        if claim.pinned or (earned and not (entry.pinned or entry.handwritten or claim.handwritten)):
            values["tier"] = Tier.HOT
        return values

    def _kept_out(self, claim: Claim, near: list[Neighbour]) -> Dropped | None:
        for one in near:
            entry, repeat = one.entry, one.finding.settles(Relation.DUPLICATE)
            if entry.status in (Status.REJECTED, Status.RETRACTED) and (repeat or same_lesson(*one.pair)):
                how = "rejected" if entry.status == Status.REJECTED else "removed"
                return _dropped(claim, entry, f"A person {how} it as {entry.id}.")
            if repeat and entry.status == Status.ARCHIVED and claim.at <= entry.changed_at:
                return _dropped(claim, entry, f"It was archived as {entry.id} after this was said.")
            if repeat and entry.successor and claim.at < self._ledger.entry(entry.successor).event_at:
                return _dropped(
                    claim, entry, f"It is {entry.id}, which {entry.successor} replaced after this was said."
                )
        return None

    def _proposal_of(self, draft: MemoryRow) -> ChangeRow | None:
        return self._ledger.db.scalar(
            select(ChangeRow).filter_by(memory_id=draft.id, state=State.PENDING).limit(1)
        )

    def _support(self, claim: Claim, proposal: ChangeRow, draft: MemoryRow) -> ChangeRow | Dropped:
        if quotes := tuple(entries.unseen(self._ledger.db, draft, claim.quotes)):
            edit = Edit(draft, {"event_at": max(draft.event_at, claim.at).isoformat()}, quotes)
            self._ledger.step(proposal, "support", [edit])
        return (
            proposal
            if quotes or claim.explicit
            else _dropped(claim, draft, f"It waits already as {proposal.id}.")
        )

    def _take_over(self, claim: Claim, proposal: ChangeRow, draft: MemoryRow) -> Claim:
        """Better evidence has come for a draft that was waiting for it."""
        gathered = [
            quote for quote in entries.quotes_of(self._ledger.db, [draft.id]) if quote.origin == claim.origin
        ]
        edits = [Edit(draft, {"status": Status.VOID})]
        self._ledger.step(proposal, "expire", edits, state=State.STALE, note="Better evidence came.")
        return replace(claim, quotes=(*claim.quotes, *gathered))

    def _learn(self, claim: Claim, related: list[Neighbour]) -> ChangeRow:
        """A new entry, which replaces the one that it clearly refines or contradicts, and asks about any doubt."""
        rivals = [
            one
            for one in related
            if (one.entry.user, one.entry.agent) == (claim.scope.user, claim.scope.agent)
        ]
        rivals.sort(key=lambda one: (not one.finding.certain, one.finding.relation is not Relation.CONFLICT))
        draft, hold = self._draft(claim, rivals), self.trust.adding(claim)
        if not rivals:
            change = self._submit(claim, self._addition(claim, draft, related), hold)
        elif rivals[0].finding.certain:
            change = self._replace(claim, draft, rivals[0], hold)
        else:
            change = self._doubt(claim, draft, rivals[0], hold)
        for other in rivals[1:]:
            if other.finding.settles(Relation.CONFLICT) and draft.status == Status.ACTIVE:
                self._ask(claim, draft, other)
        self._shortlist.add(
            draft.id, draft.text, draft.vector, Label(draft.status, draft.tier, draft.user, draft.agent)
        )
        return change

    def _replace(self, claim: Claim, draft: MemoryRow, rival: Neighbour, hold: str) -> ChangeRow:
        op, old = OP_FOR[rival.finding.relation], rival.entry
        if ranked(op, old, draft)[0] is old and (
            old.origin == Origin.HUMAN or claim.origin is not Origin.HUMAN
        ):
            history = Edit(draft, {"status": Status.SUPERSEDED, "successor": old.id}, claim.quotes)
            reason = f"It was said before {old.id}, which contradicts it, so it is kept only as history."
            return self._submit(claim, Operation(op, (history,), reason, claim.signal, targets=(old.id,)), "")
        if op is Op.SUPERSEDE and claim.origin is not Origin.HUMAN:
            hold = hold or "Only a person's statement overturns an entry unasked."
        hold = hold or self.trust.replacing(old, claim.text, claim.origin)
        loss = op is Op.SUPERSEDE and rival.finding.by_model
        hold = hold or (self.trust.losing() if loss else "")
        return self._submit(claim, replace(self._replacement(claim, draft, rival, op), loss=loss), hold)

    def _doubt(self, claim: Claim, draft: MemoryRow, rival: Neighbour, hold: str) -> ChangeRow:
        """Both stay, and a person is asked. A claim that waits anyway is asked about once, not twice."""
        conflict = rival.finding.relation is Relation.CONFLICT
        if hold := hold or (LOOSENS if loosens(rival.entry.text, claim.text) and conflict else ""):
            if conflict and claim.origin is Origin.HUMAN and draft.event_at >= rival.entry.event_at:
                return self._submit(claim, self._replacement(claim, draft, rival, Op.SUPERSEDE), hold)
            return self._submit(claim, self._addition(claim, draft, [rival]), hold)
        change = self._submit(claim, self._addition(claim, draft, [rival]), "")
        self._ask(claim, draft, rival)
        return change

    def _ask(self, claim: Claim, new: MemoryRow, rival: Neighbour) -> None:
        op = OP_FOR[rival.finding.relation]
        winner, loser = ranked(op, rival.entry, new)
        operation = Operation(op, replacement(op, winner, loser), rival.finding.why, claim.signal, UNCLEAR)
        self._ledger.submit(
            replace(operation, targets=(loser.id, winner.id), key=question("pair", winner, loser))
        )

    def _addition(self, claim: Claim, draft: MemoryRow, related: list[Neighbour]) -> Operation:
        reason = " ".join(
            [_GROUNDS[claim.origin], *(f"Compare {one.entry.id}: {one.finding.why}" for one in related)]
        )
        edit = Edit(draft, {"status": Status.ACTIVE}, claim.quotes)
        return Operation(
            Op.ADD, (edit,), reason, claim.signal, targets=tuple(one.entry.id for one in related)
        )

    def _replacement(self, claim: Claim, draft: MemoryRow, rival: Neighbour, op: Op) -> Operation:
        wins, loses = replacement(op, draft, rival.entry)
        edits = (replace(wins, quotes=claim.quotes), loses)
        return Operation(op, edits, rival.finding.why, claim.signal, targets=(rival.entry.id,))

    def _submit(self, claim: Claim, operation: Operation, hold: str) -> ChangeRow:
        dangerous = hold == LOOSENS or bool(risky(claim.text))
        weak = bool(hold and claim.hold)
        return self._ledger.submit(
            replace(operation, hold=hold, quotes=claim.quotes, weak=weak, risky=dangerous)
        )

    def _draft(self, claim: Claim, rivals: list[Neighbour]) -> MemoryRow:
        return self._ledger.draft(
            claim.text,
            claim.vector,
            kind=claim.kind,
            reason=claim.reason,
            origin=claim.origin,
            signal=claim.signal,
            user=claim.scope.user,
            agent=claim.scope.agent,
            tier=first_tier(claim),
            pinned=claim.pinned,
            handwritten=claim.handwritten,
            event_at=max([claim.at, *(one.entry.event_at for one in rivals if claim.explicit)]),
        )


def _repeats(near: list[Neighbour], status: Status) -> Neighbour | None:
    found = [one for one in near if one.entry.status == status and one.finding.settles(Relation.DUPLICATE)]
    return min(found, key=lambda one: one.finding.by_model, default=None)


def _held_if_like_refused(claim: Claim, near: list[Neighbour]) -> Claim:
    """A rewording that code cannot be sure of must not slip past a person's no."""
    for one in near:
        if one.entry.status in (Status.REJECTED, Status.RETRACTED) and not one.finding.certain:
            return replace(
                claim, hold=claim.hold or f"It resembles {one.entry.id}, which a person turned down."
            )
    return claim


def _dropped(claim: Claim, entry: MemoryRow, reason: str) -> Dropped:
    return Dropped(claim.text, reason, claim.quotes[0].quote if claim.quotes else "", entry.id)
