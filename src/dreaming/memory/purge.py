"""The only destruction: erasing a memory, a session, a user or a project, and revisiting what rested on it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, false, or_, select, update
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.memory.traces import NOBODY, Words, erase_names, erase_triggers, erase_words
from dreaming.records import Purged
from dreaming.runtime import Runtime
from dreaming.store import revisions, views
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.ledger import Ledger
from dreaming.store.operations import edit_of
from dreaming.store.tables import TABLES
from dreaming.store.tables.loop import CheckpointRow, DeliveryRow
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow, ProjectRow, RevisionRow, RunRow, StepRow
from dreaming.store.tables.service import TokenRow
from dreaming.store.tables.sessions import CallRow, DroppedRow, SessionRow
from dreaming.text.words import canonical
from dreaming.vocabulary import Op, Origin, State, Status, Tier

_BATCH = 100
_ERASED = "A memory or a session that this rested on was purged."
_ELSEWHERE = (
    "Backups and the agents' own transcripts are out of reach. A file that `sync` wrote keeps its lines until the "
    "next sync, and the hooks of another machine keep their copy of the triggers until they next run."
)


def purge(
    runtime: Runtime,
    project: str,
    actor: str,
    *,
    session_id: str | None = None,
    user: str | None = None,
    memory_id: str | None = None,
) -> Purged:
    """With nothing named, the whole project."""
    with runtime.ledger(project, "purge", actor) as ledger:
        lock(ledger.db, f"purge:{project}")  # A model's answer is saved either before this purge or knowing of it.
        if memory_id is not None:
            purged = _purge_memory(ledger, memory_id)
        elif session_id is not None or user is not None:
            purged = _purge_part(ledger, session_id, user)
        else:
            purged = _purge_project(ledger)
    runtime.catalog.forget(project)
    return purged.model_copy(update={"remains": [*purged.remains, *runtime.store.scrub(), _ELSEWHERE]})


def _purge_memory(ledger: Ledger, memory_id: str) -> Purged:
    db, project = ledger.db, ledger.project.name
    doomed = _with_copies(db, ledger.memory(memory_id))
    words = _words_of(db, doomed)
    erase_words(ledger, words, doomed)
    _erase_memories(ledger, doomed, set(), set(), None)
    texts = db.execute(select(ChangeRow.memory_id, ChangeRow.text).filter_by(project=project))
    others = sorted({name for name, text in texts if words.are_in(text)})
    sources = select(SessionRow.id).filter_by(project=project).where(SessionRow.transcript.is_not(None))
    sessions = sorted(db.scalars(sources.where(SessionRow.id.in_({one.session_id for one in words.quotes}))))
    remains = {
        "The stored transcripts that it came from still hold the words. `purge --session` erases one": sessions,
        "Other memories hold the same words, or once did. `purge --memory` erases one": others,
    }
    return _close(ledger, 0, len(doomed), remains)


def _with_copies(db: Session, memory: MemoryRow) -> set[str]:
    """The memory, its drafts and other unused copies, and the repeats that were merged into any of them."""
    unused = select(MemoryRow.id, MemoryRow.text).filter_by(project=memory.project, user=memory.user)
    rows = db.execute(unused.where(MemoryRow.status != Status.ACTIVE))
    found = {memory.id} | {name for name, text in rows if canonical(text) == canonical(memory.text)}
    merged = select(MemoryRow.id).join(RevisionRow).join(StepRow).join(ChangeRow, ChangeRow.id == StepRow.change_id)
    merged = merged.where(ChangeRow.op == Op.MERGE, ChangeRow.state == State.APPLIED)
    merged = merged.where(ChangeRow.memory_id == MemoryRow.successor)
    while more := set(db.scalars(merged.where(MemoryRow.successor.in_(found)))) - found:
        found |= more
    return found


def _words_of(db: Session, doomed: set[str]) -> Words:
    """Without the quotes that were taken over from a memory that stays."""
    wordings = {*db.scalars(select(MemoryRow.text).where(MemoryRow.id.in_(doomed)))}
    wordings.update(db.scalars(select(ChangeRow.text).where(ChangeRow.memory_id.in_(doomed))))
    replaced = select(MemoryRow.id).where(MemoryRow.successor.in_(doomed), MemoryRow.id.not_in(doomed))
    inherited = {(one.event, one.quote) for one in revisions.quotes_of(db, db.scalars(replaced).all())}
    quotes = db.scalars(select(EvidenceRow).where(EvidenceRow.memory_id.in_(doomed)))
    return Words(wordings, [one for one in quotes if (one.event, one.quote) not in inherited])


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
    erase_names(ledger, set(sessions), user)
    db.execute(delete(EvidenceRow).filter_by(project=project).where(theirs))
    cited = set(db.scalars(select(EvidenceRow.memory_id).where(EvidenceRow.memory_id.in_(touched)).distinct()))
    doomed = own | {memory_id for memory_id in touched if not (memory_id in cited and _stands_alone(db, memory_id))}
    _erase_memories(ledger, doomed, touched - doomed, set(sessions), user)
    _erase_rows(db, project, sessions, user)
    forks = db.scalars(select(SessionRow).filter_by(project=project).where(SessionRow.parent_id.in_(sessions))).all()
    for fork in forks:
        fork.parent_id = None
    remains = {
        "Forks hold a copy of the opening turns. `purge --session` erases one": sorted(fork.id for fork in forks),
        "Tokens in use are bound to the user's name. `token revoke` ends one": _unname_tokens(db, project, user),
    }
    return _close(ledger, len(sessions), len(doomed), remains)


def _erase_memories(ledger: Ledger, doomed: set[str], weakened: set[str], sessions: set[str], user: str | None) -> None:
    _disinherit(ledger, doomed)
    _scrub_changes(ledger, doomed, sessions, user)
    _revisit(ledger, doomed, weakened)
    ledger.db.execute(delete(MemoryRow).where(MemoryRow.id.in_(doomed)))


def _disinherit(ledger: Ledger, doomed: set[str]) -> None:
    """The memories that took an erased one's place lose the triggers that they had from it alone."""
    for memory in map(ledger.memory, sorted(doomed)):
        handed, heir = _triggers_in(memory.triggers), memory
        while handed and heir.successor:
            replacing = select(RevisionRow.step_id).filter_by(memory_id=heir.id)
            heir = ledger.memory(heir.successor)
            steps = select(RevisionRow).filter_by(memory_id=heir.id).where(RevisionRow.step_id.in_(replacing))
            for revision in ledger.db.scalars(steps):
                if revision.before.get("status", Status.ACTIVE) == Status.ACTIVE:  # A merge, and not a new wording.
                    handed &= _gained(revision)
            if heir.id not in doomed:
                handed = {(on, text) for on, text in handed if text.lower() not in heir.text.lower()}
                erase_triggers(ledger, heir.id, handed)


