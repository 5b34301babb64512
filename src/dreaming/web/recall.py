"""Routes for a session under way: recall, checkpoints and feedback."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from dreaming.records import Checkpoint, Memory, Recall, Resumption
from dreaming.vocabulary import Access, Verdict
from dreaming.web.access import Visitor
from dreaming.worklog import Worklog

router = APIRouter(prefix="/v1", tags=["recall"])


class Asker(BaseModel):
    project: str
    user: str | None = None
    agent: str | None = None
    session_id: str | None = None


class Question(Asker):
    query: str = Field("", description="A question or the working context. Empty gives the brief.")
    budget: int | None = Field(None, description="The most tokens in `text`.")
    cold: bool | None = Field(None, description="Search cold memories too. Default: for a short query.")


class Progress(Asker):
    worklog: Worklog
    hand_over: bool = Field(False, description="Let the user's other agents resume it.")


class Feedback(Asker):
    memory_id: str
    verdict: Verdict
    note: str = Field("", description="If it was wrong, what is true instead.")


@router.post("/recall")
def recall(visit: Visitor, body: Question) -> Recall:
    """The session-start brief, or what bears on a query. With `session_id`, what was given is recorded."""
    backend = visit.project(Access.AGENT, body.project, body.user, body.agent)
    return backend.recall(body.query, budget=body.budget, session_id=body.session_id, cold=body.cold)


@router.post("/checkpoints")
def checkpoint(visit: Visitor, body: Progress) -> Checkpoint:
    """Save a session's WORKLOG, in place of its last one."""
    backend = visit.project(Access.AGENT, body.project, body.user, body.agent)
    return backend.checkpoint(body.worklog, session_id=body.session_id, hand_over=body.hand_over)


@router.get("/resume")
def resume(
    visit: Visitor, project: str, user: str | None = None, agent: str | None = None, session_id: str | None = None
) -> Resumption | None:
    """The unfinished WORKLOG with a prompt for carrying on; null when there is none."""
    return visit.project(Access.AGENT, project, user, agent).resume(session_id)


@router.post("/feedback")
def feedback(visit: Visitor, body: Feedback) -> Memory:
    """Count that a memory helped or was wrong, once for each `session_id`. A wrong one goes to review."""
    backend = visit.project(Access.AGENT, body.project, body.user, body.agent)
    return backend.feedback(body.memory_id, body.verdict, session_id=body.session_id, note=body.note)
