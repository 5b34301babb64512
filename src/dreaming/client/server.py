"""Requests to a team server, whose refusals become the errors that a local store raises.

It uses urllib, which loads in a fraction of the time of other clients: a start hook pays that on every run.
"""

import json
from http.client import HTTPException
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from dreaming import errors

if TYPE_CHECKING:
    from pydantic import BaseModel

    from dreaming.records import Identity
    from dreaming.settings import Settings

R = TypeVar("R", bound="BaseModel")
TIMEOUT = 30.0
PATIENT = 3600.0
"""Seconds to wait for work that may call a model or go through a whole project."""
DEFAULT_USER = "Dreaming-Default-User"
"""The header with the name that a client only assumed. A token's own user takes its place."""
_ERRORS: dict[int, type[errors.DreamingError]] = {
    400: errors.BadInput,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    413: errors.TooLarge,
    422: errors.BadInput,
}


class _NoRedirects(HTTPRedirectHandler):
    """Following one would hand the token to another host, and turn a POST into a GET."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Server:
    def __init__(self, url: str, token: str, timeout: float = TIMEOUT, assumed_user: str = "") -> None:
        self.url, self.timeout = checked_url(url), timeout
        if not (token and token.isascii() and token.isprintable()):
            raise errors.Unauthorized(
                f"There is no usable token. Run `dreaming login {self.url}`, or set DREAMING_TOKEN."
            )
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._headers[DEFAULT_USER] = quote(assumed_user)
        self._opener = build_opener(_NoRedirects)

    @classmethod
    def of(cls, settings: "Settings", timeout: float = TIMEOUT) -> "Server":
        return cls(settings.url, settings.token, timeout, settings.user if settings.user_is_assumed else "")

    def get(self, path: str, **query: Any) -> Any:
        given = urlencode({name: one for name, one in query.items() if one is not None}, errors="replace")
        return self._send(Request(f"{self.url}{path}?{given}", headers=self._headers), self.timeout)

    def post(self, path: str, body: dict[str, Any], *, timeout: float | None = None) -> Any:
        data = json.dumps(body, ensure_ascii=False, default=_jsonable).encode(errors="replace")
        return self._send(Request(self.url + path, data, self._headers), timeout or self.timeout)

    def identity(self) -> "Identity | None":
        """Whom the token stands for. None from an older server, which takes the token but binds none to a user."""
        from dreaming.records import Identity

        try:
            return self.parse(Identity, self.get("/v1/identity"))
        except errors.Unavailable:
            self.get("/readyz")
            return None

    def parse(self, record: type[R], answer: Any) -> R:
        try:
            return record.model_validate(answer)
        except ValueError as error:
            raise self._stranger(f"with something other than a {record.__name__}") from error

    def _send(self, request: Request, timeout: float) -> Any:
        try:
            with self._opener.open(request, timeout=timeout) as answer:
                return json.load(answer)
        except HTTPError as error:
            with error:
                raise self._refusal(error) from None
        except (OSError, HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise errors.Unavailable(
                f"The server at {self.url} cannot be reached: {cause}. Check the address, or try again."
            ) from error
        except ValueError as error:
            raise self._stranger("with something other than JSON") from error

    def _refusal(self, answer: HTTPError) -> errors.DreamingError:
        try:
            detail = str(json.load(answer)["detail"])
        except (OSError, HTTPException, ValueError, LookupError, TypeError):
            detail = ""
        if answer.code == 413 and not detail:
            return errors.TooLarge(f"A proxy in front of {self.url} refused the request as too large.")
        if detail in ("", "Not Found"):
            return self._stranger(f"{answer.code} {answer.reason}")
        if answer.code == 401:
            return errors.Unauthorized(f"{detail} Get a new one, and run `dreaming login {self.url}`.")
        if answer.code in _ERRORS:
            return _ERRORS[answer.code](detail)
        return errors.Unavailable(f"The server at {self.url} answered {answer.code}: {detail}")

    def _stranger(self, how: str) -> errors.Unavailable:
        return errors.Unavailable(
            f"The server at {self.url} answered {how}. Check that it is a Dreaming server, and not older than this."
        )


def _jsonable(value: object) -> object:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        plain = not (parts.username or parts.query or parts.fragment) and url.isascii() and " " not in url
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and plain:
            return url.rstrip("/")
    except ValueError:
        pass
    raise errors.BadInput(
        "The server's address (DREAMING_URL) must be like https://memory.example.com or http://127.0.0.1:8000."
    )
