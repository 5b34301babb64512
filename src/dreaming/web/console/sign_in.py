"""Signing in and out."""

import logging
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from dreaming.errors import Forbidden, Throttled, Unauthorized
from dreaming.store import sign_ins
from dreaming.web import errors
from dreaming.web.access import runtime_of
from dreaming.web.console import rendering
from dreaming.web.console.viewer import COOKIE, Acting, Text, require_own_page, set_cookie

log = logging.getLogger(__name__)
router = APIRouter(route_class=rendering.PageRoute)


@router.get("/sign-in")
def sign_in_page(request: Request, wanted: Annotated[str, Query(alias="next")] = "") -> Response:
    return rendering.render(request, "sign_in.html", wanted=wanted, message="")


@router.post("/sign-in")
def sign_in(request: Request, token: Text = "", wanted: Annotated[str, Form(alias="next")] = "") -> Response:
    try:
        cookie = _cookie_for(request, token.strip())
    except (Unauthorized, Forbidden, Throttled) as error:
        return rendering.render(request, "sign_in.html", errors.status_of(error), wanted=wanted, message=str(error))
    response = RedirectResponse(rendering.local(wanted, rendering.address(request, "/")), 303)
    set_cookie(request, response, COOKIE, cookie, int(sign_ins.LIFETIME.total_seconds()))
    return response


@router.post("/sign-out")
def sign_out(viewer: Acting) -> Response:
    with viewer.visit.runtime.store.write() as db:
        sign_ins.end(db, viewer.secret)
    response = RedirectResponse(rendering.address(viewer.request, "/sign-in"), 303)
    response.delete_cookie(COOKIE)
    return response


def _cookie_for(request: Request, token: str) -> str:
    require_own_page(request)
    runtime, address = runtime_of(request), request.client.host if request.client else ""
    with runtime.store.write() as db:
        cookie = sign_ins.begin(db, token, runtime.settings.admin_token, address, runtime.clock())
    if cookie is None:
        log.warning("A sign-in from %r failed.", address)
        raise Unauthorized("The token is wrong or has been revoked.")
    return cookie
