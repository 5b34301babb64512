"""The `beat` process. It keeps no state: it only asks often, and the database says what is due."""

import logging

from celery import signals

from dreaming.jobs.tick import tick_seconds
from dreaming.settings import Settings
from dreaming.worker.broker import TICK, celery_for
from dreaming.worker.signs import log_as_json_under_celery, show_alive

log = logging.getLogger(__name__)


def run_beat(settings: Settings) -> None:
    app, seconds = celery_for(settings), tick_seconds(settings)
    app.conf.beat_schedule = {TICK: {"task": TICK, "schedule": seconds, "options": {"expires": 60}}}

    def sent(**_: object) -> None:
        show_alive(settings, "beat")

    log_as_json_under_celery()
    signals.after_task_publish.connect(sent)
    log.info("beating", extra={"facts": {"seconds": seconds}})
    app.Beat(scheduler="celery.beat:Scheduler", quiet=True, redirect_stdouts=False).run()
