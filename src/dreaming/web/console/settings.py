"""A project's own policy, budget and schedule."""

from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim
from fastapi import APIRouter, Response

from dreaming.store import projects
from dreaming.store.tables.memory import ProjectRow
from dreaming.vocabulary import Access
from dreaming.web.console.desk import Acting, Reading, Result, Text, Undo
from dreaming.web.console.pages import PageRoute

router = APIRouter(route_class=PageRoute)


@router.get("/settings")
def show_settings(desk: Reading) -> Response:
    runtime = desk.visit.runtime
    with runtime.store.read() as db:
        in_force = projects.in_force(db, desk.project, runtime.settings)
        schedule = CronSim(in_force.schedule, runtime.clock().astimezone(ZoneInfo(in_force.timezone)))
        following: datetime | None = next(schedule, None)
        values = {"own": _own(db.get(ProjectRow, desk.project)), "server": runtime.settings, "repo": in_force.repo}
        return desk.page(db, "settings.html", explained=schedule.explain(), following=following, **values)


@router.post("/settings")
def change_settings(
    desk: Acting, policy: Text = "", daily_tokens: Text = "", schedule: Text = "", timezone: Text = ""
) -> Response:
    backend = desk.visit.project(Access.ADMIN, desk.project)
    typed = {"policy": policy, "daily_tokens": daily_tokens, "schedule": schedule, "timezone": timezone}
    with backend.runtime.store.read() as db:
        own = _own(db.get(ProjectRow, desk.project))
    changed = {name: text for name, text in typed.items() if text.strip() != own[name]}
    backend.configure(changed)
    saved = Result(message="Saved the settings.", undo=Undo(path="/settings", fields=own))
    return desk.done(saved if changed else Result(message="Nothing changed."), desk.url("/settings"))


def _own(project: ProjectRow | None) -> dict[str, str]:
    chosen = {name: getattr(project, name, None) for name in projects.OVERRIDES}
    return {name: "" if value is None else str(value) for name, value in chosen.items()}
