"""The tasks. They take no arguments: the database says which job is next, so that projects take turns."""

from collections.abc import Callable

from celery import Celery

from dreaming.jobs.runner import Runner
from dreaming.jobs.timer import survive
from dreaming.worker.broker import TICK, WORK


def register(app: Celery, runner: Runner, on_tick: Callable[[], None]) -> None:
    def work() -> None:
        survive(runner.drain)

    def tick() -> None:
        on_tick()

    app.task(name=WORK)(work)
    app.task(name=TICK)(tick)
