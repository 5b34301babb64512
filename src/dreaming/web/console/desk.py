"""A signed-in person at one project: what every page starts from."""

import base64
import hmac
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from dreaming.client.local import Local
from dreaming.errors import Forbidden, NotFound, Unauthorized
from dreaming.store import projects, sign_ins
from dreaming.store.tables.memory import ChangeRow
from dreaming.vocabulary import Access, State
from dreaming.web.access import Bearer, Visit, runtime_of, visit_of
from dreaming.web.console import pages

COOKIE = "dreaming_sign_in"
_RESULT = "dreaming_result"
PAGE = 25
COUNTED = 1000
"""Counting stops here, so that a long queue costs no more to show than a short one."""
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
    """What an action did. A cookie carries it to the next page."""

    message: str
    undo: Undo | None = None
    problems: list[str] = []


@dataclass(frozen=True)
class Desk:
    request: Request
    visit: Visit
    secret: str
    projects: list[str]
    project: str

    @property
    def memory(self) -> Local:
        return self.visit.project(Access.REVIEWER, self.project)

    @cached_property
    def csrf(self) -> str:
        return self._signed("csrf")

    @cached_property
    def back(self) -> str:
        return self.here()

    def url(self, path: str, /, **query: object) -> str:
        return pages.address(self.request, path, **{"project": self.project} | query)

    def here(self, **changed: object) -> str:
        """This page, with some of its query changed."""
        path = self.request.url.path.removeprefix(self.request.scope.get("root_path", ""))
        return self.url(path, **{**self.request.query_params, **changed})

    def page(self, db: Session, template: str, /, **values: Any) -> Response:
        waiting = select(ChangeRow.id).filter_by(project=self.project, state=State.PENDING)
        values |= {"desk": self, "url": self.url, "waiting": count(db, waiting), "result": self._result()}
        response = pages.render(self.request, template, **values)
        if _RESULT in self.request.cookies:
            response.delete_cookie(_RESULT)
        return response

    def done(self, result: Result, back: str) -> Response:
        """Go back to the page that the form was on, and say what happened there."""
        response = RedirectResponse(pages.local(back, self.url("/")), 303)
        packed = base64.urlsafe_b64encode(result.model_dump_json().encode()).decode().rstrip("=")
        set_cookie(self.request, response, _RESULT, f"{packed}.{self._signed(packed)}", seconds=60)
        return response

    def _result(self) -> Result | None:
        packed, _, signature = self.request.cookies.get(_RESULT, "").partition(".")
        if not _same(signature, self._signed(packed)):
            return None
        return Result.model_validate_json(base64.urlsafe_b64decode(packed + "=="))

    def _signed(self, text: str) -> str:
        return hmac.new(self.secret.encode(), text.encode(), "sha256").hexdigest()


def count(db: Session, query: Select[Any]) -> str:
    found = db.scalars(select(func.count()).select_from(query.limit(COUNTED).subquery())).one()
    return f"{COUNTED - 1}+" if found == COUNTED else str(found)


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


def reading(request: Request, bearer: Bearer, project: str = "") -> Desk:
    visit, secret = (visit_of(request, bearer), bearer.credentials) if bearer else _signed_in(request)
    visit.caller.require(Access.REVIEWER, project or None)
    with visit.runtime.store.read() as db:
        names = sorted(visit.caller.projects) or projects.names(db) or ["default"]
        if project and project not in names:
            raise NotFound(f"There is no project {project!r}.")
        return Desk(request, visit, secret, names, project or _first_with_work(db, names))


def acting(desk: Annotated[Desk, Depends(reading)], csrf: Text = "") -> Desk:
    require_own_page(desk.request)
    if not _same(csrf, desk.csrf):
        raise Forbidden("The form is from an earlier sign-in, so nothing was done. Reload the page.")
    return desk


Reading = Annotated[Desk, Depends(reading)]
Acting = Annotated[Desk, Depends(acting)]


def _signed_in(request: Request) -> tuple[Visit, str]:
    runtime, cookie = runtime_of(request), request.cookies.get(COOKIE, "")
    with runtime.store.read() as db:
        caller = sign_ins.caller_of(db, cookie, runtime.settings.admin_token, runtime.clock())
    if caller is None:
        raise Unauthorized("You are signed out, so nothing was done. Sign in again.")
    return Visit(runtime, caller), cookie


def _first_with_work(db: Session, names: list[str]) -> str:
    waiting = select(ChangeRow.id).filter_by(state=State.PENDING).limit(1)
    return next((name for name in names if db.scalar(waiting.filter_by(project=name))), names[0])


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
