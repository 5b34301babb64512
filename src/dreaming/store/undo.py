"""Undoing a step, a change or a whole run. An undo is a run too, so undoing it is a redo."""

from sqlalchemy import and_, select

from dreaming.errors import Conflict, NotFound
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import ChangeRow, RevisionRow, RunRow, StepRow

_NEWEST_FIRST = (StepRow.revision.desc(), StepRow.id.desc())


def undo(ledger: Ledger, wanted: str) -> None:
    """A step's or a run's id names one decision. A change's id names its latest, whoever made that."""
    for step in _steps(ledger, wanted):
        _revert(ledger, step)


def _steps(ledger: Ledger, wanted: str) -> list[StepRow]:
    """The steps to take back, newest first. For a change, they are its last decision and the support given since."""
    db = ledger.db
    found = db.get(RunRow, wanted) or db.get(ChangeRow, wanted) or db.get(StepRow, wanted)
    if not isinstance(found, RunRow | ChangeRow | StepRow) or found.project != ledger.project.name:
        raise NotFound(f"Project {ledger.project.name} has no change or run {wanted!r}. See `dreaming history`.")
    if isinstance(found, ChangeRow):
        named = and_(StepRow.change_id == wanted, StepRow.action != "undo")
    else:
        named = (StepRow.run_id if isinstance(found, RunRow) else StepRow.id) == wanted
    every = db.scalars(select(StepRow).where(named).order_by(*_NEWEST_FIRST)).all()
    steps = [step for step in every if not step.undone]
    if isinstance(found, ChangeRow):
        steps = steps[: next((place + 1 for place, step in enumerate(steps) if step.action != "support"), 0)]
    if every and not steps:
        raise Conflict(_undone_already(ledger, every[0]))
    return steps


def _undone_already(ledger: Ledger, step: StepRow) -> str:
    who = ledger.db.scalar(select(StepRow.actor).filter_by(change_id=step.change_id, reverts=step.id))
    change = ledger.change(step.change_id)
    now = f" It is now {change.state} by {change.decided_by}." if change.decided_by else ""
    return f"There is nothing to undo: {who or 'somebody'} has taken back that step of {change.id} already.{now}"


def _revert(ledger: Ledger, step: StepRow) -> None:
    db, change = ledger.db, ledger.change(step.change_id)
    if change.state != step.after["state"]:
        raise Conflict(f"Change {change.id} has become {change.state} since. Undo that first.")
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
