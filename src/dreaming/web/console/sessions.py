"""Sessions: what each set out to do, what it taught, and its transcript."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.store import sessions, views
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, RunRow
from dreaming.store.tables.sessions import DroppedRow, SessionRow
from dreaming.web.console import cards, search
from dreaming.web.console.desk import PAGE, Reading
from dreaming.web.console.excerpts import excerpt
from dreaming.web.console.pages import PageRoute
from dreaming.worklog import Worklog

router = APIRouter(route_class=PageRoute)
Place = Annotated[int, Query(ge=0, le=10**9)]

TURNS = 40
_AROUND = 2
_WHOLE = 10**7


@router.get("/sessions")
def list_sessions(desk: Reading, q: str = "", cursor: Place = 0) -> Response:
    query = select(SessionRow).filter_by(project=desk.project)
    with desk.visit.runtime.store.read() as db:
        if q.strip():
            query = query.where(_found(db, desk.project, q.strip()))
        newest = query.order_by(SessionRow.ended_at.desc(), SessionRow.id)
        rows = db.scalars(newest.offset(cursor).limit(PAGE + 1)).all()
        following = cursor + PAGE if len(rows) > PAGE else None
        tallies = _tallies(_runs(db, desk.project, [row.id for row in rows]))
        return desk.page(db, "sessions.html", sessions=rows[:PAGE], tallies=tallies, q=q, next=following)


@router.get("/session")
def show_session(desk: Reading, id: str) -> Response:
    with desk.visit.runtime.store.read() as db:
        session, runs = _session(db, desk.project, id), _runs(db, desk.project, [id])
        ids = [run.id for run in runs]
        made = select(ChangeRow).where(ChangeRow.run_id.in_(ids)).order_by(ChangeRow.id)
        left = select(DroppedRow).where(DroppedRow.run_id.in_(ids)).order_by(DroppedRow.id)
        changes, dropped = db.scalars(made).all(), db.scalars(left).all()
        worklog = Worklog.model_validate(session.worklog or {})
        learned = cards.cards(db, views.changes(db, changes))
        values = {"session": session, "runs": runs, "worklog": worklog, "cards": learned, "dropped": dropped}
        return desk.page(db, "session.html", **values)


@router.get("/transcript")
def transcript(
    desk: Reading, session: str, turn: Place | None = None, start: Place = 0, about: str = "", whole: bool = False
) -> Response:
    """One `turn` with its neighbours, or else a page of turns. `about` is the memory or change quoted."""
    with desk.visit.runtime.store.read() as db:
        row = _session(db, desk.project, session)
        stored, quotes = sessions.transcript_of(row), _quotes(db, row, about)
        turns = stored.turns if stored else ()
        shown = range(start, start + TURNS) if turn is None else range(turn - _AROUND, turn + _AROUND + 1)
        room = {turn: _WHOLE if whole else 600}
        excerpts = [
            excerpt(number, turns[number], quotes[number], room.get(number, 600 if turn is None else 200))
            for number in shown
            if 0 <= number < len(turns)
        ]
        values = {"session": row, "excerpts": excerpts, "turn": turn, "about": about, "start": start}
        return desk.page(db, "transcript.html", total=len(turns), size=TURNS, whole=whole, **values)


def _found(db: Session, project: str, query: str) -> views.Filter:
    if db.get(SessionRow, (project, query)):
        return SessionRow.id == query
    return search.matching(db, project, query, search.SESSIONS, SessionRow.id, SessionRow.summary)


def _session(db: Session, project: str, session_id: str) -> SessionRow:
    if row := db.get(SessionRow, (project, session_id)):
        return row
    raise NotFound(f"Project {project} has no session {session_id!r}; it may have been purged.")


def _runs(db: Session, project: str, session_ids: list[str]) -> Sequence[RunRow]:
    return db.scalars(select(RunRow).filter_by(project=project).where(RunRow.session_id.in_(session_ids))).all()


def _tallies(runs: Sequence[RunRow]) -> dict[str | None, Counter[str]]:
    tallies: dict[str | None, Counter[str]] = defaultdict(Counter)
    for run in runs:
        tallies[run.session_id].update(run.counts)
    return tallies


def _quotes(db: Session, session: SessionRow, about: str) -> dict[int | None, list[str]]:
    """By turn. A change that archives has quotes of its own, which are no memory's evidence."""
    query = select(EvidenceRow.turn, EvidenceRow.quote).filter_by(project=session.project, session_id=session.id)
    change = db.get(ChangeRow, about)
    if change and change.project == session.project:
        cited = views.changes(db, [change])[0].evidence
        found = [(one.turn, one.quote) for one in cited if one.session_id == session.id]
    else:
        found = [(turn, quote) for turn, quote in db.execute(query.filter_by(memory_id=about) if about else query)]
    quotes = defaultdict(list)
    for turn, quote in found:
        quotes[turn].append(quote)
    return quotes
