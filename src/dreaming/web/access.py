"""Who is calling, and the way from a request to the one project's memory that it may touch."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from dreaming.client.local import Local
from dreaming.client.server import DEFAULT_USER
from dreaming.errors import NotFound, Unauthorized
from dreaming.runtime import Runtime
from dreaming.scope import Scope, check_name
from dreaming.store import tokens, views
from dreaming.store.privacy import read_as
from dreaming.store.tokens import Caller
from dreaming.vocabulary import Access

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str | None, Query(pattern=r"^[\w.]{0,40}$", description="The `next` of the page before.")]


@dataclass(frozen=True)
class Visit:
    runtime: Runtime
    caller: Caller

    def project(self, role: Access, project: str, user: str | None = None, agent: str | None = None) -> Local:
        caller = self.caller
        caller.require(role)
        scope, is_agent = Scope(project, caller.speaker(user), agent), caller.role is Access.AGENT
        local = Local(
            self.runtime, scope, caller.actor, is_agent=is_agent, reach=caller.projects, bound=bool(caller.user)
        )
        caller.require(role, local.project)
        return local

    def read(self) -> AbstractContextManager[Session]:
        """The store, as far as the caller may see it."""
        return read_as(self.runtime.store, self.caller.user)

    def holding(self, role: Access, any_id: str, user: str | None = None, agent: str | None = None) -> Local:
        """The project of a memory, a change or a run."""
        self.caller.require(role)
        with self.read() as db:
            project = views.project_holding(db, check_name("id", any_id))
        if project is None:
            raise NotFound(f"There is no memory, change or run {any_id!r}.")
        return self.project(role, project, user, agent)


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


def visit_of(request: Request, bearer: Bearer) -> Visit:
    runtime = runtime_of(request)
    if bearer is None:
        raise Unauthorized("Send a token, as `Authorization: Bearer TOKEN`.")
    with runtime.store.read() as db:
        caller = tokens.caller_of(db, tokens.digest(bearer.credentials), runtime.settings.admin_token)
    if caller is None:
        raise Unauthorized("The token is wrong or has been revoked.")
    # An agent asks for a reminder twice for each tool call, and the answer is cheap.
    weight = 0.05 if request.url.path.endswith("/v1/remind") else 1
    request.app.state.rate_limit.admit(tokens.digest(bearer.credentials), weight)
    return Visit(runtime, replace(caller, assumed_user=unquote(request.headers.get(DEFAULT_USER, "")) or None))


Visitor = Annotated[Visit, Depends(visit_of)]
