"""Reading proposals and memories for the pages. A function that is named for a page returns its template's values."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.memory.proposals import RISKS, SOURCES, Risk, Source
from dreaming.records import Change, Memory
from dreaming.store import projects, views
from dreaming.store.tables.memory import ChangeRow, MemoryRow, ProjectRow, RunRow
from dreaming.vocabulary import LISTED, Kind, Op, State, Status, Tier
from dreaming.web.access import Cursor
from dreaming.web.console import diffs, search
from dreaming.web.console.labels import ID
from dreaming.web.console.stories import Key, firings, key_of, stories_at

Values = dict[str, Any]
PAGE = 25
_COUNTED = 1000
_STORIES = 3
_GENERATIONS = 10
OPS = (Op.ADD, Op.SUPERSEDE, Op.REFINE, Op.MERGE, Op.EDIT, Op.ARCHIVE, Op.FORGET, Op.RESTORE)
SCOPES = {
    "everyone": and_(MemoryRow.user.is_(None), MemoryRow.agent.is_(None)),
    "one_user": MemoryRow.user.is_not(None),
    "one_agent": MemoryRow.agent.is_not(None),
}


class InboxFilters(BaseModel):
    q: str = ""
    op: Op | Literal[""] = ""
    risk: Risk | Literal[""] = ""
    signal: Source | Literal[""] = ""
    run: str = ""
    cursor: Cursor = None


class MemoryFilters(BaseModel):
    q: str = ""
    status: Literal["active", "trial", "superseded", "archived", "retracted", "all"] = "active"
    kind: Kind | Literal[""] = ""
    tier: Tier | Literal["", "pinned"] = ""
    scope: Literal["", "everyone", "one_user", "one_agent"] = ""
    cursor: Cursor = None


def waiting(db: Session, project: str) -> str:
    """How many proposals wait. Counting stops early, so that a long queue costs no more to show than a short one."""
    pending = select(ChangeRow.id).filter_by(project=project, state=State.PENDING).limit(_COUNTED)
    found = db.scalars(select(func.count()).select_from(pending.subquery())).one()
    return f"{_COUNTED - 1}+" if found == _COUNTED else str(found)


def first_with_proposals(db: Session, names: list[str]) -> str:
    pending = select(ChangeRow.id).filter_by(state=State.PENDING).limit(1)
    return next((name for name in names if db.scalar(pending.filter_by(project=name))), names[0])


def wording_of(db: Session, project: str, any_id: str) -> str | None:
    """The words of a memory or a change, by which a message names it."""
    table = MemoryRow if any_id.startswith("m") else ChangeRow
    return db.scalar(select(table.text).filter_by(project=project, id=any_id))


def inbox(db: Session, project: str, asked: InboxFilters) -> Values:
    filters = _proposal_filters(db, project, asked)
    page = views.proposal_page(db, project, *filters, limit=PAGE, cursor=asked.cursor)
    choices = {"ops": OPS, "risks": RISKS, "signals": SOURCES, "asked": asked}
    return {**cards(db, project, page.items), "next": page.next, "narrowed": bool(filters), **choices}


def change(db: Session, project: str, change_id: str, cursor: str | None) -> Values:
    row = db.get(ChangeRow, change_id)
    if row is None or row.project != project:
        raise NotFound(f"Project {project} has no change {change_id!r}.")
    return {**cards(db, project, views.changes(db, [row])), **history(db, project, change_id, cursor)}


def memories(db: Session, project: str, asked: MemoryFilters) -> Values:
    filters = _memory_filters(db, project, asked)
    if asked.status == "trial":
        rows = _newest(db, project, [Status.ACTIVE], [MemoryRow.trial.is_(True), *filters])
    else:
        rows = _newest(db, project, LISTED if asked.status == "all" else [asked.status], filters)
    choices = {"kinds": Kind, "tiers": [*Tier, "pinned"], "scopes": SCOPES}
    return {"memories": rows[:PAGE], "next": cursor_after(rows), "asked": asked, "narrowed": bool(filters), **choices}


def memory(db: Session, project: str, memory_id: str, cursor: str | None) -> Values:
    found = views.memory(db, project, memory_id)
    lineage = {"earlier": _earlier(db, memory_id), "later": _later(db, found.successor)}
    return {
        "memory": found,
        "stories": stories_at(db, project, [*map(key_of, found.evidence[-_STORIES:]), *_elsewhere(found)]),
        **lineage,
        **history(db, project, memory_id, cursor),
    }


def proposal_of_draft(db: Session, project: str, memory_id: str) -> str | None:
    """A draft has no page of its own, so a link to one leads to its proposal."""
    draft = select(MemoryRow.id).filter_by(id=memory_id, project=project).where(MemoryRow.status.not_in(LISTED))
    return db.scalar(select(ChangeRow.id).where(ChangeRow.memory_id.in_(draft)).order_by(ChangeRow.id.desc()).limit(1))


def own_settings(db: Session, project: str) -> dict[str, str]:
    """The project's own settings as a form shows them: empty where the server decides."""
    chosen = {name: getattr(db.get(ProjectRow, project), name, None) for name in projects.OVERRIDES}
    return {name: "" if value is None else str(value) for name, value in chosen.items()}


