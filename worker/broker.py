"""Redis, and the bell that wakes workers through it."""

import logging
import ssl
import threading
from urllib.parse import urlsplit

from celery import Celery
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from dreaming.errors import BadInput
from dreaming.settings import Settings

log = logging.getLogger(__name__)
QUEUE = "dreaming"
WORK = "dreaming.work"
TICK = "dreaming.tick"
MOST_WAKES = 64
"""A woken worker goes on until no job is due, so a longer line of messages would add nothing."""
_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 2}


def celery_for(settings: Settings) -> Celery:
    url = _checked(settings.redis_url)
    app = Celery("dreaming", broker=url, fixups=[])
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # With these two, a message goes only to a worker that has a free thread.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={**_TIMEOUTS, "socket_keepalive": True, "visibility_timeout": 300},
    )
    if url.startswith("rediss:") and "ssl_cert_reqs" not in url:
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # Celery's default checks nothing.
    return app


def redis_for(settings: Settings) -> Redis:
    url = _checked(settings.redis_url)
    return Redis.from_url(url, decode_responses=True, retry=Retry(NoBackoff(), 1), **_TIMEOUTS)


class Bell:
    """`wake` returns at once and never fails. A ring that is lost is made up by the workers' own watch."""

    def __init__(self, settings: Settings) -> None:
        self._celery, self._redis = celery_for(settings), redis_for(settings)
        self._wanted, self._works = threading.Semaphore(0), True
        threading.Thread(target=self._ring_when_wanted, daemon=True).start()

    def wake(self) -> None:
        self._wanted.release()

    def stop(self) -> None:
        self._redis.close()

    def ring(self, count: int, up_to: int = MOST_WAKES) -> bool:
        """Send `count` messages, or as many as bring the line to `up_to`. Returns whether Redis answered."""
        try:
            for _ in range(min(count, up_to - self._redis.llen(QUEUE))):
                self._celery.send_task(WORK, ignore_result=True)
        except Exception as error:  # noqa: BLE001 - Celery, kombu and redis share no error type
            if self._works:
                log.warning("Redis is unavailable %s. Jobs are kept, and run once it is back.", error)
            self._works = False
        else:
            self._works = True
        return self._works

    def _ring_when_wanted(self) -> None:
        while self._wanted.acquire():
            count = 1
            while self._wanted.acquire(blocking=False):
                count += 1
            self.ring(count)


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
