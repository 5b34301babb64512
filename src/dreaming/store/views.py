"""Reading memory and its history as public records. Every query is bound to a project."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, bindparam, or_, select, text
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, NotFound
from dreaming.records import Change, Evidence, Memory, Page, Revision, Step
from dreaming.scope import Scope
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow, RevisionRow, RunRow, StepRow
from dreaming.store.tables.sessions import DroppedRow
from dreaming.vocabulary import LISTED, Op, State, Status

Filter = ColumnElement[bool]
# Built once, because every recall runs them.
_FIELDS = [name for name in Memory.model_fields if name in MemoryRow.__table__.c]
_NAMED = select(*(getattr(MemoryRow, name) for name in _FIELDS)).where(MemoryRow.id.in_(bindparam("ids")))
_QUOTES = (
    select(EvidenceRow.memory_id, *(getattr(EvidenceRow, name) for name in Evidence.model_fields))
    .where(EvidenceRow.memory_id.in_(bindparam("ids")), EvidenceRow.live)
    .order_by(EvidenceRow.at, EvidenceRow.id)
)


def memories(db: Session, rows: Sequence[MemoryRow]) -> list[Memory]:
    evidence = _evidence(db, [row.id for row in rows])
    return [Memory(**_columns(Memory, row), evidence=evidence[row.id]) for row in rows]


def memories_named(db: Session, ids: list[str]) -> list[Memory]:
    """In the order given, for ids that the caller has found in its own scope."""
    rows = {row.id: row._asdict() for row in db.connection().execute(_NAMED, {"ids": ids})} if ids else {}
    evidence = _evidence(db, ids)
    return [Memory(**rows[one], evidence=evidence[one]) for one in ids if one in rows]


def changes(db: Session, rows: Sequence[ChangeRow]) -> list[Change]:
    """A change shows the quotes that prompted it; a draft that waits shows all that it has gathered."""
    gathers = {
        row.id for row in rows if not row.quotes or (row.state == State.PENDING and row.op not in (Op.ARCHIVE, Op.EDIT))
    }
    evidence = _evidence(db, [row.memory_id for row in rows if row.id in gathers])
    return [
        Change(**_columns(Change, row), evidence=evidence[row.memory_id] if row.id in gathers else _quoted(row))
        for row in rows
    ]


def memory(db: Session, project: str, memory_id: str, within: Scope | None = None) -> Memory:
    row = db.get(MemoryRow, memory_id)
    if (
        not row
        or row.project != project
        or row.status not in LISTED
        or (within and not within.sees(row.user, row.agent))
    ):
        raise NotFound(f"Project {project} has no memory {memory_id!r}. See `dreaming list --all`.")
    return memories(db, [row])[0]


def change(db: Session, project: str, change_id: str, within: Scope | None = None) -> Change:
    row = db.get(ChangeRow, change_id)
    about = row and db.get(MemoryRow, row.memory_id)
    if not row or row.project != project or (within and about and not within.sees(about.user, about.agent)):
        raise NotFound(f"Project {project} has no change {change_id!r}. See `dreaming history`.")
    return changes(db, [row])[0]


def seen_by(scope: Scope) -> list[Filter]:
    """Filters that leave out the memories of other users and agents."""
    narrowed = ((MemoryRow.user, scope.user), (MemoryRow.agent, scope.agent))
    return [or_(column.is_(None), column == name) for column, name in narrowed]


def project_holding(db: Session, any_id: str) -> str | None:
    """The project of a memory, a change, a run or a dropped lesson."""
    found = (db.scalar(select(row.project).filter_by(id=any_id)) for row in (ChangeRow, MemoryRow, RunRow, DroppedRow))
    return next(filter(None, found), None)


def memory_page(
    db: Session,
    project: str,
    *filters: Filter,
    statuses: Sequence[Status] = (Status.ACTIVE,),
    limit: int,
    cursor: str | None = None,
) -> Page[Memory]:
    """Oldest first."""
    query = select(MemoryRow).where(MemoryRow.project == project, MemoryRow.status.in_(statuses), *filters)
    rows = db.scalars(query.where(MemoryRow.id > (cursor or "")).order_by(MemoryRow.id).limit(limit + 1)).all()
    return Page(items=memories(db, rows[:limit]), next=rows[limit - 1].id if len(rows) > limit else None)


def proposal_page(db: Session, project: str, *filters: Filter, limit: int, cursor: str | None = None) -> Page[Change]:
    """Riskiest first, then newest."""
    query = select(ChangeRow).where(ChangeRow.project == project, ChangeRow.state == State.PENDING, *filters)
    if cursor:
        risk, _, last = cursor.partition(".")
        if not (risk.isascii() and risk.isdigit() and len(risk) <= 3):
            raise BadInput(f"The cursor {cursor!r} is not the `next` of a page of proposals.")
        query = query.where(ChangeRow.risk <= int(risk), or_(ChangeRow.risk < int(risk), ChangeRow.id < last))
    rows = db.scalars(query.order_by(ChangeRow.risk.desc(), ChangeRow.id.desc()).limit(limit + 1)).all()
    following = f"{rows[limit - 1].risk}.{rows[limit - 1].id}" if len(rows) > limit else None
    return Page(items=changes(db, rows[:limit]), next=following)


def history_page(db: Session, project: str, about: str | None, *, limit: int, cursor: str | None = None) -> Page[Step]:
    """Newest first: the whole project's steps, or those of one memory, change or run."""
    query = select(StepRow).where(StepRow.project == project)
    if about:
        query = query.where(_steps_about(about))
    if cursor:
        query = query.where(StepRow.id < cursor)
    rows = db.scalars(query.order_by(StepRow.id.desc()).limit(limit + 1)).all()
    return Page(items=steps(db, rows[:limit]), next=rows[limit - 1].id if len(rows) > limit else None)


