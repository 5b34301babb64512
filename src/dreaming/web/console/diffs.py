"""Text with its differences marked: a change as a before and after, and a turn with the words quoted from it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.memory.proposals import RISKS
from dreaming.records import Change, Memory, Step
from dreaming.store import views
from dreaming.store.tables.memory import ChangeRow, MemoryRow, RevisionRow, StepRow
from dreaming.text.redline import Piece
from dreaming.transcripts.model import Turn
from dreaming.vocabulary import Op, State, Status

_SIMILAR = 3
_UNTOLD = ("version", "event_at", "text", "successor", "reason", "origin", "handwritten")
_DRAFTS = (Status.VOID, Status.PROPOSED, Status.REJECTED)
_LINE = 80
"""A line takes the room of this many characters, however short it is."""


@dataclass(frozen=True)
class ChangeDiff:
    """A change with the memories on each side of it."""

    change: Change
    memory: Memory
    old: Memory | None
    similar: list[Memory]
    stale: bool
    original: str
    """The words that were proposed, which a reviewer may have changed since."""
    also: list[Memory]
    """The memories that it would replace besides `old`."""
    retriggers: bool
    """It would change when its memory is told, and not the words."""

    @property
    def risk(self) -> str:
        return next(name for name, band in RISKS.items() if self.change.risk in band)

    @property
    def reason(self) -> str:
        """Less the sentences about similar memories, which the card shows in full."""
        sentences = re.split(r"(?<=\.) ", self.change.reason)
        return " ".join(one for one in sentences if not any(other.id in one for other in self.similar))

    @property
    def removes(self) -> bool:
        return self.change.op in (Op.ARCHIVE, Op.FORGET)

    @property
    def asks_for_words(self) -> bool:
        """A proposal to reword a memory that leaves the new wording to the person."""
        change = self.change
        unchanged = change.text == self.memory.text and not self.retriggers
        return change.op == Op.EDIT and change.state == State.PENDING and unchanged

    @property
    def has_rival(self) -> bool:
        return self.old is not None and self.old.id != self.memory.id


@dataclass(frozen=True)
class StepDiff:
    """One step of the history, as a diff. With neither `before` nor `after`, no wording changed."""

    step: Step
    change: Change
    before: str | None
    after: str | None

    @property
    def reworded_from(self) -> str | None:
        """The proposal's own words, if this step approved it in others."""
        drafts = (edit for edit in self.step.edits if edit.before.get("status") == Status.PROPOSED)
        return next((str(edit.before["text"]) for edit in drafts if "text" in edit.before), None)

    @property
    def moves(self) -> list[tuple[str, object, object]]:
        """What else became of the memory that the change is about."""
        return [
            (name, edit.before[name], now)
            for edit in self.step.edits
            if edit.memory_id == self.change.memory_id and edit.before.get("status") not in _DRAFTS
            for name, now in edit.after.items()
            if name not in _UNTOLD
        ]


@dataclass(frozen=True)
class Excerpt:
    number: int
    turn: Turn
    pieces: list[Piece]
    cut: bool


class _Wordings:
    """What some memories said at any step, worked out backwards from what they say now."""

    def __init__(self, db: Session, memory_ids: set[str]) -> None:
        self._now = {row.id: row.text for row in _rows(db, memory_ids)}
        was = RevisionRow.before["text"].as_string()
        edits = select(RevisionRow.memory_id, RevisionRow.step_id, was).order_by(RevisionRow.step_id)
        self._edits = db.execute(edits.where(RevisionRow.memory_id.in_(memory_ids), was.is_not(None))).all()

    def after(self, step: Step, memory_id: str | None) -> str | None:
        later = (was for edited, step_id, was in self._edits if edited == memory_id and step_id > step.id)
        return next(later, self._now.get(memory_id or ""))


def of_changes(db: Session, changes: Sequence[Change]) -> list[ChangeDiff]:
    planned = select(ChangeRow.id, ChangeRow.plan).where(ChangeRow.id.in_([one.id for one in changes]))
    plans = {row.id: row.plan for row in db.execute(planned)}
    named = [one for change in changes for one in (change.memory_id, *change.targets[:_SIMILAR])]
    named += [edit["id"] for plan in plans.values() for edit in plan]
    memories = {memory.id: memory for memory in views.memories(db, _rows(db, named))}
    originals = _originals(db, [one.id for one in changes if one.decided_by])
    return [_of_change(one, memories, plans[one.id], originals.get(one.id, one.text)) for one in changes]


