"""The `serve` process: the application, and the way its jobs get done."""

import gc
import logging
import signal
import socket
import sys
from typing import TYPE_CHECKING

import uvicorn

from dreaming.errors import BadInput
from dreaming.jobs.runner import EmbeddedRunner
from dreaming.llm.claude_code import refuse_in_a_service
from dreaming.ops.logs import log_as_json
from dreaming.runtime import Runtime
from dreaming.store import tokens
from dreaming.web.app import create_app
from dreaming.web.signatures import key_of

if TYPE_CHECKING:
    from dreaming.worker.app import Dispatcher

log = logging.getLogger(__name__)


def serve(runtime: Runtime, host: str, port: int, concurrency: int) -> None:
    refuse_in_a_service(runtime.settings)
    if runtime.settings.webhook_secret:
        key_of(runtime.settings.webhook_secret)
    app, listener = create_app(runtime), _listen(host, port)
    log_as_json()
    _show_first_token(runtime)
    jobs = _jobs(runtime, concurrency)
    app.state.wake = jobs.wake
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it has stopped, which would end the process before its jobs.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    _announce(runtime, host, listener.getsockname()[1])
    # A request gives up the interpreter at each query and send, and must not wait 5 ms for it each time.
    sys.setswitchinterval(0.0002)
    gc.freeze()  # Or each full collection walks every imported module, in the middle of some request.
    try:
        server.run([listener])
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        jobs.stop()
    log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise BadInput(f"Cannot listen on {host}:{port}: {error}. Try another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _show_first_token(runtime: Runtime) -> None:
    if runtime.settings.admin_token:
        return
    with runtime.store.write() as db:
        token = tokens.issue_first(db, runtime.clock())
    if token:
        print(f"Your admin token, shown only this once: {token}", file=sys.stderr, flush=True)


def _jobs(runtime: Runtime, concurrency: int) -> "EmbeddedRunner | Dispatcher":
    if not runtime.settings.redis_url:
        return EmbeddedRunner(runtime, concurrency)
    from dreaming.worker.app import Dispatcher

    return Dispatcher(runtime)


def _announce(runtime: Runtime, host: str, port: int) -> None:
    settings = runtime.settings
    facts = {
        "url": f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}",
        "jobs": "celery" if settings.redis_url else "embedded",
        "model": "offline" if settings.offline else settings.model,
    }
    log.info("serving", extra={"facts": facts})
