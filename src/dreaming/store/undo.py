"""Undoing a change or a whole run. An undo is a run too, so undoing it is a redo."""

from sqlalchemy import select

from dreaming.errors import Conflict, NotFound
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import ChangeRow, RevisionRow, RunRow, StepRow

_NEWEST_FIRST = (StepRow.revision.desc(), StepRow.id.desc())


def undo(ledger: Ledger, change_or_run: str) -> None:
    for step in _steps(ledger, change_or_run):
        _revert(ledger, step)


def _steps(ledger: Ledger, wanted: str) -> list[StepRow]:
    """A run's steps that still stand; for a change, its last decision and the support given since."""
    found = ledger.db.get(RunRow, wanted) or ledger.db.get(ChangeRow, wanted)
    if not isinstance(found, RunRow | ChangeRow) or found.project != ledger.project.name:
        raise NotFound(f"Project {ledger.project.name} has no change or run {wanted!r}. See `dreaming history`.")
    standing = select(StepRow).where(~StepRow.undone).order_by(*_NEWEST_FIRST)
    if isinstance(found, RunRow):
        steps = list(ledger.db.scalars(standing.where(StepRow.run_id == wanted)))
    else:
        steps = list(ledger.db.scalars(standing.where(StepRow.change_id == wanted, StepRow.action != "undo")))
        steps = steps[: next((place + 1 for place, step in enumerate(steps) if step.action != "support"), 0)]
    if not steps and (isinstance(found, ChangeRow) or ledger.db.scalar(select(StepRow.id).filter_by(run_id=wanted))):
        raise Conflict(f"There is nothing to undo: {wanted} was undone already.")
    return steps


def _revert(ledger: Ledger, step: StepRow) -> None:
    db, change = ledger.db, ledger.change(step.change_id)
    if change.state != step.after["state"]:
        raise Conflict(f"Change {change.id} has become {change.state} since. Undo that first: `undo {change.id}`.")
    done = db.scalars(select(RevisionRow).where(RevisionRow.step_id == step.id).order_by(RevisionRow.id.desc()))
    reverted = []
    for revision in done.all():
        memory = ledger.memory(revision.memory_id)
        now = revisions.snapshot(memory)
        if moved := [name for name, value in revision.after.items() if now[name] != value]:
            raise Conflict(_overwrites(ledger, step, memory.id, moved))
        reverted.append(revisions.revert(db, memory, revision))
    ledger.log(change, "undo", reverted, step.before).reverts = step.id
    _flip(ledger, step)


def _flip(ledger: Ledger, step: StepRow | None) -> None:
    """Undoing an undo makes the step behind it stand again, and so on down the chain."""
    while step is not None:
        step.undone = not step.undone
        step = ledger.db.get(StepRow, step.reverts) if step.reverts else None


def _overwrites(ledger: Ledger, step: StepRow, memory_id: str, moved: list[str]) -> str:
    later = ledger.db.scalar(
        select(StepRow)
        .join(RevisionRow)
        .where(RevisionRow.memory_id == memory_id, ~StepRow.undone, StepRow.action != "undo", StepRow.id != step.id)
        .order_by(*_NEWEST_FIRST)
        .limit(1)
    )
    what = f"Undoing {step.change_id} would overwrite later work: memory {memory_id} has a new {', '.join(moved)}"
    return f"{what}, from change {later.change_id} by {later.actor}. Undo that first." if later else f"{what}."
