"""Routes for memories."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from dreaming.records import Change, Memory, Page
from dreaming.vocabulary import Access, Kind, Mark
from dreaming.web.access import Cursor, Limit, Visitor

router = APIRouter(prefix="/v1/memories", tags=["memories"])


class Statement(BaseModel):
    project: str
    text: str
    kind: Kind | None = None
    pin: bool = False
    user: str | None = None
    agent: str | None = None
    personal: bool = Field(False, description="Only for `user`, in every project.")
    private: bool = Field(False, description="Only for `agent`.")
    by_agent: bool = Field(False, description="Give it an agent's trust, as an agent's token always does.")


class Seen(BaseModel):
    version: int | None = Field(
        None, description="The version that you saw. If there is a later one, the answer is 409."
    )


class Wording(Seen):
    text: str


class Audience(Seen):
    user: str | None
    agent: str | None


@router.get("")
def list_memories(
    visit: Visitor,
    project: str,
    everything: Annotated[bool, Query(alias="all")] = False,
    user: str | None = None,
    agent: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Memory]:
    """Oldest first. An agent's token sees narrowed memories only for the `user` and `agent` that it names."""
    return visit.project(Access.AGENT, project, user, agent).memories(everything=everything, limit=limit, cursor=cursor)


@router.post("")
def remember(visit: Visitor, body: Statement) -> Change:
    """Add a lesson. With an agent's token, it waits for a person."""
    backend = visit.project(Access.AGENT, body.project, body.user, body.agent)
    backend.is_agent |= body.by_agent
    return backend.remember(body.text, pin=body.pin, kind=body.kind, personal=body.personal, private=body.private)


@router.get("/{id}")
def show_memory(visit: Visitor, id: str, user: str | None = None, agent: str | None = None) -> Memory:
    """One memory with its evidence."""
    return visit.holding(Access.AGENT, id, user, agent).memory(id)


@router.post("/{id}/edit")
def edit_memory(visit: Visitor, id: str, body: Wording) -> Change:
    """Reword a memory."""
    return visit.holding(Access.REVIEWER, id).edit(id, body.text, version=body.version)


@router.post("/{id}/scope")
def rescope_memory(visit: Visitor, id: str, body: Audience) -> Change:
    """Narrow a memory to a user or an agent, or widen it with nulls."""
    return visit.holding(Access.REVIEWER, id).rescope(id, body.user, body.agent, version=body.version)


@router.post("/{id}/{mark}")
def mark_memory(visit: Visitor, id: str, mark: Mark, body: Seen | None = None) -> Change:
    """Forget, archive, restore, pin or unpin a memory."""
    return visit.holding(Access.REVIEWER, id).mark(id, mark, version=body.version if body else None)
