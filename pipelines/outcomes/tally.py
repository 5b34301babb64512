"""Adding to a memory's counts, and asking a person about one that does not help."""

from datetime import timedelta

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from dreaming.reminders.outcome import Outcome
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote, question
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import Op, Origin, State

MISSES = {"correction": 2, "failure": 3}
"""In how many sessions one wording must miss before a person is asked for a better one."""
QUESTIONS = 3
"""The most questions about memories that do not help: in a week, and waiting at once."""
_HOLD = "It may need clearer words. Approve it with new text, or reject this to leave it as it is."


def count(db: Session, memory: MemoryRow, **steps: int) -> None:
    """Added up by the database, because recall counts without the project's lock."""
    totals = {name: getattr(MemoryRow, name) + step for name, step in steps.items()}
    db.execute(update(MemoryRow).filter_by(id=memory.id).values(totals))
    db.refresh(memory)


def ask_to_reword(ledger: Ledger, memory: MemoryRow, reason: str, signal: str, quotes: tuple[Quote, ...]) -> None:
    """Once for each wording."""
    if not ledger.asked(key := question("reword", memory)):
        ledger.submit(Operation(Op.EDIT, (Edit(memory),), reason, signal, _HOLD, (memory.id,), quotes, key))


def count_miss(ledger: Ledger, delivery: DeliveryRow, memory: MemoryRow, quotes: tuple[Quote, ...]) -> None:
    """One miss may be chance. A person is asked when this wording keeps missing, and does so more than it helps."""
    delivery.missed = True
    count(ledger.db, memory, missed=1)
    if memory.project != delivery.project or memory.version != delivery.version or memory.trial:
        return
    worded = select(DeliveryRow).filter_by(memory_id=memory.id, version=memory.version)
    rows = ledger.db.scalars(worded.where(DeliveryRow.missed | (DeliveryRow.outcome == Outcome.WORKED))).all()
    misses = sum(row.missed for row in rows)
    what = "correction" if quotes and quotes[0].origin is Origin.HUMAN else "failure"
    if misses >= MISSES[what] and 2 * misses > len(rows) and may_ask(ledger):
        reason = f"{misses} sessions were given this memory, and the same {what} came back."
        ask_to_reword(ledger, memory, reason, "missed", quotes)


def may_ask(ledger: Ledger) -> bool:
    """Whether there is room for another question about a memory that does not help."""
    recent = (ChangeRow.state == State.PENDING) | (ChangeRow.created_at > ledger.now - timedelta(days=7))
    ours = select(func.count(ChangeRow.id)).filter_by(project=ledger.project.name, op=Op.EDIT)
    asked = ours.where(ChangeRow.signal.in_(("missed", "trigger")), ChangeRow.hold != "", recent)
    return ledger.db.scalars(asked).one() < QUESTIONS
