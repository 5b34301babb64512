"""The session-end webhook."""

import threading
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import IO, Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

from dreaming.errors import BadInput
from dreaming.scope import check_name
from dreaming.sessions.intake import accept
from dreaming.store import tokens
from dreaming.store.tokens import Caller
from dreaming.transcripts.read import read_payload
from dreaming.vocabulary import Access
from dreaming.web import bodies
from dreaming.web.access import Bearer, Visit, runtime_of, visit_of
from dreaming.web.signatures import Signature

router = APIRouter(tags=["sessions"])
_LARGE = 8 * bodies.MB
_one_large_body = threading.Lock()
"""Reading a body takes several times its size in memory."""


class SessionEnd(BaseModel):
    project: str
    session_id: str
    agent: str | None = None
    user: str | None = None
    ended_at: datetime | None = Field(None, description="Dates the turns that have no time. UTC if it has no zone.")
    transcript: Any = Field(description="A list of messages, or the text of any supported file.")

    @field_validator("project", "session_id", "agent", "user")
    @classmethod
    def _a_name(cls, name: str | None, info: ValidationInfo) -> str | None:
        if not name and info.field_name in ("agent", "user"):
            return None
        return check_name(str(info.field_name), name or "")

    @field_validator("ended_at")
    @classmethod
    def _in_utc(cls, moment: datetime | None) -> datetime | None:
        if moment and not 1970 <= moment.year < 9000:
            raise ValueError("the year must be from 1970 to 8999")
        return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))

    @field_validator("transcript")
    @classmethod
    def _readable(cls, transcript: object) -> object:
        if not isinstance(transcript, str | list | dict):
            raise ValueError("send a list of messages, or the text of a session file")
        return transcript


class Receipt(BaseModel):
    session_id: str
    job_id: str


class Accepted(Receipt):
    sessions: list[Receipt] = Field(description="Every session that the transcript held, this one first.")


_BODY = {"required": True, "content": {"application/json": {"schema": SessionEnd.model_json_schema()}}}


@router.post(bodies.WEBHOOK, status_code=202, openapi_extra={"requestBody": _BODY})
async def session_end(request: Request, bearer: Bearer) -> Accepted:
    """Store a finished session and queue its dream.

    A repeat gives the same job, and a longer transcript continues it.
    Takes a bearer token or a Standard Webhooks signature, and up to 128 MiB, plain or as gzip.
    """
    sender = await run_in_threadpool(_sender, request, bearer)
    with bodies.spool() as file:
        await bodies.receive_into(file, request)
        jobs = await run_in_threadpool(_store, request, sender, file)
    request.app.state.wake()
    receipts = [Receipt(session_id=session, job_id=job) for session, job in jobs.items()]
    return Accepted(**receipts[0].model_dump(), sessions=receipts)


def _sender(request: Request, bearer: Bearer) -> Caller | Signature:
    if bearer or "webhook-signature" not in request.headers:
        return visit_of(request, bearer).caller
    runtime = runtime_of(request)
    with runtime.store.read() as db:
        signers = tokens.signers(db, runtime.settings.webhook_secret)
    return Signature.read(request.headers, signers, runtime.clock())


def _store(request: Request, sender: Caller | Signature, file: IO[bytes]) -> dict[str, str]:
    caller = sender.signer(bodies.chunks(file)) if isinstance(sender, Signature) else sender
    if isinstance(sender, Signature):
        request.app.state.rate_limit.admit(caller)
    plain, size = bodies.unpacked(file, request.headers.get("content-encoding", ""))
    with _one_large_body if size > _LARGE else nullcontext():
        body = _validated(bodies.parsed(plain))
        scope = Visit(runtime_of(request), caller).project(Access.AGENT, body.project, body.user, body.agent).scope
        if isinstance(body.transcript, str):
            bodies.weigh(body.transcript)  # The text of a file is JSON again, as a rule.
        transcripts = read_payload(body.transcript)
        if not transcripts:
            raise BadInput("transcript: it holds no turns.")
        return accept(runtime_of(request), scope, body.session_id, transcripts, body.ended_at)


def _validated(data: object) -> SessionEnd:
    try:
        return SessionEnd.model_validate(data)
    except ValidationError as error:
        faults = [{"loc": ("body", *one["loc"]), "msg": one["msg"]} for one in error.errors(include_input=False)]
        raise RequestValidationError(faults) from None
