"""Deciding what each claim does to memory, and applying that. It runs under the project's lock."""

from dataclasses import replace

from sqlalchemy import select

from dreaming.pipelines.compare.judge import Judge
from dreaming.pipelines.policy import LOOSENS, UNCLEAR, Trust, first_tier
from dreaming.pipelines.reconcile import Neighbour, Shortlist
from dreaming.pipelines.reconcile.claims import Claim
from dreaming.pipelines.reconcile.known import recognize
from dreaming.pipelines.reconcile.replacements import OP_FOR, ranked, replacement
from dreaming.pipelines.signals.risk import loosens, risky
from dreaming.pipelines.types import Dropped
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.catalog import Label
from dreaming.store import projects, revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, question
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Kind, Op, Origin, Relation, State, Status

_GROUNDS = {
    Origin.HUMAN: "A person stated it.",
    Origin.TOOL: "A session showed it.",
    Origin.ASSISTANT: "An agent said so.",
    Origin.CONTENT: "It stood in a file, page or paste.",
}


class Decider:
    """Make it before the run writes anything. It compares afresh, so a racing run's memories are seen."""

    def __init__(self, runtime: Runtime, ledger: Ledger, judge: Judge) -> None:
        self._ledger, self._judge = ledger, judge
        self.index = runtime.catalog.memories(ledger.db, ledger.project.name)
        """The memories as they stood before this run."""
        self._shortlist = Shortlist(self.index)
        self.trust = Trust(ledger, projects.settings_of(ledger.db, ledger.project.name, runtime.settings).policy)

    def place(self, claim: Claim) -> ChangeRow | Dropped:
        near = self._shortlist.neighbours(self._ledger.db, self._judge, claim)
        outcome = recognize(self._ledger, claim, near)
        if not isinstance(outcome, Claim):
            return outcome
        active = [one for one in near if one.memory.status == Status.ACTIVE]
        return self._learn(outcome, [one for one in active if not one.finding.settles(Relation.DISTINCT)])

    def _learn(self, claim: Claim, related: list[Neighbour]) -> ChangeRow:
        """A new memory, which replaces the one that it clearly refines or contradicts, and asks about any doubt."""
        rivals = [
            one for one in related if (one.memory.user, one.memory.agent) == (claim.scope.user, claim.scope.agent)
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
        op, old = OP_FOR[rival.finding.relation], rival.memory
        if op is Op.SUPERSEDE and _is_outdated(draft, old):
            history = Edit(draft, {"status": Status.SUPERSEDED, "successor": old.id}, claim.quotes)
            reason = f"It was said before {old.id}, which contradicts it, so it is kept only as history."
            return self._submit(claim, Operation(op, (history,), reason, claim.signal, targets=(old.id,)), "")
        if op is Op.SUPERSEDE and claim.origin is not Origin.HUMAN:
            hold = hold or "Only a person's statement overturns a memory unasked."
        hold = hold or self.trust.replacing(old, claim.text, claim.origin)
        loss = op is Op.SUPERSEDE and rival.finding.by_model
        hold = hold or (self.trust.losing() if loss else "")
        return self._submit(claim, replace(self._replacement(claim, draft, rival, op), loss=loss), hold)

    def _doubt(self, claim: Claim, draft: MemoryRow, rival: Neighbour, hold: str) -> ChangeRow:
        """Both stay, and a person is asked. A claim that waits anyway is asked about once, not twice."""
        conflict = rival.finding.relation is Relation.CONFLICT
        if hold := hold or (LOOSENS if loosens(rival.memory.text, claim.text) and conflict else ""):
            if conflict and claim.origin is Origin.HUMAN and not _is_outdated(draft, rival.memory):
                return self._submit(claim, self._replacement(claim, draft, rival, Op.SUPERSEDE), hold)
            return self._submit(claim, self._addition(claim, draft, [rival]), hold)
        change = self._submit(claim, self._addition(claim, draft, [rival]), "")
        self._ask(claim, draft, rival)
        return change

    def _ask(self, claim: Claim, new: MemoryRow, rival: Neighbour) -> None:
        op = OP_FOR[rival.finding.relation]
        winner, loser = ranked(op, rival.memory, new)
        operation = Operation(op, replacement(op, winner, loser), rival.finding.why, claim.signal, UNCLEAR)
        self._ledger.submit(replace(operation, targets=(loser.id, winner.id), key=question("pair", winner, loser)))

    def _addition(self, claim: Claim, draft: MemoryRow, related: list[Neighbour]) -> Operation:
        reason = " ".join([_GROUNDS[claim.origin], *(f"It may bear on {one.memory.id}." for one in related)])
        edit = Edit(draft, {"status": Status.ACTIVE}, claim.quotes)
        return Operation(Op.ADD, (edit,), reason, claim.signal, targets=tuple(one.memory.id for one in related))

    def _replacement(self, claim: Claim, draft: MemoryRow, rival: Neighbour, op: Op) -> Operation:
        wins, loses = replacement(op, draft, rival.memory)
        edits = (replace(wins, quotes=claim.quotes), loses)
        return Operation(op, edits, rival.finding.why, claim.signal, targets=(rival.memory.id,))

    def _submit(self, claim: Claim, operation: Operation, hold: str) -> ChangeRow:
        dangerous = hold == LOOSENS or bool(risky(claim.text))
        weak = bool(hold and claim.hold)
        return self._ledger.submit(replace(operation, hold=hold, quotes=claim.quotes, weak=weak, risky=dangerous))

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
            event_at=max([claim.at, *(one.memory.event_at for one in rivals if claim.explicit)]),
        )


