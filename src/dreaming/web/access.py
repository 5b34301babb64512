"""Who is calling, and the way from a request to the one project's memory that it may touch."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from dreaming.client.local import Local
from dreaming.errors import NotFound, Unauthorized
from dreaming.runtime import Runtime
from dreaming.scope import Scope, check_name
from dreaming.store import tokens, views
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
        self.caller.require(role, project)
        is_agent = self.caller.role is Access.AGENT
        return Local(
            self.runtime, Scope(project, user, agent), self.caller.name, is_agent=is_agent, reach=self.caller.projects
        )

    def holding(self, role: Access, any_id: str, user: str | None = None, agent: str | None = None) -> Local:
        """The project of a memory, a change or a run."""
        self.caller.require(role)
        with self.runtime.store.read() as db:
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
    return Visit(runtime, caller)


Visitor = Annotated[Visit, Depends(visit_of)]