def _triggers_in(triggers: Sequence[dict[str, Any]]) -> set[tuple[str, str]]:
    return {(one["on"], one["text"]) for one in triggers}


def _gained(revision: RevisionRow) -> set[tuple[str, str]]:
    return _triggers_in(revision.after.get("triggers", ())) - _triggers_in(revision.before.get("triggers", ()))


def _close(ledger: Ledger, sessions: int, memories: int, remains: dict[str, list[str]]) -> Purged:
    """Every saved answer of the project goes, since the model may have put what was erased in other words."""
    saved = update(CallRow).filter_by(project=ledger.project.name).where(CallRow.answer.is_not(None))
    ledger.db.execute(saved.values(answer=None))
    ledger.project.epoch = new_id("p")
    ledger.run.counts = {"sessions": sessions, "entries": memories}
    changes = views.changes(ledger.db, list(ledger.changes.values()))
    notes = [f"{what}: {', '.join(names)}" for what, names in remains.items() if names]
    return Purged(sessions=sessions, entries=memories, changes=changes, remains=notes)


def _unname_tokens(db: Session, project: str, user: str | None) -> list[str]:
    """Returns those that still work, and so keep the name."""
    bound = db.scalars(select(TokenRow).where(_of_user(TokenRow.user, user)).order_by(TokenRow.id))
    tokens = [token for token in bound if not token.projects or project in token.projects]
    for token in tokens:
        if token.revoked_at:
            token.name = token.user = NOBODY
    return [token.id for token in tokens if not token.revoked_at]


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
            _take_back(ledger, change)
            continue
        change.quotes = kept
        if doomed.intersection(change.targets):
            change.targets, change.reason = [one for one in change.targets if one not in doomed], _ERASED
        if any(planned["id"] in doomed for planned in change.plan):
            _cut_plan(ledger, change)
    ledger.db.flush()


def _take_back(ledger: Ledger, change: ChangeRow) -> None:
    """A memory loses the triggers that the erased evidence gave it, and is on trial again if only that confirmed it."""
    done = select(RevisionRow).join(StepRow).where(StepRow.change_id == change.id, StepRow.action == "apply")
    for revision in ledger.db.scalars(done).all():
        if gained := _gained(revision):
            erase_triggers(ledger, revision.memory_id, gained)
        memory = ledger.memory(revision.memory_id)
        revisions.recount(ledger.db, memory)
        quotes = revisions.quotes_of(ledger.db, [memory.id])
        stated = any(quote.origin == Origin.HUMAN for quote in quotes)
        if revision.before.get("trial") and memory.support < 2 and not (stated or memory.pinned or memory.trial):
            ledger.submit(edit_of(Op.EDIT, memory, f"On trial again. {_ERASED}", "purge", trial=True))
    ledger.db.delete(change)


def _cut_plan(ledger: Ledger, change: ChangeRow) -> None:
    """With its rival gone, a draft is a plain addition, and any other question is moot."""
    if ledger.memory(change.memory_id).status == Status.PROPOSED:
        change.op, change.plan = Op.ADD, [change.plan[0] | {"values": {"status": Status.ACTIVE}, "absorbs": []}]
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


def _erase_rows(db: Session, project: str, sessions: list[str], user: str | None) -> None:
    """Runs and spend stay, without a name or any text. Rows of every other table go with their session or user."""
    runs = select(RunRow.id).filter_by(project=project).where(RunRow.session_id.in_(sessions))
    db.execute(delete(DroppedRow).where(DroppedRow.run_id.in_(runs)))
    for row, blank in ((RunRow, {"notes": []}), (CallRow, {})):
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
        db.execute(update(actor.class_).filter_by(project=project).where(_of_user(actor, user)).values({actor: NOBODY}))
