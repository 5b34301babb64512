"""The only destruction: erasing a session, a user or a project, and revisiting what rested on it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, false, or_, select, update
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.records import Purged
from dreaming.runtime import Runtime
from dreaming.store import revisions, views
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.ledger import Ledger
from dreaming.store.operations import edit_of
from dreaming.store.tables import TABLES
from dreaming.store.tables.loop import CheckpointRow, DeliveryRow
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow, ProjectRow, RunRow, StepRow
from dreaming.store.tables.sessions import CallRow, DroppedRow, SessionRow
from dreaming.vocabulary import Op, Origin, State, Status, Tier

_BATCH = 100
_ERASED = "A memory or a session that this rested on was purged."


def purge(
    runtime: Runtime, project: str, actor: str, *, session_id: str | None = None, user: str | None = None
) -> Purged:
    """With neither a session nor a user, the whole project."""
    with runtime.ledger(project, "purge", actor) as ledger:
        lock(ledger.db, f"purge:{project}")  # A model's answer is saved either before this purge or knowing of it.
        whole = session_id is None and user is None
        purged = _purge_project(ledger) if whole else _purge_part(ledger, session_id, user)
    runtime.store.scrub()
    return purged


def _purge_project(ledger: Ledger) -> Purged:
    db, project = ledger.db, ledger.project.name
    sessions, erased = (
        len(db.scalars(select(row.id).filter_by(project=project)).all()) for row in (SessionRow, MemoryRow)
    )
    _empty_transcripts(ledger, db.scalars(select(SessionRow.id).filter_by(project=project)).all())
    memories = db.scalars(select(MemoryRow.id).filter_by(project=project)).all()
    for start in range(0, len(memories), _BATCH):  # The bulk of the rows. A purge that is cut short can be run again.
        db.execute(delete(ChangeRow).where(ChangeRow.memory_id.in_(some := memories[start : start + _BATCH])))
        db.execute(delete(MemoryRow).where(MemoryRow.id.in_(some)))
        ledger.project.epoch = new_id("p")
        ledger.give_way()
    for table in reversed(TABLES):
        if "project" in table.c:
            db.execute(delete(table).where(table.c.project == project))
    db.execute(delete(ProjectRow).filter_by(name=project))
    return Purged(sessions=sessions, entries=erased, changes=[])


def _purge_part(ledger: Ledger, session_id: str | None, user: str | None) -> Purged:
    db, project = ledger.db, ledger.project.name
    sessions = _sessions_of(db, project, session_id, user)
    theirs = or_(EvidenceRow.session_id.in_(sessions), _of_user(EvidenceRow.user, user))
    touched = set(db.scalars(select(EvidenceRow.memory_id).filter_by(project=project).where(theirs)))
    own = set(db.scalars(select(MemoryRow.id).filter_by(project=project).where(_of_user(MemoryRow.user, user))))
    if not (sessions or touched or own):
        what = f"session {session_id!r}" if user is None else f"user {user!r}"
        raise NotFound(f"Project {project} holds nothing of {what}.")
    _empty_transcripts(ledger, sessions)
    db.execute(delete(EvidenceRow).filter_by(project=project).where(theirs))
    cited = set(db.scalars(select(EvidenceRow.memory_id).where(EvidenceRow.memory_id.in_(touched)).distinct()))
    doomed = own | {memory_id for memory_id in touched if not (memory_id in cited and _stands_alone(db, memory_id))}
    _scrub_changes(ledger, doomed, set(sessions), user)
    _revisit(ledger, doomed, touched - doomed)
    db.execute(delete(MemoryRow).where(MemoryRow.id.in_(doomed)))
    _erase_traces(db, project, sessions, user)
    ledger.project.epoch = new_id("p")
    ledger.run.counts = {"sessions": len(sessions), "entries": len(doomed)}
    return Purged(sessions=len(sessions), entries=len(doomed), changes=views.changes(db, list(ledger.changes.values())))


def _empty_transcripts(ledger: Ledger, sessions: Sequence[str]) -> None:
    """Overwriting transcripts takes longest, and nothing else rests on them, so other writers may come in between."""
    for session_id in ledger.paced(sessions):
        ledger.db.execute(
            update(SessionRow).filter_by(project=ledger.project.name, id=session_id).values(transcript=None)
        )


def _sessions_of(db: Session, project: str, session_id: str | None, user: str | None) -> list[str]:
    """Also those still under way, which have only a checkpoint or a record of what they were given."""
    found: set[str] = set()
    for column in (SessionRow.id, CheckpointRow.session_id, DeliveryRow.session_id):
        chosen = column == session_id if user is None else column.class_.user == user
        found.update(db.scalars(select(column).filter_by(project=project).where(chosen).distinct()))
    return sorted(found)


def _of_user(column: Any, user: str | None) -> ColumnElement[bool]:
    return false() if user is None else column == user


def _stands_alone(db: Session, memory_id: str) -> bool:
    """Evidence taken over from a memory that it replaced does not support its own wording."""
    replaced = db.scalars(select(MemoryRow.id).filter_by(successor=memory_id)).all()
    inherited = {quote.event for quote in revisions.quotes_of(db, replaced)}
    return any(quote.event not in inherited for quote in revisions.quotes_of(db, [memory_id]))


def _scrub_changes(ledger: Ledger, doomed: set[str], sessions: set[str], user: str | None) -> None:
    ledger.db.execute(delete(ChangeRow).where(ChangeRow.memory_id.in_(doomed)))
    for change in ledger.db.scalars(select(ChangeRow).filter_by(project=ledger.project.name)).all():
        kept = [
            one for one in change.quotes if one["session_id"] not in sessions and not (user and one["user"] == user)
        ]
        prompted_by_it = change.quotes and not kept and change.op in (Op.REINFORCE, Op.ARCHIVE)
        if prompted_by_it and (change.op, change.state) != (Op.ARCHIVE, State.APPLIED):
            ledger.db.delete(change)
            continue
        change.quotes = kept
        if doomed.intersection(change.targets):
            change.targets, change.reason = [one for one in change.targets if one not in doomed], _ERASED
        if any(planned["id"] in doomed for planned in change.plan):
            _cut_plan(ledger, change)
    ledger.db.flush()


def _cut_plan(ledger: Ledger, change: ChangeRow) -> None:
    """With its rival gone, a draft is a plain addition, and any other question is moot."""
    if ledger.memory(change.memory_id).status == Status.PROPOSED:
        change.op, change.plan = Op.ADD, [change.plan[0] | {"absorbs": []}]
    else:
        change.plan, change.state = [], State.STALE if change.state == State.PENDING else change.state


def _revisit(ledger: Ledger, doomed: set[str], weakened: set[str]) -> None:
    for memory in map(ledger.memory, sorted(weakened)):
        revisions.recount(ledger.db, memory)
        quotes = revisions.quotes_of(ledger.db, [memory.id])
        origin = next(origin for origin in Origin if any(quote.origin == origin for quote in quotes))
        memory.origin, memory.event_at = origin, max(quote.at for quote in quotes)
        if memory.tier == Tier.HOT and not memory.pinned and origin != Origin.HUMAN and memory.support < 2:
            ledger.submit(edit_of(Op.RETIER, memory, f"Now warm. {_ERASED}", "purge", tier=Tier.WARM))
    for memory in ledger.db.scalars(
        select(MemoryRow).where(MemoryRow.successor.in_(doomed), MemoryRow.id.not_in(doomed))
    ).all():
        heir = memory
        while heir.successor in doomed:
            heir = ledger.memory(str(heir.successor))
        if heir.successor:
            memory.successor = heir.successor
        else:
            reason = "The memory that replaced it was purged."
            ledger.submit(edit_of(Op.RESTORE, memory, reason, "purge", status=Status.ACTIVE, successor=None))
    ledger.db.flush()


def _erase_traces(db: Session, project: str, sessions: list[str], user: str | None) -> None:
    """Runs and spend stay, without a name or any text. Rows of every other table go with their session or user."""
    runs = select(RunRow.id).filter_by(project=project).where(RunRow.session_id.in_(sessions))
    db.execute(delete(DroppedRow).where(DroppedRow.run_id.in_(runs)))
    for row, blank in ((RunRow, {"notes": []}), (CallRow, {"answer": None})):
        db.execute(
            update(row).filter_by(project=project).where(row.session_id.in_(sessions)).values(session_id=None, **blank)
        )
    db.execute(delete(SessionRow).filter_by(project=project).where(SessionRow.id.in_(sessions)))
    for table in reversed(TABLES):
        if "project" in table.c:
            named = [table.c.session_id.in_(sessions)] if "session_id" in table.c else []
            named += [_of_user(table.c.user, user)] if "user" in table.c else []
            db.execute(delete(table).where(table.c.project == project, or_(false(), *named)))
    for actor in (RunRow.actor, StepRow.actor, ChangeRow.decided_by):
        db.execute(
            update(actor.class_).filter_by(project=project).where(_of_user(actor, user)).values({actor: "purged"})
        )
