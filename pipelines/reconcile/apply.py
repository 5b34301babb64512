"""Applying decisions: the one place where a lesson changes memory. It runs under the project's lock."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import func, select

from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.policy import Basis, Hold, Standing, Trust, is_recurring, removals_allowed, standing_of, tier_of
from dreaming.pipelines.reconcile.decide import Add, Drop, Reinforce, decide, merged_triggers
from dreaming.pipelines.reconcile.shortlist import Neighbour, Shortlist, past_of
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.types import Dropped, Lesson
from dreaming.records import Trigger
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.catalog import Label
from dreaming.store import projects, revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, question
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Kind, Op, Origin, Relation, State, Status, Tier

OP_FOR = {Relation.DUPLICATE: Op.MERGE, Relation.REFINES: Op.REFINE, Relation.CONFLICT: Op.SUPERSEDE}


class Applier:
    """Make it before the run writes anything. It compares afresh, so a racing run's memories are seen."""

    def __init__(self, runtime: Runtime, ledger: Ledger, judge: Judge) -> None:
        self.ledger, self._judge = ledger, judge
        self.index = runtime.catalog.memories(ledger.db, ledger.project.name)
        """The memories as they stood before this run."""
        self._shortlist = Shortlist(self.index)
        self.trust = Trust(projects.overridden(runtime.settings, ledger.project).policy)
        self._removals: int | None = None

    def place(self, lesson: Lesson, rival: Neighbour | None = None) -> ChangeRow | Dropped:
        """Decide on a lesson against memory as it now stands, and carry that out. It was to replace `rival`."""
        kept = standing_of(lesson) is not Standing.DROPPED
        near = self._shortlist.neighbours(self.ledger.db, self._judge, lesson) if kept else []
        match decide(lesson, near, self.trust, self.ledger.now):
            case Drop(reason, memory_id):
                return Dropped(lesson.text, reason, lesson.quotes[0].quote if lesson.quotes else "", memory_id)
            case Reinforce() as decision:
                return self._reinforce(lesson, decision)
            case Add(replaces=None) as decision if rival:
                return self._add(replace(decision, hold=lesson.hold, replaces=rival, outdated_by=None))
            case Add() as decision:
                return self._add(decision)

    def losing(self) -> str:
        """Takes one removal from the loss cap. Ask last, when nothing else holds the change."""
        if self._removals is None:
            db, project = self.ledger.db, self.ledger.project.name
            active = select(func.count(MemoryRow.id)).filter_by(project=project, status=Status.ACTIVE)
            lost = select(func.count(ChangeRow.id)).filter_by(project=project, loss=True, state=State.APPLIED)
            lost = lost.where(ChangeRow.created_at > self.ledger.now - timedelta(days=30))
            self._removals = removals_allowed(db.scalars(active).one(), db.scalars(lost).one())
        self._removals -= 1
        return "" if self._removals >= 0 else Hold.CAPPED

    def redo(self, change: ChangeRow) -> ChangeRow | None:
        """Retire a stale proposal, and propose its lesson again against memory as it now is."""
        draft = self.ledger.memory(change.memory_id)
        waiting = draft.status == Status.PROPOSED
        edits = [Edit(draft, {"status": Status.VOID})] if waiting else []
        self.ledger.step(change, "expire", edits, state=State.STALE, note="A memory that it touches changed.")
        if not waiting:
            return None  # What changed is compared with its neighbours on the next night.
        lesson = replace(lesson_in(self.ledger, draft), hold=change.hold if change.weak else Hold.AGAIN)
        outcome = self.place(lesson, self._former_rival(change))
        return outcome if isinstance(outcome, ChangeRow) else None

    def redo_stale(self) -> None:
        waiting = select(ChangeRow).filter_by(project=self.ledger.project.name, state=State.PENDING)
        for change in self.ledger.db.scalars(waiting.where(ChangeRow.op != Op.ADD)).all():
            if change.state == State.PENDING and is_stale(self.ledger, change):
                self.redo(change)

    def _former_rival(self, change: ChangeRow) -> Neighbour | None:
        """What a proposal contradicted, in its present words, or the memory that has taken the place of that."""
        db = self.ledger.db
        old = heir_of(self.ledger, self.ledger.memory(change.plan[1]["id"])) if change.plan[1:] else None
        if old is None or change.op != Op.SUPERSEDE:
            return None
        finding = Finding(Relation.CONFLICT, False, "It contradicted this memory as it stood before.")
        return Neighbour(old, Pair(old.text, change.text, None), finding, past_of(db, old))

    def _reinforce(self, lesson: Lesson, decision: Reinforce) -> ChangeRow:
        memory, proposal = decision.known.memory, decision.known.past.proposal
        edit = Edit(memory, decision.values, decision.quotes)
        if proposal and memory.status == Status.PROPOSED:
            if decision.quotes:
                self.ledger.step(proposal, "support", [edit])
            return proposal
        confirmed = decision.values.get("trial") is False
        reason = "It was on trial, and this confirms it." if confirmed else "Already known; this is more evidence."
        operation = Operation(Op.REINFORCE, (edit,), reason, lesson.signal, targets=(memory.id,), quotes=lesson.quotes)
        return self.ledger.submit(operation)

    def _add(self, decision: Add) -> ChangeRow:
        lesson = decision.lesson
        if (waiting := decision.takes_over) and waiting.past.proposal:
            void = [Edit(waiting.memory, {"status": Status.VOID})]
            self.ledger.step(waiting.past.proposal, "expire", void, state=State.STALE, note="Better evidence came.")
        draft = self._draft(decision)
        operation = self._operation(decision, draft)
        hold = decision.hold or (self.losing() if operation.loss else "")
        weak = bool(hold) and standing_of(lesson) is not Standing.ACTIVE
        dangerous = hold in (Hold.LOOSENS, Hold.RISKY_FIX) or bool(risky(lesson.text))
        change = self.ledger.submit(replace(operation, hold=hold, quotes=lesson.quotes, weak=weak, risky=dangerous))
        # Otherwise the night compares it with its neighbours.
        draft.examined = (
            draft.status == Status.ACTIVE
            and self._judge.has_model
            and not lesson.repeats
            and all(self._judge.has_examined(one.pair) for one in decision.alike)
        )
        for rival in decision.disputes if draft.status == Status.ACTIVE else ():
            self._ask(lesson, draft, rival)
        self._shortlist.add(
            draft.id, draft.text, draft.vector, Label(draft.status, draft.tier, draft.user, draft.agent)
        )
        return change

    def _operation(self, decision: Add, draft: MemoryRow) -> Operation:
        lesson = decision.lesson
        if later := decision.outdated_by:
            history = Edit(draft, {"status": Status.SUPERSEDED, "successor": later.id}, lesson.quotes)
            reason = f"It was said before {later.id}, which contradicts it, so it is kept only as history."
            return Operation(Op.SUPERSEDE, (history,), reason, lesson.signal, targets=(later.id,))
        if rival := decision.replaces:
            op = OP_FOR[rival.finding.relation]
            wins, loses = replacement(op, draft, rival.memory)
            loss = op is Op.SUPERSEDE and rival.finding.by_model and not rival.memory.trial
            edits = (replace(wins, quotes=lesson.quotes), loses)
            return Operation(op, edits, rival.finding.why, lesson.signal, targets=(rival.memory.id,), loss=loss)
        alike = tuple(one.memory.id for one in decision.alike)
        trial = ["It is on trial: told only when its trigger fires."] if decision.trial else []
        reason = " ".join([lesson.basis.sentence, *trial, *(f"It may bear on {one}." for one in alike)])
        return Operation(
            Op.ADD, (Edit(draft, {"status": Status.ACTIVE}, lesson.quotes),), reason, lesson.signal, targets=alike
        )

    def _ask(self, lesson: Lesson, new: MemoryRow, rival: Neighbour) -> None:
        winner, loser = ranked(Op.SUPERSEDE, rival.memory, new)
        edits = replacement(Op.SUPERSEDE, winner, loser)
        operation = Operation(
            Op.SUPERSEDE, edits, rival.finding.why, lesson.signal, Hold.UNCLEAR, (loser.id, winner.id)
        )
        self.ledger.submit(replace(operation, key=question("pair", winner, loser)))

    def _draft(self, decision: Add) -> MemoryRow:
        lesson, rival = decision.lesson, decision.replaces
        refined = rival.memory if rival and rival.finding.relation is not Relation.CONFLICT else None
        sessions = lesson.sessions | {quote.session_id for quote in (rival.past.quotes if rival and refined else ())}
        rivals = [one.memory.event_at for one in decision.alike if lesson.explicit]
        return self.ledger.draft(
            lesson.text,
            lesson.vector,
            kind=lesson.kind,
            reason=lesson.reason,
            origin=lesson.origin,
            signal=lesson.signal,
            user=lesson.scope.user,
            agent=lesson.scope.agent,
            tier=tier_of(lesson, len(sessions)),
            pinned=lesson.pinned,
            handwritten=lesson.handwritten,
            event_at=max([lesson.at, *(min(at, self.ledger.now) for at in rivals)]),
            triggers=merged_triggers(refined, lesson) if refined else [one.model_dump() for one in lesson.triggers],
            trial=decision.trial,
            recurring=is_recurring(lesson, len(sessions)),
            until=lesson.until,
            branch=lesson.branch,
            folder=lesson.folder,
        )


