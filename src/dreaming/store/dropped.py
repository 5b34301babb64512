"""Reading the lessons that fell short of memory."""

from collections.abc import Sequence

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from dreaming.records import DroppedLesson, Page
from dreaming.store.tables.memory import MemoryRow, RunRow
from dreaming.store.tables.sessions import DroppedRow
from dreaming.store.views import Filter
from dreaming.vocabulary import Status

# The bare table, so that a memory which the reader may not see still counts.
_memories = MemoryRow.__table__
_ANSWERED = exists().where(
    _memories.c.id == DroppedRow.memory_id, _memories.c.status.in_((Status.ACTIVE, Status.PROPOSED))
)
_WORDS = 12


def page(db: Session, project: str, search: str = "", *, limit: int, cursor: str | None = None) -> Page[DroppedLesson]:
    """Newest first, less those that a memory or a proposal covers. `search` is words of the text or the reason."""
    shown = DroppedRow.text + " " + DroppedRow.reason
    filters = [shown.icontains(word, autoescape=True) for word in search.replace("\0", "").split()[:_WORDS]]
    filters += [DroppedRow.id < cursor] if cursor else []
    found = _lessons(db, [DroppedRow.project == project, DroppedRow.text != "", ~_ANSWERED, *filters], limit + 1)
    return Page(items=found[:limit], next=found[limit - 1].id if len(found) > limit else None)


def of_runs(db: Session, run_ids: Sequence[str]) -> list[DroppedLesson]:
    """Oldest first."""
    return _lessons(db, [DroppedRow.run_id.in_(run_ids)], None)[::-1]


def _lessons(db: Session, filters: list[Filter], limit: int | None) -> list[DroppedLesson]:
    query = select(DroppedRow, RunRow.session_id, _ANSWERED).join(RunRow).where(*filters)
    return [
        DroppedLesson.model_validate(row).model_copy(update={"session_id": session_id, "covered": covered})
        for row, session_id, covered in db.execute(query.order_by(DroppedRow.id.desc()).limit(limit))
    ]
