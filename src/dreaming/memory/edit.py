"""A person's own changes to memories. They apply at once, under any policy, and can be undone.

Only a change that contradicts a protected memory waits, as a conflict in the inbox.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dreaming.errors import Conflict, NotFound
from dreaming.memory.comparison import Clashes, Comparison, in_place_of, merged_into
from dreaming.pipelines.policy import Hold, overrules
from dreaming.pipelines.reconcile.apply import heir_of
from dreaming.pipelines.types import statement
from dreaming.records import Change, RunResult, Trigger
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.embeddings import fill_vectors
from dreaming.store import revisions, views
from dreaming.store import undo as undoing
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, edit_of
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import LISTED, Op, Origin, State, Status, Tier

_DONE = {
    Op.FORGET: "removed it, so it stays out",
    Op.ARCHIVE: "archived it",
    Op.RESTORE: "restored it",
    Op.REINFORCE: "confirmed it, so its trial is over",
    Op.PIN: "pinned it",
    Op.UNPIN: "unpinned it",
    Op.EDIT: "reworded it",
    Op.RESCOPE: "changed whom it is for",
}


class Editor:
    """`version`, where given, is the one that the person was looking at; a later one is never overwritten."""

    def __init__(self, runtime: Runtime, project: str, actor: str, version: int | None = None) -> None:
        self._runtime, self._project, self._actor, self._version = runtime, project, actor, version

    def forget(self, memory_id: str) -> Change:
        return self._change(Op.FORGET, memory_id, status=Status.RETRACTED)

    def archive(self, memory_id: str) -> Change:
        return self._change(Op.ARCHIVE, memory_id, status=Status.ARCHIVED)

    def restore(self, memory_id: str) -> Change:
        now = self._runtime.clock().isoformat()
        return self._change(Op.RESTORE, memory_id, status=Status.ACTIVE, successor=None, event_at=now)

    def confirm(self, memory_id: str) -> Change:
        return self._change(Op.REINFORCE, memory_id, trial=False, event_at=self._runtime.clock().isoformat())

    def pin(self, memory_id: str) -> Change:
        return self._change(Op.PIN, memory_id, pinned=True, tier=Tier.HOT)

    def unpin(self, memory_id: str) -> Change:
        return self._change(Op.UNPIN, memory_id, pinned=False)

    def edit(self, memory_id: str, text: str) -> Change:
        change = self._change(Op.EDIT, memory_id, text=statement(text), event_at=self._runtime.clock().isoformat())
        fill_vectors(self._runtime.store, self._runtime.embedder, self._project)
        return change

    def rescope(self, memory_id: str, user: str | None, agent: str | None) -> Change:
        scope = Scope(self._project, user, agent)
        return self._change(Op.RESCOPE, memory_id, user=scope.user, agent=scope.agent)

    def retrigger(self, memory_id: str, triggers: Sequence[Trigger]) -> Change:
        return self._change(Op.EDIT, memory_id, triggers=[trigger.model_dump() for trigger in triggers])

    def undo(self, change_or_run: str) -> RunResult:
        with self._runtime.ledger(self._project, "undo", self._actor) as ledger:
            undoing.undo(ledger, change_or_run)
            return RunResult(run_id=ledger.run.id, changes=views.changes(ledger.db, list(ledger.changes.values())))

    def _change(self, op: Op, memory_id: str, **values: Any) -> Change:
        comparison = Comparison(self._runtime, self._project)
        with self._runtime.store.read() as db:
            seen = db.get(MemoryRow, memory_id)
        if seen and seen.project == self._project:
            comparison.consult([(Edit(seen, values), None)])
        with self._runtime.ledger(self._project, "edit", self._actor) as ledger:
            memory = ledger.memory(memory_id)
            if memory.status not in LISTED:
                raise NotFound(f"{memory_id} is only a draft. See `dreaming review list`.")
            if self._version not in (None, memory.version):
                raise Conflict(f"Memory {memory_id} has changed since you looked at it. Nothing was overwritten.")
            if op is Op.REINFORCE and not (memory.trial and memory.status == Status.ACTIVE):
                raise Conflict(f"Memory {memory_id} is not on trial, so there is nothing to confirm.")
            done = "changed when it is told" if "triggers" in values else _DONE[op]
            operation = edit_of(op, memory, f"A person {done}.", "person", **values)
            clashes = comparison.clashes(ledger, operation.edits[0])
            change = ledger.submit(_reconciled(ledger, operation, clashes))
            if change.state == State.APPLIED:
                comparison.follow_up(ledger, memory, clashes)
            return views.changes(ledger.db, [change])[0]


def _reconciled(ledger: Ledger, operation: Operation, clashes: Clashes) -> Operation:
    """A restored memory takes its place back, and a person's words take the place of those that they contradict."""
    [edit] = operation.edits
    restored = operation.op is Op.RESTORE and edit.memory.status == Status.SUPERSEDED
    heir = heir_of(ledger, edit.memory) if restored else None
    rivals = list({one.id: one for one in (heir, *(rival.memory for rival in clashes.against)) if one}.values())
    if rivals:
        edits, targets = tuple(in_place_of(edit, rivals)), tuple(one.id for one in rivals)
        reason = f"{operation.reason} It takes the place of {' and '.join(targets)}."
        if hold := next(filter(None, (_hold(ledger, one, is_heir=one is heir) for one in rivals)), ""):
            return replace(operation, op=Op.SUPERSEDE, edits=edits, hold=hold, targets=targets)
        return replace(operation, edits=edits, reason=reason, targets=(*operation.targets, *targets))
    if same := clashes.same:
        reason = f"{operation.reason} Memory {same.id} said it already, and took its evidence."
        edits = tuple(merged_into(edit, same))
        return replace(operation, edits=edits, reason=reason, targets=(*operation.targets, same.id))
    return operation


def _hold(ledger: Ledger, rival: MemoryRow, *, is_heir: bool) -> str:
    """Whoever restores a memory knows what replaced it, so only a pin or a file holds that back."""
    if rival.pinned or rival.handwritten:
        return Hold.PINNED if rival.pinned else Hold.HANDWRITTEN
    speakers = {one.user for one in revisions.quotes_of(ledger.db, [rival.id]) if one.origin is Origin.HUMAN}
    return Hold.OVERRULES if not is_heir and overrules({ledger.actor}, speakers) else ""
