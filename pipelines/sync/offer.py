"""What a sync may write: the project's shared memories, and the WORKLOGs of the user's latest sessions."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from zoneinfo import ZoneInfo

from rapidfuzz import fuzz, process
from sqlalchemy import or_, select
from sqlalchemy.orm import Session, defer

from dreaming.files import globs
from dreaming.files.exchange import DayLog, Document, Export
from dreaming.pipelines.signals.statements import is_off_the_record
from dreaming.pipelines.sync.blocks import EXPORTED
from dreaming.pipelines.sync.imports import keyed
from dreaming.pipelines.sync.writer import SyncWriter, stamp_of
from dreaming.pipelines.verify.worklog import fit_to_serve
from dreaming.scope import Scope
from dreaming.store.sessions import CHECKPOINT
from dreaming.store.tables.files import LineRow
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import Kind, Origin, State, Status, Tier
from dreaming.worklog import Worklog

DAYS, SESSIONS = 7, 200
_UNSERVED = (Status.PROPOSED, Status.REJECTED, Status.RETRACTED, Status.VOID)
_MOST_UNSERVED = 300
_WELL_SUPPORTED = 3
"""More support does not move a line, or every session would reorder the file."""


def exports(writer: SyncWriter, documents: list[Document]) -> list[Export]:
    """The memories of the brief and those for some paths, except what people's own text in the folder says already.

    A file outlives a branch and a date, so a memory that is limited to either stays out.
    """
    keys = (key for one in documents if not one.private for key in keyed(one, writer.scope))
    written = {writer.lines[key].memory_id for key in keys if key in writer.lines}
    db, project = writer.ledger.db, writer.scope.project
    shared = select(MemoryRow).filter_by(project=project, status=Status.ACTIVE, trial=False, user=None, agent=None)
    lasting = shared.filter_by(branch=None, until=None).where(MemoryRow.tier != Tier.COLD)
    rows = [row for row in db.scalars(lasting.options(defer(MemoryRow.vector))) if row.id not in written]
    rows = [row for row in rows if row.tier == Tier.HOT or (not row.handwritten and _paths_of(row))]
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
            paths=_paths_of(row),
        )
        for row in sorted(rows, key=_importance, reverse=True)
    ]


def _paths_of(row: MemoryRow) -> tuple[str, ...]:
    """A memory of the brief is for every task, whatever its triggers."""
    triggers = [one["text"] for one in row.triggers if one["on"] == "path" and not one.get("off")]
    return globs.of_memory(row.folder, [] if row.tier == Tier.HOT else triggers)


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


def days(db: Session, scope: Scope, timezone: str) -> tuple[list[DayLog], list[str]]:
    """The latest days, oldest first, and those with nothing left to tell. A checkpoint is private to its agent."""
    row = SessionRow
    ours = select(row).where(
        row.project == scope.project,
        row.dreamed_at.is_not(None),
        row.format != CHECKPOINT,
        or_(row.user.is_(None), row.user == scope.user),
    )
    sessions = db.scalars(ours.order_by(row.ended_at.desc(), row.id).limit(SESSIONS)).all()
    lessons, unserved = _lessons(db, scope.project, [session.id for session in sessions]), _unserved(db, scope.project)
    zone, logs, emptied = ZoneInfo(timezone), [], []
    by_day = [(day, list(same)) for day, same in groupby(sessions, lambda one: one.ended_at.astimezone(zone).date())]
    for day, same in by_day[:-1] if len(sessions) == SESSIONS and len(by_day) > 1 else by_day:  # The last may be cut.
        told = [
            (f"{one.ended_at.astimezone(zone):%H:%M} {one.agent or ''}".strip(), worklog)
            for one in reversed(same)
            if (worklog := _without(Worklog.model_validate(one.worklog or {}), lessons[one.id], unserved)).summary()
        ]
        if not told:
            emptied.append(day.isoformat())
            continue
        logs.append(DayLog(day=day.isoformat(), sessions=told))
        if len(logs) == DAYS:
            break
    return logs[::-1], emptied


def _lessons(db: Session, project: str, sessions: list[str]) -> dict[str, list[str]]:
    """By session. A lesson has its own file, or is personal, unreviewed or forgotten."""
    said = select(EvidenceRow.session_id, EvidenceRow.quote, EvidenceRow.origin, MemoryRow.text).join(MemoryRow)
    ours = said.where(EvidenceRow.project == project, EvidenceRow.session_id.in_(sessions))
    found: dict[str, list[str]] = defaultdict(list)
    for session_id, quote, origin, text in db.execute(ours):
        found[session_id] += [text] if origin == Origin.TOOL else [quote, text]
    return found


def _unserved(db: Session, project: str) -> list[str]:
    """What waits, is on trial or was turned down. Any session may have repeated it."""
    held = or_(MemoryRow.status.in_(_UNSERVED), MemoryRow.trial & (MemoryRow.status == Status.ACTIVE))
    texts = select(MemoryRow.text).filter_by(project=project).where(held)
    return list(db.scalars(texts.order_by(MemoryRow.changed_at.desc()).limit(_MOST_UNSERVED)))


def _without(worklog: Worklog, lessons: Sequence[str], unserved: Sequence[str]) -> Worklog:
    """An older release stored WORKLOGs unchecked, and a person may have decided since. Constraints are mostly rules."""

    def kept(item: str) -> str:
        for lesson in (*lessons, *unserved):
            item = item.replace(lesson, "")
        repeats = process.extractOne(item, lessons, scorer=fuzz.partial_ratio, processor=str.lower, score_cutoff=85)
        return "" if repeats or is_off_the_record(item) else item

    lists = {name: list(filter(None, map(kept, items))) for name, items in worklog.sections()}
    return fit_to_serve(Worklog(goal=kept(worklog.goal), **lists | {"constraints": []}), unserved)
