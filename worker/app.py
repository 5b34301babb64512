"""The Celery app, as `celery -A dreaming.worker.app` loads it, and the sending of jobs to it through Redis."""

import logging
import re
import ssl
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from celery import Celery
from kombu.transport.redis import Channel
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from dreaming.errors import BadInput, Unavailable
from dreaming.jobs import leases
from dreaming.jobs.sweep import sweep_seconds
from dreaming.llm.claude_code import refuse_in_a_service
from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.vocabulary import JobKind

log = logging.getLogger(__name__)
QUEUE = "dreaming"
TASKS = {JobKind.DREAM: "dreaming.dream_session", JobKind.NIGHTLY: "dreaming.nightly"}
_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 2}


def _configuration() -> dict[str, Any]:
    refuse_in_a_service(settings := Settings.load())
    url = _checked(settings.redis_url)
    unverified = url.startswith("rediss:") and "ssl_cert_reqs" not in url  # Celery's default checks nothing.
    sweeps = {"task": "dreaming.sweep", "schedule": sweep_seconds(settings), "options": {"expires": 60}}
    return {
        "broker_url": url,
        "broker_use_ssl": unverified and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "broker_channel_error_retry": True,
        "broker_transport_options": {**_TIMEOUTS, "socket_keepalive": True, "ack_emulation": False},
        "beat_schedule": {"sweep": sweeps},
        "beat_scheduler": "celery.beat:Scheduler",  # It keeps no file: the database says what is due.
        "task_default_queue": QUEUE,
        "task_ignore_result": True,
        "task_publish_retry": False,
        # With these two, a message goes only to a worker that has a free thread.
        "task_acks_late": True,
        "worker_prefetch_multiplier": 1,
        "worker_pool": "threads",
        "worker_concurrency": 8,
        "worker_enable_prefetch_count_reduction": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
    }


app = Celery("dreaming", include=["dreaming.worker.tasks"], fixups=[])
app.add_defaults(_configuration)
# Leases bring jobs back, so kombu need not. Its attempt to, while Redis is down, would end the worker.
Channel.do_restore = False


def redis_for(settings: Settings) -> Redis:
    url = _checked(settings.redis_url)
    # kombu also takes the names of Python's constants, and redis-py does not.
    url = re.sub(r"(?<=[?&]ssl_cert_reqs=)CERT_(\w+)", lambda found: found[1].lower(), url)
    return Redis.from_url(url, retry=Retry(NoBackoff(), 1), **_TIMEOUTS)


class Dispatcher:
    """Sends the jobs whose turn it is. Redis holds no more than can start, so a backfill gets no head start there."""

    def __init__(self, runtime: Runtime, free_threads: Callable[[], int] = lambda: 1) -> None:
        self._runtime, self._free_threads, self.redis = runtime, free_threads, redis_for(runtime.settings)
        self._woken, self._connected = threading.Event(), True
        self.wake, self.stop = self._woken.set, self.redis.close
        threading.Thread(target=self._send_when_woken, daemon=True).start()

    def _send_when_woken(self) -> None:
        while self._woken.wait():
            self._woken.clear()
            try:
                self._send(self._free_threads() - self.redis.llen(QUEUE))
                self._connected = True
            except Unavailable:
                log.warning("The database is unavailable. Try `dreaming doctor`.")
            except Exception as error:  # noqa: BLE001 - Celery, kombu and redis share no error type
                if self._connected:
                    log.warning("Redis is unavailable %s. Jobs are kept, and run once it is back.", error)
                self._connected = False

    def _send(self, room: int) -> None:
        with self._runtime.store.read() as db:
            jobs = leases.in_turn(db, self._runtime.clock(), room + 8) if room > 0 else []
        for job_id, kind in jobs:
            # The mark spares other dispatchers from sending the same job. Once it ends, a lost message is made up.
            if room and self.redis.set(f"dreaming:sent:{job_id}", 1, nx=True, px=900):
                app.send_task(TASKS[kind], [job_id], ignore_result=True)
                room -= 1


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        database = parts.path.strip("/") or "0"
        if parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0 and database.isdigit():
            return url
    except ValueError:
        pass
    unset = "" if url else " Without it, `dreaming serve` runs the jobs itself."
    raise BadInput(f"Set DREAMING_REDIS_URL to a URL like redis://:password@host:6379/0.{unset}")
