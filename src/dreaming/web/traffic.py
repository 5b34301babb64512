"""Requests: how many a token may make, and a log line and a time for each, which name no path or query."""

import logging
import math
import threading
import time
from collections.abc import Hashable

from prometheus_client import Histogram
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dreaming.errors import Throttled

log = logging.getLogger(__name__)
SECONDS = Histogram("dreaming_request_seconds", "Time to answer, in this process.", ["route", "status"], registry=None)
_POLLED = ("/healthz", "/readyz", "/metrics")
_HUNG_UP = 499


class RateLimit:
    """Each sender has an allowance of one minute's requests, which refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute, self._lock = per_minute, threading.Lock()
        self._refilled_at: dict[Hashable, float] = {}

    def admit(self, sender: Hashable, weight: float = 1) -> None:
        """`sender` must be authenticated, so that strangers cannot fill the table."""
        if not self._per_minute:
            return
        with self._lock:
            now = time.monotonic()
            refilled_at = max(now, self._refilled_at.get(sender, now)) + weight * 60 / self._per_minute
            if (wait := refilled_at - now - 60) > 0.001:
                limit = f"{self._per_minute:,} requests a minute (DREAMING_REQUESTS_PER_MINUTE)"
                raise Throttled(f"Your token is past its {limit}. Try again later.", retry_after=math.ceil(wait))
            self._refilled_at[sender] = refilled_at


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