def cards(db: Session, project: str, changes: Sequence[Change]) -> Values:
    """Changes as cards, each with the story of its latest quote."""
    shown = diffs.of_changes(db, changes)
    latest = [key_of(quote) for one in changes for quote in one.evidence[-1:]]
    fired = [key for one in shown if one.change.state == State.PENDING for key in _elsewhere(one.memory)]
    return {"cards": shown, "stories": stories_at(db, project, [*latest, *fired])}


def history(db: Session, project: str, about: str, cursor: str | None) -> Values:
    page = views.history_page(db, project, about, limit=PAGE, cursor=cursor)
    return {"lines": diffs.of_steps(db, page.items), "next": page.next}


def cursor_after(rows: Sequence[MemoryRow | RunRow]) -> str | None:
    return rows[PAGE - 1].id if len(rows) > PAGE else None


def _elsewhere(memory: Memory) -> list[Key]:
    """One place where a memory's triggers would have fired, in a session that did not teach it."""
    taught = {quote.session_id for quote in memory.evidence}
    return [key for key in firings([one for one in memory.triggers if not one.off]) if key.session_id not in taught][:1]


def _proposal_filters(db: Session, project: str, asked: InboxFilters) -> list[views.Filter]:
    filters = [column == value for column, value in ((ChangeRow.op, asked.op), (ChangeRow.run_id, asked.run)) if value]
    if band := RISKS.get(asked.risk):
        filters.append(ChangeRow.risk.between(band[0], band[-1]))
    if signals := SOURCES.get(asked.signal):
        filters.append(or_(*map(_found_by, signals)))
    if ID.fullmatch(query := asked.q.strip()):
        filters.append(or_(*(column == query for column in (ChangeRow.id, ChangeRow.memory_id, ChangeRow.run_id))))
    elif query:
        filters.append(search.matching(db, project, query, search.MEMORIES, ChangeRow.memory_id))
    return filters


def _found_by(family: str) -> views.Filter:
    return (ChangeRow.signal == family) | ChangeRow.signal.startswith(f"{family}:")


def _memory_filters(db: Session, project: str, asked: MemoryFilters) -> list[views.Filter]:
    filters = [SCOPES[asked.scope]] if asked.scope else []
    if asked.kind:
        filters.append(MemoryRow.kind == asked.kind)
    if asked.tier:
        filters.append(MemoryRow.pinned.is_(True) if asked.tier == "pinned" else MemoryRow.tier == asked.tier)
    if ID.fullmatch(query := asked.q.strip()):
        filters.append(MemoryRow.id.in_([query, db.scalar(select(ChangeRow.memory_id).filter_by(id=query))]))
    elif query:
        filters.append(search.matching(db, project, query, search.MEMORIES, MemoryRow.id))
    if asked.cursor:
        filters.append(MemoryRow.id < asked.cursor)
    return filters


def _newest(db: Session, project: str, statuses: Sequence[str], filters: list[views.Filter]) -> list[MemoryRow]:
    """Each status has its own query, because the index is in order only within one."""
    query = select(MemoryRow).filter_by(project=project).where(*filters).order_by(MemoryRow.id.desc())
    rows = [row for status in statuses for row in db.scalars(query.filter_by(status=status).limit(PAGE + 1))]
    return sorted(rows, key=lambda row: row.id, reverse=True)


def _earlier(db: Session, memory_id: str) -> list[MemoryRow]:
    """The memories that this one replaced, and those that they replaced, oldest first."""
    found: dict[str, MemoryRow] = {}
    heirs = [memory_id]
    while heirs and len(found) < PAGE:
        rows = db.scalars(select(MemoryRow).where(MemoryRow.successor.in_(heirs)).limit(PAGE)).all()
        heirs = [row.id for row in rows if row.id not in found]
        found |= {row.id: row for row in rows}
    return sorted((row for row in found.values() if row.status in LISTED), key=lambda row: row.event_at)


def _later(db: Session, successor: str | None) -> list[MemoryRow]:
    found: list[MemoryRow] = []
    while successor and len(found) < _GENERATIONS and (row := db.get(MemoryRow, successor)):
        found.append(row)
        successor = row.successor
    return found
