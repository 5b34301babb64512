"""The route behind `dreaming sync`."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from dreaming.files.exchange import Offer, Reading
from dreaming.vocabulary import Access
from dreaming.web.access import Visitor

router = APIRouter(prefix="/v1", tags=["files"])


class Sync(BaseModel):
    project: str
    user: str | None = None
    reading: Reading
    by_agent: bool = Field(False, description="Give it an agent's trust, as an agent's token always does.")


@router.post("/sync")
def sync(visit: Visitor, body: Sync) -> Offer:
    """Apply what `dreaming sync` read in a folder, and answer with what it may write there.

    With an agent's token, imports and edits wait for a person.
    """
    backend = visit.project(Access.AGENT, body.project, body.user)
    backend.is_agent |= body.by_agent
    return backend.sync(body.reading)
