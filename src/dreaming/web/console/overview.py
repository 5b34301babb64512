"""The overview: how memory grows, how well it is found, and what it costs."""

from fastapi import APIRouter, Response

from dreaming.store import jobs as queue
from dreaming.store import projects, spend
from dreaming.web.console.desk import Reading
from dreaming.web.console.figures import DAYS, figures_of
from dreaming.web.console.pages import PageRoute

router = APIRouter(route_class=PageRoute)


@router.get("/overview")
def overview(desk: Reading) -> Response:
    runtime, project = desk.visit.runtime, desk.project
    now = runtime.clock()
    with runtime.store.read() as db:
        today = spend.today(db, project, now)
        return desk.page(
            db,
            "overview.html",
            now=now,
            days=DAYS,
            figures=figures_of(db, project, now),
            health=queue.health(db, project, now),
            spent=today.prompt_tokens + today.completion_tokens,
            budget=projects.settings_of(db, project, runtime.settings).daily_tokens,
            axis_top=axis_top,
        )


def axis_top(largest: int) -> int:
    """A round number at or above it, whose half is whole."""
    unit: int = 10 ** (len(str(largest)) - 1)
    tops = (unit * tenths // 10 for tenths in (12, 16, 20, 30, 40, 60, 80, 100))
    return next(top for top in tops if top >= max(largest, 2) and top % 2 == 0)
