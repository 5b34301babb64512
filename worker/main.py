"""The worker and beat processes, which behave alike under `dreaming` and under the stock `celery` command."""

import gc
import logging
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from celery import bootsteps, signals
from redis import RedisError

from dreaming.jobs.runner import Runner
from dreaming.jobs.sweep import repeat, sweep_seconds
from dreaming.ops.logs import log_as_json
from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.worker.app import Dispatcher, app

log = logging.getLogger(__name__)
WORKERS_PRESENT = "dreaming:workers"


class Worker(bootsteps.Step):  # type: ignore[misc]
    """What a worker's tasks share. Celery makes one as the worker starts."""

    current: "Worker"

    def __init__(self, celery_worker: Any, **_: object) -> None:
        Worker.current, self.runtime, threads = self, Runtime.open(), celery_worker.concurrency
        self.runner = runner = Runner(self.runtime)
        self.dispatcher = Dispatcher(self.runtime, lambda: 0 if runner.stopping.is_set() else threads - runner.busy)
        self.beat_heard_at = time.monotonic()
        signals.worker_shutting_down.connect(self._begin_stopping)
        repeat(self._look_for_work, 1, self.runner.stopping)
        repeat(self._stand_in_for_beat, sweep_seconds(self.runtime.settings), self.runner.stopping)
        model = "offline" if self.runtime.settings.offline else self.runtime.settings.model
        log.info("working", extra={"facts": {"concurrency": threads, "model": model}})
        # A project's dreams commit one at a time, and the one whose turn it is must not wait 5 ms after each query.
        sys.setswitchinterval(0.0005)
        gc.freeze()  # Or each full collection walks every imported module, with all threads waiting.

    def _look_for_work(self) -> None:
        """Makes up for lost messages, and starts the jobs whose wait has ended."""
        self.dispatcher.wake()
        with suppress(RedisError):  # The dispatcher reports it.
            self.dispatcher.redis.set(WORKERS_PRESENT, 1, ex=10)
            _show_alive(self.runtime.settings, "worker")

    def _stand_in_for_beat(self) -> None:
        """Beat may not be running, or its messages may be lost or stand behind long jobs."""
        if time.monotonic() - self.beat_heard_at > self.runtime.settings.lease_seconds:
            self.runner.sweep()

    def _begin_stopping(self, **_: object) -> None:
        self.runner.stopping.set()
        threading.Thread(target=self._stop, daemon=True).start()

    def _stop(self) -> None:
        self.runner.stop()
        if self.runner.busy:
            # Their jobs have been given back. Celery would wait for them, and a thread cannot be interrupted.
            log.info("stopped")
            os._exit(0)


def run_worker(concurrency: int) -> int:
    """Returns the exit code."""
    alone = dict.fromkeys(("without_gossip", "without_mingle", "without_heartbeat"), True)
    name = f"dreaming-{os.getpid()}@{socket.gethostname()}"
    worker = app.Worker(hostname=name, concurrency=concurrency, quiet=True, **alone)
    worker.start()
    log.info("stopped")
    return int(worker.exitcode or 0)


def run_beat() -> None:
    app.Beat(quiet=True, redirect_stdouts=False).run()


def _begin_beating(**_: object) -> None:
    settings = Settings.load()
    signals.after_task_publish.connect(lambda **_: _show_alive(settings, "beat"), weak=False)
    log.info("beating", extra={"facts": {"seconds": sweep_seconds(settings)}})


def _show_alive(settings: Settings, name: str) -> None:
    """Touches the file that health checks look at. On PostgreSQL the data folder need not be writable."""
    with suppress(OSError):
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        (settings.home / f"{name}.alive").touch()


app.steps["worker"].add(Worker)
signals.beat_init.connect(_begin_beating)
signals.setup_logging.connect(lambda **_: log_as_json(), weak=False)
