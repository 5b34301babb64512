"""The `worker` process."""

import gc
import logging
import os
import threading
import time

from celery import signals

from dreaming.jobs import leases
from dreaming.jobs.runner import Runner
from dreaming.jobs.tick import tick_seconds
from dreaming.jobs.timer import repeat
from dreaming.runtime import Runtime
from dreaming.worker import tasks
from dreaming.worker.broker import Bell, celery_for
from dreaming.worker.signs import log_as_json_under_celery, show_alive

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, runtime: Runtime, concurrency: int) -> None:
        self._runtime, self._concurrency = runtime, concurrency
        self._app, self._bell, self._runner = (celery_for(runtime.settings), Bell(runtime.settings), Runner(runtime))
        self._beat_heard = time.monotonic()
        tasks.register(self._app, self._runner, self._tick_for_beat)

    def run(self) -> int:
        """Returns the exit code."""
        log_as_json_under_celery()
        signals.worker_ready.connect(self._announce)
        signals.worker_shutting_down.connect(self._begin_stopping)
        repeat(self._wake_for_due, 1, self._runner.stopping)
        repeat(self._stand_in_for_beat, tick_seconds(self._runtime.settings), self._runner.stopping)
        worker = self._app.Worker(
            pool="threads",
            concurrency=self._concurrency,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        gc.freeze()  # Or each full collection walks every imported module, with all threads waiting.
        worker.start()
        log.info("stopped")
        return int(worker.exitcode or 0)

    def _wake_for_due(self) -> None:
        """This makes up for lost messages, and starts the jobs whose wait has ended."""
        with self._runtime.store.read() as db:
            due = leases.count_due(db, self._runtime.clock(), max(0, self._concurrency - self._runner.busy))
        if self._bell.ring(due, up_to=due):
            show_alive(self._runtime.settings, "worker")

    def _tick_for_beat(self) -> None:
        self._beat_heard = time.monotonic()
        self._runner.tick()

    def _stand_in_for_beat(self) -> None:
        """Beat may not be running, or its messages may be lost or stand behind long jobs."""
        if time.monotonic() - self._beat_heard > self._runtime.settings.lease_seconds:
            self._runner.tick()

    def _announce(self, **_: object) -> None:
        settings = self._runtime.settings
        facts = {"concurrency": self._concurrency, "model": "offline" if settings.offline else settings.model}
        log.info("working", extra={"facts": facts})

    def _begin_stopping(self, **_: object) -> None:
        self._runner.stopping.set()
        threading.Thread(target=self._stop, daemon=True).start()

    def _stop(self) -> None:
        self._runner.stop()
        if self._runner.busy:
            # Their jobs have been given back. Celery would wait for them, and a thread cannot be interrupted.
            log.info("stopped")
            os._exit(0)
