"""Periodic work. Several processes may tick at once, so a step must be harmless to repeat."""

import logging
from collections.abc import Callable
from functools import partial

from dreaming.jobs import leases
from dreaming.jobs.notices import announce
from dreaming.jobs.schedule import schedule_nights
from dreaming.jobs.timer import survive
from dreaming.runtime import Runtime
from dreaming.sessions.idle import receive_idle
from dreaming.settings import Settings
from dreaming.store.jobs import enqueue_dream

log = logging.getLogger(__name__)


def expire_leases(runtime: Runtime) -> None:
    with runtime.store.write() as db:
        if count := leases.expire(db, runtime.clock()):
            log.warning("Took %d jobs back from silent workers.", count)


def queue_idle_sessions(runtime: Runtime) -> None:
    with runtime.store.write() as db:
        for session in receive_idle(db, now := runtime.clock(), runtime.settings.idle_hours):
            enqueue_dream(db, session, now)


STEPS: list[Callable[[Runtime], object]] = [expire_leases, queue_idle_sessions, schedule_nights, announce]


def tick(runtime: Runtime) -> None:
    """One step's failure does not keep the others from running."""
    for step in STEPS:
        survive(partial(step, runtime))


def tick_seconds(settings: Settings) -> float:
    return min(10, settings.lease_seconds / 2)
