"""One sync's writes, and its record of which lines have been dealt with, so that each acts once."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import select

from dreaming.files import globs
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.reconcile.apply import Applier
from dreaming.pipelines.types import Dropped, Lesson, digest
from dreaming.records import Trigger
from dreaming.scope import Scope
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Quote, edit_of
from dreaming.store.tables.files import LineRow
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Kind, Op, Origin

SIGNAL = "file"
AGENT = "It was read with an agent's token."
MANY = "So many lines went at once that it may have been a mistake."
_FEW = 3


class SyncWriter:
    def __init__(
        self, ledger: Ledger, applier: Applier, vectors: dict[str, bytes], scope: Scope, by_agent: bool
    ) -> None:
        self.ledger, self.scope, self.by_agent = ledger, scope, by_agent
        self._applier, self._vectors = applier, vectors
        self.notes: list[str] = []
        rows = select(LineRow).filter_by(project=scope.project).where(LineRow.by_agent.in_({False, by_agent}))
        self.lines = {row.key: row for row in ledger.db.scalars(rows.order_by(LineRow.by_agent.desc()))}

    def record(self, key: str, memory_id: str, *, typed_in: str = "", removed_in: str = "") -> None:
        """An agent's sync leaves a person's record as it is."""
        if key not in self.lines:
            self.lines[key] = LineRow(project=self.scope.project, key=key, by_agent=self.by_agent)
        if (row := self.lines[key]).by_agent == self.by_agent:
            row.memory_id, row.typed_in, row.removed_in = memory_id, typed_in, removed_in
            self.ledger.db.add(row)

    def place(self, lesson: Lesson) -> ChangeRow | Dropped:
        return self._applier.place(replace(lesson, vector=self._vectors.get(lesson.text)))

    def memory(self, memory_id: str) -> MemoryRow | None:
        memory = self.ledger.db.get(MemoryRow, memory_id)
        ours = memory and memory.project == self.scope.project and self.scope.sees(memory.user, memory.agent)
        return memory if ours else None

    def change(self, op: Op, memory: MemoryRow, reason: str, hold: str, **values: Any) -> None:
        """A person's own change applies under any policy, unless `hold` doubts that it is one."""
        hold = hold or (AGENT if self.by_agent else "")
        key = f"file:{op}:{memory.id}.{memory.version}:{digest(values.get('text', ''))}"
        if hold and self.ledger.asked(key):
            return
        if op is Op.EDIT:
            values["event_at"] = self.ledger.now.isoformat()
        operation = replace(edit_of(op, memory, reason, SIGNAL, **values), hold=hold, key=key if hold else None)
        if op is Op.EDIT and not hold:
            quotes = lesson_of(values["text"], self.ledger.now, self.scope, by_agent=False).quotes
            operation = replace(operation, edits=(replace(operation.edits[0], quotes=quotes),), quotes=quotes)
        self.ledger.submit(operation)


def lesson_of(text: str, at: datetime, scope: Scope, *, by_agent: bool, quote: str = "") -> Lesson:
    origin = Origin.ASSISTANT if by_agent else Origin.HUMAN
    said = Quote(
        session_id=SIGNAL, quote=quote or text, origin=origin, at=at, user=scope.user, event=digest(SIGNAL + text)
    )
    shared = Scope(scope.project)
    basis, hold = (Basis.AGENT, AGENT) if by_agent else (Basis.STATED, "")
    return Lesson(text, Kind.CONVENTION, origin, basis, SIGNAL, at, shared, (said,), hold=hold, always=True)


def for_paths(lesson: Lesson, paths: Sequence[str]) -> Lesson:
    """It holds only there. A rule, though not a mere fact, is also told when a file there is edited."""
    if not (folder := globs.limit_of(paths)):
        return lesson
    triggers = tuple(Trigger(on="path", text=path) for path in globs.tidy(paths) if lesson.kind is not Kind.FACT)
    return replace(lesson, folder=folder, triggers=triggers, always=False)


def too_many(gone: int, among: int) -> str:
    return MANY if (gone == among > 1) or (gone > _FEW and gone * 2 > among) else ""


def stamp_of(version: int, top_version: int) -> str:
    """An undo brings an old version back, but never an old stamp."""
    return str(version) if version == top_version else f"{version}-{top_version}"
