"""The stylesheet, the script and the icon."""

import hashlib
from importlib.resources import files

from fastapi import APIRouter, Response

from dreaming.errors import NotFound

router = APIRouter()

_TYPES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
_CONTENT = {name: files(__package__).joinpath("static", name).read_bytes() for name in _TYPES}
STAMP = hashlib.sha256(b"".join(_CONTENT.values())).hexdigest()[:12]
"""Part of each file's address, so that a browser can keep it until an upgrade."""


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _TYPES:
        raise NotFound("There is no such file.")
    return Response(_CONTENT[name], media_type=_TYPES[name], headers={"Cache-Control": "max-age=31536000"})
