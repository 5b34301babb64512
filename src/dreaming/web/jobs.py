"""Routes for background work and what came of it."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from dreaming.jobs.retries import replay
from dreaming.ops.status import status
from dreaming.records import Job, Page, ProjectStatus, SessionResult
from dreaming.sessions.again import queue_again
from dreaming.store import jobs as queue
from dreaming.store.projects import names
from dreaming.vocabulary import Access
from dreaming.web.access import Cursor, Limit, Visit, Visitor

router = APIRouter(prefix="/v1", tags=["jobs"])


class ReplayRequest(BaseModel):
    project: str | None = None


class Replayed(BaseModel):
    replayed: int


class AgainRequest(BaseModel):
    project: str
    user: str | None = None
    session_id: str


@router.post("/dream-again", tags=["sessions"], status_code=202)
def dream_again(visit: Visitor, request: Request, body: AgainRequest) -> Job:
    """Dream a stored session afresh. No evidence counts twice, and what people decided stays."""
    backend = visit.project(Access.AGENT, body.project, body.user)
    job = queue_again(visit.runtime, backend.project, backend.session(body.session_id).id)
    request.app.state.wake()
    return job


@router.get("/jobs/failed")
def failed_jobs(visit: Visitor, project: str | None = None, limit: Limit = 100, cursor: Cursor = None) -> Page[Job]:
    """Jobs that ran out of attempts, oldest first, in one project or in all of the token's."""
    projects = _projects(visit, Access.REVIEWER, project)
    with visit.read() as db:
        return queue.failed(db, projects, limit=limit, cursor=cursor)


@router.post("/jobs/replay")
def replay_jobs(visit: Visitor, body: ReplayRequest | None = None) -> Replayed:
    """Start every failed or paused job again, in one project or in all of the token's."""
    projects = _projects(visit, Access.REVIEWER, body.project if body else None)
    with visit.read() as db:
        chosen = [name for name in names(db) if not projects or name in projects]
    return Replayed(replayed=sum(replay(visit.runtime, name, visit.caller.actor) for name in chosen))


@router.get("/jobs/{id}")
def show_job(visit: Visitor, id: str) -> Job:
    """A job's status, its attempts and its last error."""
    with visit.read() as db:
        job = queue.find(db, id)
    visit.caller.require(Access.AGENT, job.project)
    return job


@router.post("/jobs/{id}/replay")
def replay_job(visit: Visitor, id: str) -> Job:
    """Start a failed or paused job again. 409 when it is neither."""
    visit.caller.require(Access.REVIEWER)
    replay(visit.runtime, show_job(visit, id).project, visit.caller.actor, id)
    return show_job(visit, id)


@router.get("/status")
def show_status(visit: Visitor, project: str | None = None) -> Page[ProjectStatus]:
    """Queue, failures, spend, last success and warnings, for one project or for all of the token's."""
    return Page(items=status(visit.runtime, _projects(visit, Access.AGENT, project), polled=True))


@router.get("/sessions/{session_id:path}", tags=["sessions"])
def show_session(
    visit: Visitor, session_id: str, project: str, user: str | None = None, agent: str | None = None
) -> SessionResult:
    """A session's WORKLOG, status and cost, and the changes and dropped candidates of its last dream.

    An agent's token must name the session's `user`, if it has one.
    """
    return visit.project(Access.AGENT, project, user, agent).session(session_id)


def _projects(visit: Visit, role: Access, project: str | None) -> tuple[str, ...]:
    visit.caller.require(role)
    return visit.caller.projects if project is None else (visit.project(role, project).project,)
