"""The jobs inside `serve`, for when there is no Redis."""

import threading

from dreaming.jobs import leases
from dreaming.jobs.runner import Runner
from dreaming.jobs.tick import tick_seconds
from dreaming.jobs.timer import repeat, survive
from dreaming.runtime import Runtime


class Embedded:
    def __init__(self, runtime: Runtime, concurrency: int) -> None:
        self._runtime, self._concurrency = runtime, concurrency
        self._runner, self._bell = Runner(runtime), threading.Condition()
        for _ in range(concurrency):
            threading.Thread(target=self._work, daemon=True).start()
        repeat(self._runner.tick, tick_seconds(runtime.settings), self._runner.stopping)
        repeat(self._wake_for_due, 1, self._runner.stopping)

    def wake(self, count: int = 1) -> None:
        with self._bell:
            self._bell.notify(count)

    def stop(self) -> None:
        self._runner.stop()

    def _work(self) -> None:
        while True:
            with self._bell:
                self._bell.wait()
            survive(self._runner.drain)

    def _wake_for_due(self) -> None:
        with self._runtime.store.read() as db:
            self.wake(leases.count_due(db, self._runtime.clock(), self._concurrency))