def _is_outdated(new: MemoryRow, old: MemoryRow) -> bool:
    """Whether time alone settles a conflict for the old memory.

    It does not against a person's word, unless the old one is a person's too. Nor does it for a pinned or
    hand-written memory, whose date is only when we were told of it.
    """
    outranked = new.origin == Origin.HUMAN and (old.origin != Origin.HUMAN or old.pinned or old.handwritten)
    return new.event_at < old.event_at and not outranked


def is_stale(ledger: Ledger, change: ChangeRow) -> bool:
    return any(ledger.memory(planned["id"]).version != planned["version"] for planned in change.plan)


def redo(ledger: Ledger, decider: Decider, change: ChangeRow) -> ChangeRow | None:
    """Retire a stale proposal, and propose its lesson again against memory as it now is."""
    draft = ledger.memory(change.memory_id)
    waiting = draft.status == Status.PROPOSED
    edits = [Edit(draft, {"status": Status.VOID})] if waiting else []
    ledger.step(change, "expire", edits, state=State.STALE, note="A memory that it touches changed.")
    if not waiting:
        return None  # What changed is compared with its neighbours on the next night.
    claim = Claim(
        text=draft.text,
        kind=Kind(draft.kind),
        origin=Origin(draft.origin),
        signal=draft.signal,
        at=draft.event_at,
        scope=Scope(draft.project, draft.user, draft.agent),
        quotes=tuple(revisions.quotes_of(ledger.db, [draft.id])),
        reason=draft.reason,
        hold=change.hold if change.weak else "It is proposed again, because a memory that it touched has changed.",
        pinned=draft.pinned,
        handwritten=draft.handwritten,
        vector=draft.vector,
    )
    outcome = decider.place(claim)
    return outcome if isinstance(outcome, ChangeRow) else None


def redo_stale(ledger: Ledger, decider: Decider) -> None:
    waiting = select(ChangeRow).filter_by(project=ledger.project.name, state=State.PENDING)
    for change in ledger.db.scalars(waiting.where(ChangeRow.op != Op.ADD)).all():
        if change.state == State.PENDING and is_stale(ledger, change):
            redo(ledger, decider, change)
