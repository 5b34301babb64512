"""How much of a request is read, and from whom."""

import gzip
import json
import zlib
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO

import orjson
from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dreaming.errors import BadInput, DreamingError, TooLarge, Unavailable
from dreaming.web.access import visit_of
from dreaming.web.errors import detail_of, headers_of, status_of

MB = 1024 * 1024
WEBHOOK = "/v1/webhooks/session-end"
WEBHOOK_BYTES = 128 * MB
"""As sent, and again after decompression."""
OTHER_BYTES = 32 * MB
ANONYMOUS_BYTES = 1 * MB
PARSED_BYTES = 160 * MB
"""What the structure of a body may take in memory. A larger body may take four times its size."""


class Weight:
    """What JSON will take in memory once it is parsed, told from its punctuation while it streams past.

    Size does not bound that: 30 MB of `{},` becomes a gigabyte.
    """

    _COSTS = ((b"{", 200), (b"[", 100), (b",", 50), (b":", 30))

    def __init__(self) -> None:
        self._size = self.bytes = 0
        self._in_string, self._escape = False, b""

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        plain = (self._escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if plain.endswith(b"\\") else b""
        pieces = plain.split(b'"')
        outside = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        self.bytes += sum(outside.count(mark) * cost for mark, cost in self._COSTS)
        if self.bytes > max(PARSED_BYTES, 4 * self._size):
            raise TooLarge("The body holds too many tiny JSON values, which would take far more memory than its size.")


class BodyLimit:
    """FastAPI reads a body whole before it asks who sent it. Only the webhook reads its own."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_limited = scope["type"] == "http" and scope["path"] != WEBHOOK
        await self._app(scope, _limited(Request(scope), receive) if is_limited else receive, send)


def _limited(request: Request, receive: Receive) -> Receive:
    size, known, weight = 0, False, Weight()

    async def limited() -> Message:
        nonlocal size, known
        message = await receive()
        size += len(message.get("body", b""))
        expected = max(size, _declared(request))
        try:
            if expected > ANONYMOUS_BYTES and not known:
                await run_in_threadpool(visit_of, request, await HTTPBearer(auto_error=False)(request))
                known = True
            _check(expected, OTHER_BYTES)
            weight.add(message.get("body", b""))
        except DreamingError as error:
            # FastAPI turns any other kind of error in reading a body into a 400.
            raise HTTPException(status_of(error), detail_of(error), headers_of(error)) from error
        return message

    return limited


def spool() -> "SpooledTemporaryFile[bytes]":
    """In memory while it is small, and then in a file that has no name."""
    return SpooledTemporaryFile(4 * MB)


async def receive_into(file: IO[bytes], request: Request) -> None:
    _check(_declared(request), WEBHOOK_BYTES)
    async for chunk in request.stream():
        _check(file.tell() + len(chunk), WEBHOOK_BYTES)
        try:
            file.write(chunk)
        except OSError as error:
            raise Unavailable(f"A large body cannot be kept in a temporary file: {error.strerror}.") from error


def chunks(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(MB), b"")


def unpacked(file: IO[bytes], encoding: str) -> tuple[IO[bytes] | gzip.GzipFile, int]:
    """The plain body and its size. It is measured first, so that one past the limit is never held."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity"):
        return file, file.seek(0, 2)
    if encoding not in ("gzip", "x-gzip"):
        raise BadInput("Content-Encoding: send the body plain or as gzip.")
    plain, size = gzip.GzipFile(fileobj=file, mode="rb"), 0
    file.seek(0)
    try:
        for chunk in chunks(plain):
            _check(size := size + len(chunk), WEBHOOK_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput("body: it is marked as gzip, but is damaged, cut off or not gzip.") from error
    return plain, size


def parsed(file: IO[bytes] | gzip.GzipFile) -> object:
    file.seek(0)
    data = file.read()
    weigh(data)
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return _parsed_leniently(data)


def weigh(data: bytes | str) -> None:
    """Raises if parsing this would take too much memory."""
    weight = Weight()
    for start in range(0, len(data), MB) if len(data) > MB // 2 else ():
        part = data[start : start + MB]
        weight.add(part.encode(errors="replace") if isinstance(part, str) else part)


def _parsed_leniently(data: bytes) -> object:
    """Half an emoji, a stray byte or a byte order mark is no reason to lose a session."""
    try:
        return json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except json.JSONDecodeError as error:
        raise BadInput(f"body: it is not JSON ({error.msg}, at character {error.pos}).") from None
    except (RecursionError, ValueError):
        raise BadInput("body: its JSON is nested too deeply, or holds too long a number.") from None


def _declared(request: Request) -> int:
    return int(request.headers.get("content-length", 0))


def _check(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The body is larger than {limit // MB} MiB, counted after decompression.")
