"""Rendering a page. Every value is escaped, and no page may load or run anything but the console's own files."""

import hashlib
import re
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from dreaming.errors import BadInput, DreamingError, NotFound, Unauthorized, Unavailable
from dreaming.text.controls import harmless
from dreaming.text.redline import redline
from dreaming.web import errors
from dreaming.web.console import labels, stories

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
STATIC = {file.name: file.read_bytes() for file in files(__package__).joinpath("static").iterdir()}
_STAMP = hashlib.sha256(b"".join(sorted(STATIC.values()))).hexdigest()[:12]
"""The stamp is part of each static file's address, so that a browser can keep the file until an upgrade."""

_templates = Environment(
    loader=PackageLoader(str(__package__)),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: harmless(value) if type(value) is str else value,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    redline=redline, stamp=_STAMP, key_of=stories.key_of, axis_top=labels.axis_top, sources=labels.LABELS["source"]
)
_templates.filters.update(
    label=labels.label,
    question=labels.QUESTIONS.get,
    found_by=labels.found_by,
    sentence=labels.sentence,
    counted=labels.counted,
    day=labels.day,
    span=labels.span,
    dollars=labels.dollars,
    field_value=labels.field_value,
    rounded=labels.rounded,
    number="{:,}".format,
    around_ids=labels.ID.split,
    without_commands=labels.without_commands,
)


def address(request: Request, path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{request.scope.get('root_path', '')}{path}{'?' * bool(given)}{given}"


def local(wanted: str, otherwise: str) -> str:
    """A redirect goes to `wanted` only if that is on this server, so that a link cannot send a person elsewhere."""
    return wanted if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else otherwise


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    values = {"url": partial(address, request), "viewer": None, "wording_of": lambda _: None} | values
    return HTMLResponse(_templates.get_template(template).render(values), status)


class PageRoute(APIRoute):
    """A route for a browser: errors are pages too."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        return partial(_answer, super().get_route_handler())


async def unknown_address(request: Request, error: Exception) -> Response:
    """A browser gets a page for an address that no route has, and a program gets JSON."""
    assert isinstance(error, HTTPException)
    path = request.url.path.removeprefix(request.scope.get("root_path", ""))
    if "text/html" not in request.headers.get("accept", "") or path.startswith("/v1/"):
        return await http_exception_handler(request, error)
    response = await _refusal(request, NotFound("The console has no page at this address."))
    response.headers.update(HEADERS)
    return response


async def _answer(handle: Callable[[Request], Awaitable[Response]], request: Request) -> Response:
    try:
        if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
            raise BadInput("The address holds a NUL character.")
        response = await handle(request)
    except RequestValidationError as error:
        response = await _refusal(request, BadInput(errors.faults(error)))
    except DreamingError as error:
        response = await _refusal(request, error)
    response.headers.update(HEADERS)
    return response


async def _refusal(request: Request, error: DreamingError) -> Response:
    if isinstance(error, Unauthorized) and request.method == "GET":
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
        return RedirectResponse(address(request, "/sign-in", next=wanted if wanted != "/" else ""), 303)
    form = await request.form()
    status = HTTPStatus(errors.status_of(error))
    typed = form.get("text") if form.get("text") != form.get("shown") else None
    values = {"status": status, "message": errors.detail_of(error), "typed": typed or form.get("reason")}
    viewer = getattr(request.state, "viewer", None)
    if viewer is None or isinstance(error, Unavailable):
        return render(request, "error.html", status, **values)
    page: Response = await run_in_threadpool(viewer.refusal, status, values)
    return page
