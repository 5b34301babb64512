"""Text with its differences marked: a change as a before and after, and a turn with the words quoted from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.records import Change, Memory, Step
from dreaming.store import views
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.text.redline import Piece
from dreaming.transcripts.model import Turn
from dreaming.vocabulary import Op, State, Status

RISKS = {"high": range(50, 101), "medium": range(30, 50), "low": range(30)}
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

    @property
    def risk(self) -> str:
        return next(name for name, band in RISKS.items() if self.change.risk in band)

    @property
    def removes(self) -> bool:
        return self.change.op in (Op.ARCHIVE, Op.FORGET)

    @property
    def asks_for_words(self) -> bool:
        """A proposal to reword a memory that leaves the new wording to the person."""
        change = self.change
        return change.op == Op.EDIT and change.state == State.PENDING and change.text == self.memory.text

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


def of_changes(db: Session, changes: Sequence[Change]) -> list[ChangeDiff]:
    named = (one for change in changes for one in (change.memory_id, *change.targets[:_SIMILAR]))
    memories = {memory.id: memory for memory in views.memories(db, _rows(db, named))}
    planned = select(ChangeRow.id, ChangeRow.plan).where(ChangeRow.id.in_([one.id for one in changes]))
    versions = {change_id: {edit["id"]: edit["version"] for edit in plan} for change_id, plan in db.execute(planned)}
    return [_of_change(change, memories, versions[change.id]) for change in changes]


def of_steps(db: Session, steps: Sequence[Step]) -> list[StepDiff]:
    rows = db.scalars(select(ChangeRow).where(ChangeRow.id.in_([step.change_id for step in steps]))).all()
    changes = {change.id: change for change in views.changes(db, rows)}
    texts = {row.id: row.text for row in _rows(db, filter(None, (one.replaces for one in changes.values())))}
    return [StepDiff(step, changes[step.change_id], *_wordings(step, changes[step.change_id], texts)) for step in steps]


def excerpt(number: int, turn: Turn, quotes: Sequence[str], room: int) -> Excerpt:
    """`room` is how many characters to keep at each end of a stretch that is not quoted."""
    pieces = [piece for piece in _pieces(turn.full_text, quotes) if piece.text]
    shown = [piece if piece.marked else Piece(_shortened(piece.text, room), False) for piece in pieces]
    return Excerpt(number, turn, shown, shown != pieces)


def _of_change(change: Change, memories: dict[str, Memory], versions: dict[str, int]) -> ChangeDiff:
    similar = [memories[one] for one in change.targets[:_SIMILAR] if change.op == Op.ADD and one in memories]
    moved = any(memories[one].version != version for one, version in versions.items() if one in memories)
    stale = change.state == State.PENDING and moved
    return ChangeDiff(change, memories[change.memory_id], memories.get(change.replaces or ""), similar, stale)


def _wordings(step: Step, change: Change, texts: dict[str, str]) -> tuple[str | None, str | None]:
    old = texts.get(change.replaces or "")
    if step.action == "propose":
        if change.op in (Op.ARCHIVE, Op.FORGET):
            return change.text, None
        return (None, None) if old == change.text and change.op == Op.EDIT else (old, change.text)
    before = after = None
    for edit in step.edits:
        now = change.text if edit.memory_id == change.memory_id else texts.get(edit.memory_id)
        was, becomes = (side.get("status", Status.ACTIVE) == Status.ACTIVE for side in (edit.before, edit.after))
        if was and (not becomes or ("text" in edit.after and before is None)):
            before = str(edit.before.get("text", now))
        if becomes and (not was or "text" in edit.after):
            after = str(edit.after.get("text", now))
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
