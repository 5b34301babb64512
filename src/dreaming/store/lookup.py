"""Finding whatever an id names, from the whole of it or from a start that fits only one."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, NotFound
from dreaming.records import Named
from dreaming.scope import check_name
from dreaming.store.tables.loop import CheckpointRow
from dreaming.store.tables.memory import ChangeRow, MemoryRow, RunRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow

_IDS = {
    "memory": MemoryRow.id,
    "change": ChangeRow.id,
    "run": RunRow.id,
    "job": JobRow.id,
    "session": SessionRow.id,
    "checkpoint": CheckpointRow.session_id,
}
SHORTEST = 4
_LISTED = 5


def identify(db: Session, start: str, projects: Sequence[str] = ()) -> Named:
    """Within `projects`; none means all."""
    check_name("id", start)
    found = _matches(db, start, projects, whole=True)
    if not found and len(start) >= SHORTEST:
        found = _matches(db, start, projects, whole=False)
    if not found:
        raise NotFound(f"There is no memory, change, run, job or session {start!r}. See `dreaming list --all`.")
    if len(found) > 1:
        some = ", ".join(f"{one.id} ({one.kind} in {one.project})" for one in found[:_LISTED])
        raise BadInput(f"{start!r} fits several ids, such as {some}. Type more of it, or name its project.")
    return found[0]


def _matches(db: Session, start: str, projects: Sequence[str], *, whole: bool) -> list[Named]:
    found: dict[tuple[str, str], Named] = {}
    for kind, column in _IDS.items():
        project = column.class_.project
        fits = column == start if whole else column.startswith(start, autoescape=True)
        query = select(column, project).where(fits, *([project.in_(projects)] if projects else []))
        for one, its_project in db.execute(query.order_by(column).limit(_LISTED)):
            found.setdefault((one, its_project), Named(id=one, kind=kind, project=its_project))
    return list(found.values())