def is_stale(ledger: Ledger, change: ChangeRow) -> bool:
    if change.op == Op.EDIT and (wanted := change.plan and change.plan[0]["values"].get("triggers")):
        held = ledger.memory(change.memory_id).triggers  # A change of triggers makes no new version.
        if not any(wanted == [one | {"off": True} if one is off else one for one in held] for off in held):
            return True
    return any(ledger.memory(planned["id"]).version != planned["version"] for planned in change.plan)


def heir_of(ledger: Ledger, memory: MemoryRow) -> MemoryRow | None:
    """The memory itself if it is active, or else the active one that took its place."""
    seen = {memory.id}
    while memory.status == Status.SUPERSEDED and memory.successor and memory.successor not in seen:
        seen.add(memory.successor)
        memory = ledger.db.get(MemoryRow, memory.successor) or memory
    return memory if memory.status == Status.ACTIVE else None


def lesson_in(ledger: Ledger, memory: MemoryRow) -> Lesson:
    """A stored memory as a lesson again, to be decided on afresh."""
    return Lesson(
        text=memory.text,
        kind=Kind(memory.kind),
        origin=Origin(memory.origin),
        basis=Basis.STATED if memory.origin == Origin.HUMAN else Basis.AGENT,
        signal=memory.signal,
        at=memory.event_at,
        scope=Scope(memory.project, memory.user, memory.agent),
        quotes=tuple(revisions.quotes_of(ledger.db, [memory.id])),
        reason=memory.reason,
        always=memory.tier == Tier.HOT and not memory.recurring,
        triggers=tuple(map(Trigger.model_validate, memory.triggers)),
        until=memory.until,
        branch=memory.branch,
        folder=memory.folder,
        pinned=memory.pinned,
        handwritten=memory.handwritten,
        vector=memory.vector,
    )


