"""The one place that writes memory, always together with its log rows."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.store import projects, revisions
from dreaming.store.base import new_id
from dreaming.store.database import give_way
from dreaming.store.operations import Edit, Operation
from dreaming.store.tables.memory import ChangeRow, MemoryRow, RevisionRow, RunRow, StepRow
from dreaming.vocabulary import Op, Origin, State, Status

T = TypeVar("T")
_ALL_AT_ONCE = 25
_RISK = {Op.SUPERSEDE: 40, Op.ARCHIVE: 35, Op.RESCOPE: 35, Op.EDIT: 30, Op.MERGE: 25, Op.REFINE: 20}


class Ledger:
    """One run's writes to one project. Making it takes the project's lock for the rest of the transaction."""

    def __init__(self, db: Session, project: str, kind: str, actor: str, now: datetime) -> None:
        self.db, self.actor, self.now, self._kind = db, actor, now, kind
        self.project = projects.claim(db, project)
        self.changes: dict[str, ChangeRow] = {}
        """Every change that this run made or moved, in order."""

    @cached_property
    def run(self) -> RunRow:
        """Made on first use, so that doing nothing leaves no run."""
        run = RunRow(id=new_id("r"), project=self.project.name, kind=self._kind, actor=self.actor, at=self.now)
        self.db.add(run)
        self.db.flush()
        return run

    def paced(self, items: Collection[T]) -> Iterator[T]:
        """The items of a run that may be long. If they are many, what is done may be committed between two of them.

        Use it only where running again would finish what a crash left half done.
        """
        for item in items:
            if len(items) > _ALL_AT_ONCE:
                self.give_way()
            yield item

    def give_way(self) -> None:
        if give_way(self.db):
            self.project.revision += 1  # An index may have read the committed part, and asks only for what is newer.

    def memory(self, memory_id: str) -> MemoryRow:
        memory = self.db.get(MemoryRow, memory_id)
        if memory is None or memory.project != self.project.name:
            raise NotFound(f"Project {self.project.name} has no memory {memory_id!r}. See `dreaming list --all`.")
        return memory

    def change(self, change_id: str) -> ChangeRow:
        change = self.db.get(ChangeRow, change_id)
        if change is None or change.project != self.project.name:
            raise NotFound(f"Project {self.project.name} has no change {change_id!r}. See `dreaming review list`.")
        return change

    def draft(self, text: str, vector: bytes | None, **columns: Any) -> MemoryRow:
        """A memory that is nothing yet. The operation that follows gives it a status."""
        memory = MemoryRow(
            id=new_id("m"),
            project=self.project.name,
            text=text,
            status=Status.VOID,
            anchors=revisions.anchor_lines(text),
            vector=vector,
            embedded=vector is not None,
            created_at=self.now,
            changed_at=self.now,
            **columns,
        )
        self.db.add(memory)
        self.db.flush()
        return memory

    def asked(self, key: str) -> bool:
        return asked(self.db, self.project.name, key)

    def submit(self, operation: Operation) -> ChangeRow:
        """Apply the operation, or, if it has a hold, file it as a proposal."""
        change = self._file(operation)
        if not operation.hold:
            self.step(change, "apply", operation.edits, state=State.APPLIED)
            return change
        at_once = [
            Edit(edit.memory, {"status": Status.PROPOSED} if edit.memory.status == Status.VOID else {}, edit.quotes)
            for edit in operation.edits
            if edit.memory.status == Status.VOID or edit.quotes
        ]
        self.step(change, "propose", at_once, state=State.PENDING)
        change.plan = [
            {"id": edit.memory.id, "version": edit.memory.version, "values": edit.values, "absorbs": edit.absorbs}
            for edit in operation.edits
        ]
        return change

    def refuse(self, operation: Operation) -> ChangeRow:
        """Keep a record of an operation that is not carried out."""
        change = self._file(operation)
        self.step(change, "reject", (), state=State.REJECTED)
        return change

    def step(self, change: ChangeRow, action: str, edits: Sequence[Edit], **fields: Any) -> StepRow:
        """Make the edits, set `fields` on the change, and log both."""
        return self.log(change, action, [revisions.revise(self.db, edit) for edit in edits], fields)

    def log(self, change: ChangeRow, action: str, revisions: list[RevisionRow], fields: dict[str, Any]) -> StepRow:
        fields = {"state": change.state} | fields
        step = StepRow(
            id=new_id("s"),
            project=self.project.name,
            revision=self.project.revision,
            run_id=self.run.id,
            change_id=change.id,
            action=action,
            actor=self.actor,
            at=self.now,
            before={name: getattr(change, name) for name in fields},
            after=fields,
        )
        for name, value in fields.items():
            setattr(change, name, value)
        for revision in revisions:
            memory = self.memory(revision.memory_id)
            revision.step_id, memory.revision = step.id, self.project.revision
            if revision.before["version"] != revision.after["version"]:
                memory.changed_at = self.now
        self.db.add(step)
        self.db.flush()
        self.db.add_all(revisions)
        self.changes[change.id] = change
        return step

    def _file(self, operation: Operation) -> ChangeRow:
        first = operation.edits[0]
        change = ChangeRow(
            id=new_id("c"),
            project=self.project.name,
            run_id=self.run.id,
            op=operation.op,
            state=State.UNDONE,  # What it goes back to when its first step is undone.
            memory_id=first.memory.id,
            text=first.values.get("text", first.memory.text),
            reason=operation.reason,
            hold=operation.hold,
            signal=operation.signal,
            risk=_risk(operation),
            targets=list(operation.targets),
            quotes=[quote.model_dump(mode="json") for quote in operation.quotes],
            plan=[],
            key=operation.key,
            weak=operation.weak,
            loss=operation.loss and not operation.hold,
            created_at=self.now,
        )
        self.db.add(change)
        self.db.flush()
        return change


def asked(db: Session, project: str, key: str) -> bool:
    """Whether this question waits for a person, or one has answered it, if only by undoing."""
    answered = or_(ChangeRow.state.in_([State.PENDING, State.UNDONE]), ChangeRow.decided_by.is_not(None))
    return db.scalar(select(ChangeRow.id).filter_by(project=project, key=key).where(answered).limit(1)) is not None


def _risk(operation: Operation) -> int:
    """From 10 to 100: how much harm a careless approval could do. It orders the review queue."""
    touched = [edit.memory for edit in operation.edits]
    protected = any(memory.pinned or memory.handwritten for memory in touched)
    foreign = touched[0].origin == Origin.CONTENT
    return min(100, _RISK.get(operation.op, 10) + 40 * operation.risky + 30 * protected + 35 * foreign)
