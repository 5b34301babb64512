"""The console's routers as one, with the stylesheet, the script and the icon."""

from pathlib import PurePath

from fastapi import APIRouter, Response

from dreaming.errors import NotFound
from dreaming.web.console import forms, pages, sign_in, telling
from dreaming.web.console.rendering import STATIC

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)
for section in (sign_in, pages, telling, forms):
    router.include_router(section.router)


@router.get("/static/{name}")
def static_file(name: str) -> Response:
    if name not in STATIC:
        raise NotFound("There is no such file.")
    headers = {"Cache-Control": "max-age=31536000"}
    return Response(STATIC[name], media_type=_TYPES[PurePath(name).suffix], headers=headers)