def of_steps(db: Session, steps: Sequence[Step]) -> list[StepDiff]:
    rows = db.scalars(select(ChangeRow).where(ChangeRow.id.in_([step.change_id for step in steps]))).all()
    changes = {change.id: change for change in views.changes(db, rows)}
    named = {edit.memory_id for step in steps for edit in step.edits} | {row.memory_id for row in rows}
    wordings = _Wordings(db, named | {target for row in rows for target in row.targets[:1]})
    return [StepDiff(step, changes[step.change_id], *_sides(step, changes[step.change_id], wordings)) for step in steps]


def excerpt(number: int, turn: Turn, quotes: Sequence[str], room: int) -> Excerpt:
    """`room` is how many characters to keep at each end of a stretch that is not quoted."""
    pieces = [piece for piece in _pieces(turn.full_text, quotes) if piece.text]
    shown = [piece if piece.marked else Piece(_shortened(piece.text, room), False) for piece in pieces]
    return Excerpt(number, turn, shown, shown != pieces)


def _of_change(change: Change, memories: dict[str, Memory], plan: list[dict[str, Any]], original: str) -> ChangeDiff:
    versions = {edit["id"]: edit["version"] for edit in plan}
    retriggers = bool(plan) and list(plan[0]["values"]) == ["triggers"]
    similar = [memories[one] for one in change.targets[:_SIMILAR] if change.op == Op.ADD and one in memories]
    moved = any(memories[one].version != version for one, version in versions.items() if one in memories)
    stale = change.state == State.PENDING and moved
    old, also = memories.get(change.replaces or ""), [memories[one] for one in list(versions)[2:] if one in memories]
    return ChangeDiff(change, memories[change.memory_id], old, similar, stale, original, also * bool(old), retriggers)


def _originals(db: Session, change_ids: list[str]) -> dict[str, str]:
    approvals = select(StepRow).where(StepRow.change_id.in_(change_ids)).filter_by(action="approve", undone=False)
    return {step.change_id: step.before["text"] for step in db.scalars(approvals) if "text" in step.before}


def _sides(step: Step, change: Change, wordings: _Wordings) -> tuple[str | None, str | None]:
    """The wording that a step took out of memory, and the one that it put in."""
    if step.action == "propose":
        if step.op in (Op.ARCHIVE, Op.FORGET):
            return step.text, None
        old = wordings.after(step, change.model_copy(update={"op": step.op}).replaces)
        return (None, None) if old == step.text and step.op == Op.EDIT else (old, step.text)
    before = after = None
    for edit in step.edits:
        now = wordings.after(step, edit.memory_id)
        was, becomes = (side.get("status", Status.ACTIVE) == Status.ACTIVE for side in (edit.before, edit.after))
        if was and (not becomes or ("text" in edit.after and before is None)):
            before = str(edit.before["text"]) if "text" in edit.before else now
        if becomes and (not was or "text" in edit.after):
            after = now
    return before, after


def _rows(db: Session, memory_ids: Iterable[str]) -> Sequence[MemoryRow]:
    return db.scalars(select(MemoryRow).where(MemoryRow.id.in_(set(memory_ids)))).all()


def _pieces(text: str, quotes: Sequence[str]) -> Iterator[Piece]:
    done = 0
    for start, length in sorted((text.find(quote), len(quote)) for quote in quotes if quote in text):
        yield Piece(text[done:start], False)
        yield Piece(text[max(start, done) : start + length], True)
        done = max(done, start + length)
    yield Piece(text[done:], False)


def _shortened(text: str, room: int) -> str:
    lines = room // _LINE
    head, tail = "\n".join(text[:room].split("\n")[:lines]), "\n".join(text[-room:].split("\n")[-lines:])
    left_out = len(text) - len(head) - len(tail)
    return text if left_out < 100 else f"{head}\n[… {left_out:,} characters left out …]\n{tail}"
