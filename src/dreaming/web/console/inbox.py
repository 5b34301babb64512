"""The inbox: what waits for a person, and their decisions."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel
from sqlalchemy import or_
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, Conflict, NotFound
from dreaming.records import Decided
from dreaming.store import views
from dreaming.store.tables.memory import ChangeRow
from dreaming.vocabulary import Decision, Op
from dreaming.web.access import Cursor
from dreaming.web.console import cards, search
from dreaming.web.console.desk import PAGE, Acting, Name, Reading, Result, Text, Undo
from dreaming.web.console.pages import PageRoute
from dreaming.web.console.words import counted

router = APIRouter(route_class=PageRoute)

OPS = (Op.ADD, Op.SUPERSEDE, Op.REFINE, Op.MERGE, Op.EDIT, Op.ARCHIVE, Op.FORGET, Op.RESTORE)
SIGNALS = {
    "model": ("model",),
    "rules": ("rule:",),
    "patterns": ("pattern:",),
    "agents": ("agent", "feedback"),
    "people": ("remember", "file"),
    "upkeep": ("nightly", "repository", "age", "prune", "missed"),
}
_DONE = {"approve": "Approved", "reject": "Rejected", "keep-both": "Kept both sides of"}
_PROBLEMS_SHOWN = 4


class Narrowing(BaseModel):
    q: str = ""
    op: Op | Literal[""] = ""
    risk: Literal["", "high", "medium", "low"] = ""
    signal: Literal["", "model", "rules", "patterns", "agents", "people", "upkeep"] = ""
    run: str = ""
    cursor: Cursor = None


@router.get("/")
def inbox(desk: Reading, asked: Annotated[Narrowing, Query()]) -> Response:
    with desk.visit.runtime.store.read() as db:
        filters = _filters(db, desk.project, asked)
        page = views.proposal_page(db, desk.project, *filters, limit=PAGE, cursor=asked.cursor)
        choices = {"ops": OPS, "risks": cards.RISKS, "signals": SIGNALS, "asked": asked}
        shown = cards.cards(db, page.items)
        return desk.page(db, "inbox.html", cards=shown, next=page.next, narrowed=bool(filters), **choices)


@router.get("/changes/{id}")
def change(desk: Reading, id: str, cursor: Cursor = None) -> Response:
    with desk.visit.runtime.store.read() as db:
        row = db.get(ChangeRow, id)
        if row is None or row.project != desk.project:
            raise NotFound(f"Project {desk.project} has no change {id!r}.")
        [card] = cards.cards(db, views.changes(db, [row]))
        history = views.history_page(db, desk.project, id, limit=PAGE, cursor=cursor)
        return desk.page(db, "change.html", card=card, lines=cards.lines(db, history.items), next=history.next)


@router.post("/review")
def review(
    desk: Acting,
    decision: Annotated[Decision, Form()],
    ids: Annotated[list[Name], Form(default_factory=list, max_length=1000)],
    text: Text = "",
    reworded: Annotated[bool, Form()] = False,
    reason: Text = "",
    back: Text = "",
) -> Response:
    if not ids:
        raise BadInput("Select at least one proposal first.")
    if reworded != bool(text.strip()) or (reworded and len(ids) > 1):
        raise BadInput("Write the new wording, for one proposal at a time.")
    decided = desk.memory.decide_many(ids, decision, text=text.replace("\r\n", "\n"), note=reason)
    if decided.refused and reworded:  # Going back would lose what was typed.
        raise Conflict(decided.refused[ids[0]])
    return desk.done(_result(decided, decision), back)


def _filters(db: Session, project: str, asked: Narrowing) -> list[views.Filter]:
    filters = [column == value for column, value in ((ChangeRow.op, asked.op), (ChangeRow.run_id, asked.run)) if value]
    if band := cards.RISKS.get(asked.risk):
        filters.append(ChangeRow.risk.between(band[0], band[-1]))
    if signals := SIGNALS.get(asked.signal):
        filters.append(or_(*map(_found_by, signals)))
    if asked.q.strip():
        filters.append(search.matching(db, project, asked.q, search.MEMORIES, ChangeRow.memory_id, ChangeRow.text))
    return filters


def _found_by(signal: str) -> views.Filter:
    return ChangeRow.signal.startswith(signal) if signal.endswith(":") else ChangeRow.signal == signal


def _result(decided: Decided, decision: Decision) -> Result:
    problems = [why[:300] for why in decided.refused.values()]
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"{len(problems) - _PROBLEMS_SHOWN} more were left out."]
    if not decided.changes:
        return Result(message="Not done.", problems=problems)
    if decided.run_id is None:
        return Result(message="That was done already, so nothing changed.", problems=problems)
    message = f"{_DONE[decision]} {counted(len(decided.changes), 'proposal')}."
    return Result(message=message, undo=Undo.of(decided.run_id), problems=problems)
