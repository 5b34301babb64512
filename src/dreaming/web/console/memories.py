"""Memory: the memories, one memory's story, and a person's changes to it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel
from sqlalchemy import and_, select
from sqlalchemy.orm import Session

from dreaming.records import Change
from dreaming.store import views
from dreaming.store.tables.memory import ChangeRow, MemoryRow
from dreaming.vocabulary import LISTED, Kind, Mark, Op, State, Tier
from dreaming.web.access import Cursor
from dreaming.web.console import cards, search
from dreaming.web.console.desk import PAGE, Acting, Reading, Result, Text, Undo
from dreaming.web.console.pages import PageRoute

router = APIRouter(route_class=PageRoute)
Version = Annotated[int, Form()]

SCOPES = {
    "everyone": and_(MemoryRow.user.is_(None), MemoryRow.agent.is_(None)),
    "one_user": MemoryRow.user.is_not(None),
    "one_agent": MemoryRow.agent.is_not(None),
}
_DONE = {
    Op.ADD: "Added the memory.",
    Op.REINFORCE: "Memory has that already, so it counts as more evidence.",
    Op.FORGET: "Forgot the memory. It stays out, also reworded.",
    Op.ARCHIVE: "Archived the memory.",
    Op.RESTORE: "Restored the memory.",
    Op.PIN: "Pinned the memory.",
    Op.UNPIN: "Unpinned the memory.",
    Op.EDIT: "Saved the new wording.",
    Op.RESCOPE: "Changed whom the memory is for.",
}
_GENERATIONS = 10


class Narrowing(BaseModel):
    q: str = ""
    status: Literal["active", "superseded", "archived", "retracted", "all"] = "active"
    kind: Kind | Literal[""] = ""
    tier: Tier | Literal["", "pinned"] = ""
    scope: Literal["", "everyone", "one_user", "one_agent"] = ""
    cursor: Cursor = None


@router.get("/memory")
def memories(desk: Reading, asked: Annotated[Narrowing, Query()]) -> Response:
    with desk.visit.runtime.store.read() as db:
        filters = _filters(db, desk.project, asked)
        rows = _newest(db, desk.project, LISTED if asked.status == "all" else [asked.status], filters)
        following = rows[PAGE - 1].id if len(rows) > PAGE else None
        choices = {"kinds": Kind, "tiers": [*Tier, "pinned"], "scopes": SCOPES, "statuses": [*LISTED, "all"]}
        values = {"memories": rows[:PAGE], "next": following, "asked": asked, "narrowed": bool(filters)}
        return desk.page(db, "memories.html", **values, **choices)


@router.get("/memory/{id}")
def memory(desk: Reading, id: str, cursor: Cursor = None) -> Response:
    with desk.visit.runtime.store.read() as db:
        row = db.get(MemoryRow, id)
        if row and row.project == desk.project and row.status not in LISTED:
            proposal = db.scalar(select(ChangeRow.id).filter_by(memory_id=id).order_by(ChangeRow.id).limit(1))
            return RedirectResponse(desk.url(f"/changes/{proposal}"), 303)
        found = views.memory(db, desk.project, id)
        history = views.history_page(db, desk.project, id, limit=PAGE, cursor=cursor)
        lineage = {"earlier": _earlier(db, id), "later": _later(db, found.successor)}
        lines = cards.lines(db, history.items)
        return desk.page(db, "memory.html", memory=found, lines=lines, next=history.next, **lineage)


@router.post("/memory")
def remember(desk: Acting, kind: Annotated[Kind, Form()], text: Text = "", back: Text = "") -> Response:
    return desk.done(_result(desk.memory.remember(text.replace("\r\n", "\n"), kind=kind)), back)


@router.post("/memory/{id}/edit")
def edit(desk: Acting, id: str, version: Version, text: Text = "", back: Text = "") -> Response:
    return desk.done(_result(desk.memory.edit(id, text.replace("\r\n", "\n"), version=version)), back)


@router.post("/memory/{id}/scope")
def rescope(desk: Acting, id: str, version: Version, user: Text = "", agent: Text = "", back: Text = "") -> Response:
    change = desk.memory.rescope(id, user.strip() or None, agent.strip() or None, version=version)
    return desk.done(_result(change), back)


@router.post("/memory/{id}/{mark}")
def mark_memory(desk: Acting, id: str, mark: Mark, version: Version, back: Text = "") -> Response:
    return desk.done(_result(desk.memory.mark(id, mark, version=version)), back)


def _result(change: Change) -> Result:
    if change.state == State.PENDING:
        return Result(message=f"It waits in the inbox. {change.hold}", undo=Undo.of(change.id))
    return Result(
        message=_DONE.get(change.op, "Added the memory in an older one's place."), undo=Undo.of(change.run_id)
    )


def _filters(db: Session, project: str, asked: Narrowing) -> list[views.Filter]:
    filters = [SCOPES[asked.scope]] if asked.scope else []
    if asked.kind:
        filters.append(MemoryRow.kind == asked.kind)
    if asked.tier:
        filters.append(MemoryRow.pinned.is_(True) if asked.tier == "pinned" else MemoryRow.tier == asked.tier)
    if asked.q.strip():
        filters.append(search.matching(db, project, asked.q, search.MEMORIES, MemoryRow.id, MemoryRow.text))
    if asked.cursor:
        filters.append(MemoryRow.id < asked.cursor)
    return filters


def _newest(db: Session, project: str, statuses: Sequence[str], filters: list[views.Filter]) -> list[MemoryRow]:
    """One query for each status, because the index is in order only within one."""
    query = select(MemoryRow).filter_by(project=project).where(*filters).order_by(MemoryRow.id.desc())
    rows = [row for status in statuses for row in db.scalars(query.filter_by(status=status).limit(PAGE + 1))]
    return sorted(rows, key=lambda row: row.id, reverse=True)


def _earlier(db: Session, memory_id: str) -> list[MemoryRow]:
    """What it replaced, and what those replaced, oldest first."""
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
