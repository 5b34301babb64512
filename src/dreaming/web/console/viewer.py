"""The viewer: a signed-in person at one project. Every page and form starts from one."""

import base64
import hmac
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any

from fastapi import Depends, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from dreaming.client.local import Local
from dreaming.errors import Forbidden, NotFound, Unauthorized
from dreaming.store import projects, sign_ins
from dreaming.vocabulary import Access
from dreaming.web.access import Bearer, Visit, runtime_of, visit_of
from dreaming.web.console import queries, rendering

COOKIE = "dreaming_sign_in"
_RESULT = "dreaming_result"
Text = Annotated[str, Form()]
Name = Annotated[str, Field(pattern=r"^\w{1,40}$")]


class Undo(BaseModel):
    """The form that takes an action back."""

    fields: dict[str, str]
    path: str = "/undo"
    label: str = "Undo"

    @classmethod
    def of(cls, change_or_run: str, label: str = "Undo") -> "Undo":
        return cls(fields={"id": change_or_run}, label=label)


class Result(BaseModel):
    """What an action did. A cookie carries it to the next page, which shows each id in it as a named link."""

    message: str
    undo: Undo | None = None
    problems: list[str] = []


@dataclass(frozen=True)
class Viewer:
    request: Request
    visit: Visit
    secret: str
    projects: list[str]
    project: str

    @property
    def backend(self) -> Local:
        return self.visit.project(Access.REVIEWER, self.project)

    @cached_property
    def csrf(self) -> str:
        return self._signed("csrf")

    @cached_property
    def back(self) -> str:
        return self.here()

    def read(self) -> AbstractContextManager[Session]:
        return self.visit.read()

    def url(self, path: str, /, **query: object) -> str:
        return rendering.address(self.request, path, **{"project": self.project} | query)

    def here(self, **changed: object) -> str:
        """The address of this page, with some of its query changed."""
        path = self.request.url.path.removeprefix(self.request.scope.get("root_path", ""))
        return self.url(path, **{**self.request.query_params, **changed})

    def page(self, db: Session, template: str, /, **values: Any) -> Response:
        values |= {**self._links(db), "waiting": queries.waiting(db, self.project), "result": self._result()}
        response = rendering.render(self.request, template, **values)
        if _RESULT in self.request.cookies:
            response.delete_cookie(_RESULT)
        return response

    def refusal(self, status: int, values: dict[str, Any]) -> Response:
        with self.read() as db:
            return rendering.render(self.request, "error.html", status, **values, **self._links(db))

    def done(self, result: Result, back: str) -> Response:
        """Go back to the page that the form was on, and say what happened there."""
        response = RedirectResponse(rendering.local(back, self.url("/")), 303)
        packed = base64.urlsafe_b64encode(result.model_dump_json().encode()).decode().rstrip("=")
        set_cookie(self.request, response, _RESULT, f"{packed}.{self._signed(packed)}", seconds=60)
        return response

    def _links(self, db: Session) -> dict[str, Any]:
        return {"viewer": self, "url": self.url, "wording_of": partial(queries.wording_of, db, self.project)}

    def _result(self) -> Result | None:
        packed, _, signature = self.request.cookies.get(_RESULT, "").partition(".")
        if not _same(signature, self._signed(packed)):
            return None
        return Result.model_validate_json(base64.urlsafe_b64decode(packed + "=="))

    def _signed(self, text: str) -> str:
        return hmac.new(self.secret.encode(), text.encode(), "sha256").hexdigest()


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    """Behind a proxy that ends TLS, only the browser's Origin tells that the page is on https."""
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=secure)


def require_own_page(request: Request) -> None:
    """Browsers say where a form came from: in Sec-Fetch-Site, or on plain http only in Origin."""
    if site := request.headers.get("sec-fetch-site"):
        ours = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        ours = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not ours:
        raise Forbidden("The form came from another site, so nothing was done.")


def reading(request: Request, bearer: Bearer, project: str = "") -> Viewer:
    visit, secret = (visit_of(request, bearer), bearer.credentials) if bearer else _signed_in(request)
    visit.caller.require(Access.REVIEWER, project or None)
    with visit.runtime.store.read() as db:
        names = sorted(visit.caller.projects) or projects.names(db) or ["default"]
        if project and project not in names:
            raise NotFound(f"There is no project {project!r}.")
        viewer = Viewer(request, visit, secret, names, project or queries.first_with_proposals(db, names))
    request.state.viewer = viewer  # The page of a refusal needs it too.
    return viewer


def acting(viewer: Annotated[Viewer, Depends(reading)], csrf: Text = "") -> Viewer:
    require_own_page(viewer.request)
    if not _same(csrf, viewer.csrf):
        raise Forbidden("The form is from an earlier sign-in, so nothing was done. Reload the page.")
    return viewer


Reading = Annotated[Viewer, Depends(reading)]
Acting = Annotated[Viewer, Depends(acting)]


def _signed_in(request: Request) -> tuple[Visit, str]:
    runtime, cookie = runtime_of(request), request.cookies.get(COOKIE, "")
    with runtime.store.read() as db:
        caller = sign_ins.caller_of(db, cookie, runtime.settings.admin_token, runtime.clock())
    if caller is None:
        raise Unauthorized("You are signed out, so nothing was done. Sign in again.")
    return Visit(runtime, caller), cookie


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
