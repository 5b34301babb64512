"""A log line and a time for each request. They name its route, as a path or query can hold text."""

import logging
import time

from prometheus_client import Histogram
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

log = logging.getLogger(__name__)
SECONDS = Histogram("dreaming_request_seconds", "Time to answer, in this process.", ["route", "status"], registry=None)
_POLLED = ("/healthz", "/readyz", "/metrics")
_HUNG_UP = 499


class Traffic:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 500

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except ClientDisconnect:
            status = _HUNG_UP
        finally:
            _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    SECONDS.labels(route, status).observe(seconds)
    if status != 200 or route not in _POLLED:
        facts = {"method": scope["method"], "route": route, "status": status, "seconds": round(seconds, 3)}
        log.info("request", extra={"facts": facts})