def steps(db: Session, rows: Sequence[StepRow]) -> list[Step]:
    edits, change_ids = defaultdict(list), [row.change_id for row in rows]
    for revision in db.scalars(select(RevisionRow).where(RevisionRow.step_id.in_([row.id for row in rows]))):
        edits[revision.step_id].append(Revision.model_validate(revision))
    moved = {change.id: change for change in db.scalars(select(ChangeRow).where(ChangeRow.id.in_(change_ids)))}
    later = _rewordings(db, change_ids)
    return [
        Step(**_columns(Step, row), **_as_of(row, moved[row.change_id], later[row.change_id]), edits=edits[row.id])
        for row in rows
    ]


def _rewordings(db: Session, change_ids: list[str]) -> dict[str, list[StepRow]]:
    """The steps that may have given each change other words or another operation, newest first."""
    decisions = select(StepRow).where(StepRow.change_id.in_(change_ids), StepRow.action.in_(("approve", "undo")))
    found = defaultdict(list)
    for step in db.scalars(decisions.order_by(StepRow.id.desc())):
        found[step.change_id].append(step)
    return found


def _as_of(step: StepRow, change: ChangeRow, rewordings: list[StepRow]) -> dict[str, Any]:
    """A change's words and operation as that step left them."""
    values = {"op": change.op, "text": change.text}
    for later in (one for one in rewordings if one.id > step.id):
        values = {name: later.before.get(name, value) for name, value in values.items()}
    return values


def _steps_about(any_id: str) -> Filter:
    """An id's first letter tells what it names. Asking about all three at once would read every step."""
    if any_id.startswith("r"):
        return StepRow.run_id == any_id
    if any_id.startswith("c"):
        return StepRow.id.in_(select(StepRow.id).filter_by(change_id=any_id).correlate(None))
    return StepRow.id.in_(select(RevisionRow.step_id).filter_by(memory_id=any_id))


def _quoted(row: ChangeRow) -> list[Evidence]:
    return [Evidence.model_validate(quote) for quote in row.quotes]


def _columns(record: type[Memory | Change | Step], row: object) -> dict[str, Any]:
    return {name: getattr(row, name) for name in record.model_fields if hasattr(row, name)}


def _evidence(db: Session, memory_ids: list[str]) -> dict[str, list[Evidence]]:
    found = defaultdict(list)
    remaining = iter(memory_ids)
    while batch := list(islice(remaining, 5000)):
        for row in db.execute(_QUOTES, {"ids": batch}):
            found[row.memory_id].append(Evidence.model_validate(row._asdict()))
    return found


def asking(db: Session) -> Callable[[str, Mapping[str, object]], Sequence[Sequence[Any]]]:
    """Runs the plain SQL that the start hook runs too."""
    return lambda query, values: db.connection().execute(_plain(query), values).all()


_plain = lru_cache(text)
