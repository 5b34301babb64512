"""Runs: every dream, night and decision as a diff, and taking one back."""

from typing import Annotated, Literal, get_args

from fastapi import APIRouter, Form, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.store import views
from dreaming.store.tables.memory import ChangeRow, RunRow, StepRow
from dreaming.web.access import Cursor
from dreaming.web.console import cards
from dreaming.web.console.desk import PAGE, Acting, Name, Reading, Result, Text, Undo
from dreaming.web.console.pages import PageRoute
from dreaming.web.console.words import counted

router = APIRouter(route_class=PageRoute)
RunKind = Literal[
    "", "nightly", "dream", "review", "edit", "remember", "sync", "feedback", "undo", "replay", "settings", "purge"
]


@router.get("/runs")
def list_runs(desk: Reading, kind: RunKind = "", cursor: Cursor = None) -> Response:
    query = select(RunRow).filter_by(project=desk.project, **({"kind": kind} if kind else {}))
    query = query.where(RunRow.id < cursor) if cursor else query
    with desk.visit.runtime.store.read() as db:
        rows = db.scalars(query.order_by(RunRow.id.desc()).limit(PAGE + 1)).all()
        following = rows[PAGE - 1].id if len(rows) > PAGE else None
        values = {"runs": rows[:PAGE], "next": following, "kind": kind, "kinds": get_args(RunKind)}
        return desk.page(db, "runs.html", gists=_gists(db, [row.id for row in rows]), **values)


@router.get("/runs/{id}")
def show_run(desk: Reading, id: str, cursor: Cursor = None) -> Response:
    with desk.visit.runtime.store.read() as db:
        run = db.get(RunRow, id)
        if run is None or run.project != desk.project:
            raise NotFound(f"Project {desk.project} has no run {id!r}.")
        history = views.history_page(db, desk.project, id, limit=PAGE, cursor=cursor)
        stands = db.scalar(select(StepRow.id).filter_by(run_id=id, undone=False).limit(1))
        lines = cards.lines(db, history.items)
        return desk.page(db, "run.html", run=run, lines=lines, next=history.next, stands=stands)


@router.post("/undo")
def undo(desk: Acting, id: Annotated[Name, Form()], back: Text = "") -> Response:
    undone = desk.memory.undo(id)
    message = f"Took back {counted(len(undone.changes), 'change')}."
    return desk.done(Result(message=message, undo=Undo.of(undone.run_id, "Redo")), back)


@router.post("/nightly")
def nightly(desk: Acting) -> Response:
    night = desk.memory.nightly()
    result = Result(
        message=f"The pass made or proposed {counted(len(night.changes), 'change')}.",
        undo=Undo.of(night.run_id) if night.changes else None,
        problems=[night.error[:300]] if night.error else [],
    )
    return desk.done(result, desk.url(f"/runs/{night.run_id}"))


def _gists(db: Session, run_ids: list[str]) -> dict[str, tuple[str, str, bool]]:
    """Each run's first step: its action, its change's text, and whether it was undone."""
    theirs = select(func.min(StepRow.id)).where(StepRow.project == RunRow.project, StepRow.run_id == RunRow.id)
    firsts = select(theirs.scalar_subquery()).select_from(RunRow).where(RunRow.id.in_(run_ids))
    steps = select(StepRow.run_id, StepRow.action, ChangeRow.text, StepRow.undone).join(ChangeRow)
    found = db.execute(steps.where(StepRow.id.in_(db.scalars(firsts).all())))
    return {run_id: (action, text, undone) for run_id, action, text, undone in found}
