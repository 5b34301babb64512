"""The queue's health, and the jobs that ran out of attempts."""

from fastapi import APIRouter, Response

from dreaming.jobs import replays
from dreaming.store import jobs as queue
from dreaming.web.access import Cursor
from dreaming.web.console.desk import PAGE, Acting, Reading, Result, Text
from dreaming.web.console.pages import PageRoute
from dreaming.web.console.words import counted

router = APIRouter(route_class=PageRoute)


@router.get("/jobs")
def list_jobs(desk: Reading, cursor: Cursor = None) -> Response:
    now = desk.visit.runtime.clock()
    with desk.visit.runtime.store.read() as db:
        failed = queue.failed(db, [desk.project], limit=PAGE, cursor=cursor)
        health = queue.health(db, desk.project, now)
        return desk.page(db, "jobs.html", jobs=failed.items, next=failed.next, health=health, now=now)


@router.post("/jobs/replay")
def replay(desk: Acting, id: Text = "") -> Response:
    count = replays.replay(desk.visit.runtime, desk.project, desk.visit.caller.name, id or None)
    desk.request.app.state.wake()
    return desk.done(Result(message=f"Queued {counted(count, 'job')} again."), desk.url("/jobs"))
