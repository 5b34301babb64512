"""The routes that show a page. Those that take a form are in `forms`."""

from typing import Annotated
from zoneinfo import ZoneInfo

from cronsim import CronSim
from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from dreaming.store import jobs as queue
from dreaming.store import projects, spend
from dreaming.web.access import Cursor
from dreaming.web.console import activity, figures, queries
from dreaming.web.console.rendering import PageRoute
from dreaming.web.console.viewer import Reading

router = APIRouter(route_class=PageRoute)
Place = Annotated[int, Query(ge=0, le=10**9)]


@router.get("/")
def inbox(viewer: Reading, asked: Annotated[queries.InboxFilters, Query()]) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "inbox.html", **queries.inbox(db, viewer.project, asked))


@router.get("/changes/{id}")
def change(viewer: Reading, id: str, cursor: Cursor = None) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "change.html", **queries.change(db, viewer.project, id, cursor))


@router.get("/memory")
def memories(viewer: Reading, asked: Annotated[queries.MemoryFilters, Query()]) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "memories.html", **queries.memories(db, viewer.project, asked))


@router.get("/memory/{id}")
def memory(viewer: Reading, id: str, cursor: Cursor = None) -> Response:
    with viewer.read() as db:
        if proposal := queries.proposal_of_draft(db, viewer.project, id):
            return RedirectResponse(viewer.url(f"/changes/{proposal}"), 303)
        return viewer.page(db, "memory.html", **queries.memory(db, viewer.project, id, cursor))


@router.get("/dropped")
def dropped(viewer: Reading, q: str = "", cursor: Cursor = None) -> Response:
    page = viewer.backend.dropped(search=q, limit=queries.PAGE, cursor=cursor)
    with viewer.read() as db:
        return viewer.page(db, "dropped.html", dropped=page.items, next=page.next, q=q)


@router.get("/sessions")
def sessions(viewer: Reading, q: str = "", cursor: Place = 0) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "sessions.html", **activity.session_list(db, viewer.project, q, cursor))


@router.get("/session")
def session(viewer: Reading, id: str) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "session.html", **activity.session(db, viewer.project, id))


@router.get("/transcript")
def transcript(
    viewer: Reading, session: str, turn: Place | None = None, start: Place = 0, about: str = "", whole: bool = False
) -> Response:
    """The page shows one `turn` with its neighbours, or else many turns. `about` is the memory or change quoted."""
    with viewer.read() as db:
        found = activity.transcript(db, viewer.project, session, turn, start, about, whole)
        return viewer.page(db, "transcript.html", turn=turn, start=start, about=about, whole=whole, **found)


@router.get("/runs")
def runs(viewer: Reading, kind: activity.RunKind = "", cursor: Cursor = None) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "runs.html", **activity.runs(db, viewer.project, kind, cursor))


@router.get("/runs/{id}")
def run(viewer: Reading, id: str, cursor: Cursor = None) -> Response:
    with viewer.read() as db:
        return viewer.page(db, "run.html", **activity.run(db, viewer.project, id, cursor))


@router.get("/jobs")
def jobs(viewer: Reading, cursor: Cursor = None) -> Response:
    now = viewer.visit.runtime.clock()
    with viewer.read() as db:
        return viewer.page(db, "jobs.html", now=now, **activity.jobs(db, viewer.project, cursor, now))


@router.get("/overview")
def overview(viewer: Reading) -> Response:
    runtime, project, now = viewer.visit.runtime, viewer.project, viewer.visit.runtime.clock()
    with viewer.read() as db:
        today, budget = spend.today(db, project, now), projects.settings_of(db, project, runtime.settings).daily_tokens
        live = {"health": queue.health(db, project, now), "today": today, "budget": budget, "now": now}
        return viewer.page(db, "overview.html", figures=figures.figures_of(db, project, now), **live)


@router.get("/settings")
def settings(viewer: Reading) -> Response:
    runtime = viewer.visit.runtime
    with viewer.read() as db:
        in_force = projects.in_force(db, viewer.project, runtime.settings)
        schedule = CronSim(in_force.schedule, runtime.clock().astimezone(ZoneInfo(in_force.timezone)))
        values = {"own": queries.own_settings(db, viewer.project), "server": runtime.settings, "repo": in_force.repo}
        return viewer.page(db, "settings.html", explained=schedule.explain(), following=next(schedule, None), **values)