def replacement(op: Op, winner: MemoryRow, loser: MemoryRow) -> tuple[Edit, Edit]:
    """A contradiction hands on only its pin. A merge or a refinement hands on its evidence and its place too."""
    values: dict[str, Any] = {"status": Status.ACTIVE, "pinned": winner.pinned or loser.pinned}
    absorbs: tuple[str, ...] = ()
    if op is not Op.SUPERSEDE or values["pinned"]:
        values["tier"] = next(tier for tier in Tier if tier in (winner.tier, loser.tier))
        values["recurring"] = all(one.recurring for one in (winner, loser) if one.tier == values["tier"])
    if op is not Op.SUPERSEDE:
        values |= {
            "event_at": max(winner.event_at, loser.event_at).isoformat(),
            "reason": winner.reason or loser.reason,
            "origin": Origin.HUMAN if loser.origin == Origin.HUMAN else winner.origin,
            "trial": winner.trial and loser.trial,
            "triggers": winner.triggers or loser.triggers,
        }
        absorbs = (loser.id,)
    retired = {"status": Status.SUPERSEDED, "successor": winner.id}
    return Edit(winner, values, absorbs=absorbs), Edit(loser, retired)


def ranked(op: Op, old: MemoryRow, new: MemoryRow) -> tuple[MemoryRow, MemoryRow]:
    """Winner and loser. A repeat keeps the old wording; a conflict goes by event time, not by arrival."""
    keeps_old = op is Op.MERGE or (op is Op.SUPERSEDE and new.event_at < old.event_at)
    return (old, new) if keeps_old else (new, old)
