"""Routes on a project as a whole, which need more than `web.operations` can make from a signature."""

from typing import Literal, Self

from fastapi import APIRouter
from pydantic import BaseModel, Field, model_validator

from dreaming.client.projects import merge_in_store
from dreaming.errors import Forbidden
from dreaming.records import Identity, Named, Page, ProjectSettings, ProjectSummary, Purged, RunResult, Step
from dreaming.repo.facts import NightlyRequest
from dreaming.store import projects
from dreaming.store.lookup import identify
from dreaming.vocabulary import Access
from dreaming.web.access import Cursor, Limit, Visitor

router = APIRouter(prefix="/v1", tags=["upkeep"])


class PurgeRequest(BaseModel):
    project: str
    session_id: str | None = None
    user: str | None = None
    memory_id: str | None = None
    all: bool = False

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if sum(one is not None for one in (self.session_id, self.user, self.memory_id)) + self.all != 1:
            raise ValueError("give exactly one of session_id, user, memory_id and all")
        return self


class Choices(BaseModel):
    project: str
    settings: dict[Literal["policy", "daily_tokens", "schedule", "timezone", "repo"], str | int] = Field(
        description="An empty text goes back to the server's setting."
    )


class MergeRequest(BaseModel):
    source: str
    target: str = Field(description="A project that exists, or a new name.")


@router.get("/identity")
def identity(visit: Visitor) -> Identity:
    """The name, role, user and projects of your token."""
    return Identity.model_validate(visit.caller)


@router.get("/ids")
def find_id(visit: Visitor, start: str, project: str | None = None) -> Named:
    """What an id names. Its first characters are enough if they fit only one."""
    within = visit.caller.projects if project is None else [visit.project(Access.AGENT, project).project]
    with visit.read() as db:
        return identify(db, start, within)


@router.get("/projects")
def list_projects(visit: Visitor) -> Page[ProjectSummary]:
    """The projects of your token."""
    with visit.read() as db:
        return Page(items=projects.summaries(db, visit.caller.projects))


@router.post("/projects/merge")
def merge_projects(visit: Visitor, body: MergeRequest) -> ProjectSummary:
    """Move everything of one project into another. The old name then leads to the new one."""
    for project in (body.source, body.target):
        visit.project(Access.ADMIN, project)
    return merge_in_store(visit.runtime, body.source, body.target, visit.caller.actor)


@router.get("/history")
def history(
    visit: Visitor, project: str | None = None, about: str | None = None, limit: Limit = 100, cursor: Cursor = None
) -> Page[Step]:
    """Who changed what, newest first; `about` is a memory, a change or a run, and needs no `project`."""
    role = Access.REVIEWER
    backend = visit.holding(role, about) if about and not project else visit.project(role, project or "")
    return backend.history(about, limit=limit, cursor=cursor)


@router.post("/nightly")
def nightly(visit: Visitor, body: NightlyRequest) -> RunResult:
    """Run the nightly pass now."""
    backend = visit.project(Access.REVIEWER, body.project)
    if visit.runtime.settings.redis_url:
        from dreaming.worker.tasks import nightly_in_a_worker

        if answer := nightly_in_a_worker(visit.runtime, body.model_copy(update={"project": backend.project})):
            return backend.shown(answer)
    return backend.nightly(facts=body.facts, as_of=body.as_of)


@router.post("/purge")
def purge(visit: Visitor, body: PurgeRequest) -> Purged:
    """Erase a memory, a session, a user or the project for good. `remains` says where the text still is."""
    backend = visit.project(Access.ADMIN, body.project)
    return backend.purge(session_id=body.session_id, user=body.user, memory_id=body.memory_id)


@router.get("/settings")
def show_settings(visit: Visitor, project: str) -> ProjectSettings:
    """The project's settings in force."""
    return visit.project(Access.REVIEWER, project).configure({})


@router.post("/settings")
def change_settings(visit: Visitor, body: Choices) -> ProjectSettings:
    """Set the project's own policy, budget, schedule or checkout."""
    backend = visit.project(Access.ADMIN, body.project)
    if "repo" in body.settings and visit.caller.projects:
        raise Forbidden("Only an admin of every project may point the server at one of its folders.")
    return backend.configure({name: str(value) for name, value in body.settings.items()})
