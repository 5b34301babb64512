"""What a sync may write: the project's shared hot memories, and the WORKLOGs of the user's latest sessions."""

from collections import defaultdict
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from rapidfuzz import fuzz
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from dreaming.files.exchange import DayLog, Document, Export
from dreaming.pipelines.sync.blocks import EXPORTED
from dreaming.pipelines.sync.imports import keyed
from dreaming.pipelines.sync.writer import SyncWriter, stamp_of
from dreaming.scope import Scope
from dreaming.store.sessions import CHECKPOINT
from dreaming.store.tables.files import LineRow
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import Kind, Origin, State, Status, Tier
from dreaming.worklog import Worklog

DAYS, SESSIONS = 7, 200
_WELL_SUPPORTED = 3
"""More support does not move a line, or every session would reorder the file."""


def exports(writer: SyncWriter, documents: list[Document]) -> list[Export]:
    """Less those that the folder's own text holds already."""
    keys = (key for one in documents if not one.private for key in keyed(one, writer.scope))
    written = {writer.lines[key].memory_id for key in keys if key in writer.lines}
    db, project = writer.ledger.db, writer.scope.project
    shared = {"project": project, "user": None, "agent": None}
    hot = select(MemoryRow).filter_by(status=Status.ACTIVE, tier=Tier.HOT, **shared)
    rows = sorted((row for row in db.scalars(hot) if row.id not in written), key=_importance, reverse=True)
    vouched = _vouched(db, project)
    typed = {row.memory_id: row.typed_in for row in writer.lines.values() if row.typed_in and not row.by_agent}
    return [
        Export(
            id=row.id,
            stamp=stamp_of(row.version, row.top_version),
            text=row.text,
            kind=Kind(row.kind),
            vouched=row.pinned or row.id in vouched,
            typed_in=typed.get(row.id, ""),
        )
        for row in rows
    ]


def note_exported(writer: SyncWriter, memories: list[Export]) -> None:
    """By this, a purged memory's line is told from a line that another store wrote."""
    for memory in memories:
        if EXPORTED + memory.id not in writer.lines:
            key = EXPORTED + memory.id
            writer.ledger.db.add(LineRow(project=writer.scope.project, key=key, by_agent=False, memory_id=memory.id))


def _importance(row: MemoryRow) -> tuple[bool, bool, int, str]:
    return row.pinned, row.origin == Origin.HUMAN, min(row.support, _WELL_SUPPORTED), row.id


def _vouched(db: Session, project: str) -> set[str]:
    approved = select(ChangeRow.memory_id).filter_by(project=project, state=State.APPLIED)
    given = select(EvidenceRow.memory_id).filter_by(project=project, session_id="remember", live=True)
    return {*db.scalars(approved.where(ChangeRow.decided_by.is_not(None))), *db.scalars(given)}


def days(db: Session, scope: Scope, timezone: str) -> list[DayLog]:
    """Oldest first. A session that is only a checkpoint is private to its agent."""
    row = SessionRow
    ours = select(row).where(
        row.project == scope.project,
        row.summary != "",
        row.format != CHECKPOINT,
        or_(row.user.is_(None), row.user == scope.user),
    )
    sessions = db.scalars(ours.order_by(row.ended_at.desc(), row.id).limit(SESSIONS)).all()
    quotes = _lesson_quotes(db, scope.project, [session.id for session in sessions])
    by_day = defaultdict(list)
    for session in reversed(sessions):
        ended = session.ended_at.astimezone(ZoneInfo(timezone))
        worklog = _without_lessons(Worklog.model_validate(session.worklog), quotes[session.id])
        if worklog.summary():
            by_day[f"{ended:%Y-%m-%d}"].append((f"{ended:%H:%M} {session.agent or ''}".strip(), worklog))
    whole = sorted(by_day)[len(sessions) == SESSIONS and len(by_day) > 1 :]
    return [DayLog(day=day, sessions=by_day[day]) for day in whole[-DAYS:]]


def _lesson_quotes(db: Session, project: str, sessions: list[str]) -> dict[str, list[str]]:
    said = select(EvidenceRow.session_id, EvidenceRow.quote, MemoryRow.text).join(MemoryRow)
    ours = said.where(EvidenceRow.project == project, EvidenceRow.session_id.in_(sessions))
    found: dict[str, list[str]] = defaultdict(list)
    for session_id, quote, text in db.execute(ours.where(EvidenceRow.origin != Origin.TOOL)):
        found[session_id] += [quote, text]
    return found


def _without_lessons(worklog: Worklog, lessons: Sequence[str]) -> Worklog:
    """A lesson has its own file, or is personal, unreviewed or forgotten. Constraints are mostly such."""

    def kept(item: str) -> str:
        for lesson in lessons:
            item = item.replace(lesson, "")
        repeats = any(fuzz.partial_ratio(item.lower(), lesson.lower()) >= 85 for lesson in lessons)
        return "" if repeats or not any(map(str.isalnum, item)) else item.strip()

    lists = {name: list(filter(None, map(kept, items))) for name, items in worklog.sections()}
    return Worklog(goal=kept(worklog.goal), **lists | {"constraints": []})
