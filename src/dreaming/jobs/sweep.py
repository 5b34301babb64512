"""The sweep: what is done every few seconds. Several processes may sweep at once, so each step is safe to repeat."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from cronsim import CronSim
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from dreaming.errors import Unavailable
from dreaming.jobs import leases
from dreaming.jobs.notices import send_notices
from dreaming.runtime import Runtime
from dreaming.sessions.idle import collect_idle
from dreaming.settings import Settings
from dreaming.store import jobs as queue
from dreaming.store import projects
from dreaming.store.database import lock
from dreaming.store.tables.memory import RunRow
from dreaming.store.tables.service import JobRow
from dreaming.vocabulary import JobKind, JobStatus

log = logging.getLogger(__name__)
CLOCK_SLACK = timedelta(days=1)
_announcing = threading.Lock()


def sweep(runtime: Runtime) -> None:
    """One step's failure does not keep the others from running."""
    for step in (expire_leases, collect_idle, schedule_nights, announce):
        survive(partial(step, runtime))


def sweep_seconds(settings: Settings) -> float:
    return min(10, settings.lease_seconds / 2)


def expire_leases(runtime: Runtime) -> None:
    with runtime.store.write() as db:
        if count := leases.bring_back(db, runtime.clock()):
            log.warning("%d jobs were dated in the future, and are due now. Check the clocks of all hosts.", count)
        if count := leases.expire(db, runtime.clock()):
            log.warning("Took %d jobs back from silent workers.", count)


def announce(runtime: Runtime) -> None:
    """Sends notices on a thread of their own, so that a slow receiver holds up nothing."""

    def send() -> None:
        survive(partial(send_notices, runtime))
        _announcing.release()

    if runtime.settings.notice_url and _announcing.acquire(blocking=False):
        threading.Thread(target=send, daemon=True).start()


def schedule_nights(runtime: Runtime) -> None:
    now = runtime.clock()
    with runtime.store.read() as db:
        due = [name for name in projects.names(db) if _night_due(db, name, runtime.settings, now)]
    for project in due:
        with runtime.store.write() as db:
            lock(db, f"night:{project}")
            if night := _night_due(db, project, runtime.settings, now):
                # Tonight's pass does whatever an earlier one left undone, so it takes that one's place.
                earlier = delete(JobRow).filter_by(project=project, kind=JobKind.NIGHTLY)
                db.execute(earlier.where(JobRow.status != JobStatus.RUNNING))
                queue.add(db, project, JobKind.NIGHTLY, night.isoformat(), now)


def has_missed_night(runtime: Runtime, project: str) -> bool:
    """Whether a scheduled time has come, and no pass has run since."""
    now = runtime.clock()
    with runtime.store.read() as db:
        if not (night := _night_due(db, project, runtime.settings, now)):
            return False
        passes = select(RunRow.id).filter_by(project=project, kind="nightly")
        return not db.scalar(passes.where(RunRow.at.between(night, now + CLOCK_SLACK)).limit(1))


def last_night(settings: Settings, now: datetime) -> datetime | None:
    """The latest scheduled time that is not after `now`."""
    local = (now + timedelta(seconds=1)).astimezone(ZoneInfo(settings.timezone))
    night = next(CronSim(settings.schedule, local, reverse=True), None)
    return night and night.astimezone(UTC)


def _night_due(db: Session, project: str, settings: Settings, now: datetime) -> datetime | None:
    """Only the latest night counts, so any number of missed ones are made up by one pass."""
    night = last_night(projects.settings_of(db, project, settings), now)
    if night is None:
        return None
    nights = select(JobRow.id).filter_by(project=project, kind=JobKind.NIGHTLY)
    # A night that lies far ahead was scheduled by a wrong clock, and stands for no real one.
    if db.scalar(nights.where(JobRow.key.between(night.isoformat(), (now + CLOCK_SLACK).isoformat())).limit(1)):
        return None
    existed = db.scalar(select(RunRow.id).where(RunRow.project == project, RunRow.at < night).limit(1))
    return night if existed else None


def repeat(action: Callable[[], object], seconds: float, until: threading.Event) -> None:
    def loop() -> None:
        while not until.is_set():
            survive(action)
            until.wait(seconds)

    threading.Thread(target=loop, daemon=True).start()


def survive(action: Callable[[], object]) -> None:
    """For background work that will be tried again: a failure is logged, and ends nothing."""
    try:
        action()
    except Unavailable:
        log.warning("The database is unavailable. Try `dreaming doctor`.")
    except Exception:
        log.exception("Background work failed.")
