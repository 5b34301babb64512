"""Routes for the review queue."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from dreaming.records import Change, Decided, Page
from dreaming.vocabulary import Access, Decision
from dreaming.web.access import Cursor, Limit, Visitor

router = APIRouter(prefix="/v1/proposals", tags=["review"])


class Approval(BaseModel):
    text: str = Field("", description="Approve it in these words instead.")


class Rejection(BaseModel):
    reason: str = ""


class Batch(BaseModel):
    project: str
    ids: list[Annotated[str, Field(pattern=r"^\w{1,40}$")]] = Field(min_length=1, max_length=1000)
    decision: Decision
    reason: str = Field("", description="For the history.")


@router.get("")
def list_proposals(visit: Visitor, project: str, limit: Limit = 100, cursor: Cursor = None) -> Page[Change]:
    """What waits for a person, riskiest first."""
    return visit.project(Access.REVIEWER, project).proposals(limit=limit, cursor=cursor)


@router.post("/bulk")
def decide_many(visit: Visitor, body: Batch) -> Decided:
    """Decide on many as one run, which one undo takes back. Stale or decided ones are in `refused`."""
    return visit.project(Access.REVIEWER, body.project).decide_many(body.ids, body.decision, note=body.reason)


@router.post("/{id}/approve")
def approve(visit: Visitor, id: str, body: Approval | None = None) -> Change:
    """Apply a proposal. 409 when it is stale, or another reviewer was first."""
    return visit.holding(Access.REVIEWER, id).decide(id, "approve", text=body.text if body else "")


@router.post("/{id}/reject")
def reject(visit: Visitor, id: str, body: Rejection | None = None) -> Change:
    """Turn a proposal down."""
    return visit.holding(Access.REVIEWER, id).decide(id, "reject", note=body.reason if body else "")


@router.post("/{id}/keep-both")
def keep_both(visit: Visitor, id: str) -> Change:
    """Keep the new memory and the one that it would replace."""
    return visit.holding(Access.REVIEWER, id).decide(id, "keep-both")
