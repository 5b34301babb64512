"""When each project's nightly pass is due. Asking is cheap and harmless, so it is asked often."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.store import jobs as queue
from dreaming.store import projects
from dreaming.store.database import lock
from dreaming.store.tables.memory import RunRow
from dreaming.store.tables.service import JobRow
from dreaming.vocabulary import JobKind, JobStatus


def schedule_nights(runtime: Runtime) -> None:
    now = runtime.clock()
    with runtime.store.read() as db:
        due = [name for name in projects.names(db) if _night_due(db, name, runtime.settings, now)]
    for project in due:
        with runtime.store.write() as db:
            lock(db, f"night:{project}")
            if night := _night_due(db, project, runtime.settings, now):
                _enqueue(db, project, night, now)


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
    if db.scalar(nights.where(JobRow.key >= night.isoformat()).limit(1)):
        return None
    existed = db.scalar(select(RunRow.id).where(RunRow.project == project, RunRow.at < night).limit(1))
    return night if existed else None


def _enqueue(db: Session, project: str, night: datetime, now: datetime) -> None:
    """Tonight's pass does whatever an earlier one left undone, so it takes that one's place."""
    earlier = delete(JobRow).filter_by(project=project, kind=JobKind.NIGHTLY)
    db.execute(earlier.where(JobRow.status != JobStatus.RUNNING))
    queue.add(db, project, JobKind.NIGHTLY, night.isoformat(), now)
