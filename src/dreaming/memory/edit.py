"""A person's own changes to memories. They apply at once, under any policy, and can be undone."""

from collections.abc import Sequence
from typing import Any

from dreaming.errors import Conflict, NotFound
from dreaming.pipelines.types import statement
from dreaming.records import Change, RunResult, Trigger
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.embeddings import fill_vectors
from dreaming.store import undo as undoing
from dreaming.store import views
from dreaming.store.operations import edit_of
from dreaming.vocabulary import LISTED, Op, Status, Tier

_DONE = {
    Op.FORGET: "removed it, so it stays out",
    Op.ARCHIVE: "archived it",
    Op.RESTORE: "restored it",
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
        with self._runtime.ledger(self._project, "edit", self._actor) as ledger:
            memory = ledger.memory(memory_id)
            if memory.status not in LISTED:
                raise NotFound(f"{memory_id} is only a draft. See `dreaming review list`.")
            if self._version not in (None, memory.version):
                raise Conflict(f"Memory {memory_id} has changed since you looked at it. Nothing was overwritten.")
            done = "changed when it is told" if "triggers" in values else _DONE[op]
            change = ledger.submit(edit_of(op, memory, f"A person {done}.", "person", **values))
            return views.changes(ledger.db, [change])[0]
