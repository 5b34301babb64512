"""Telling the operator's webhook that proposals wait or that jobs keep failing.

A notice holds counts and the project's name, and never text from a transcript.
"""

import hashlib
import html
import json
import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from urllib.parse import urlencode

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.store import projects
from dreaming.store.database import lock
from dreaming.store.tables.console import NoticeRow
from dreaming.store.tables.memory import RunRow
from dreaming.store.tables.service import JobRow
from dreaming.vocabulary import JobStatus

log = logging.getLogger(__name__)

WAITS = (30, 120, 600, 3600, 6 * 3600)
"""Seconds before each retry."""
_NEWS = timedelta(days=1)
_QUIET = timedelta(hours=1)
"""After a notice of failed jobs, further failures gather for this long."""
_TIMEOUT = 10
_TEXTS = {
    "proposals.waiting": ("The nightly pass of {project} is done. Proposals waiting for review: {count}.", "/"),
    "jobs.failed": ("Jobs of {project} ran out of attempts: {count}. Their sessions are kept.", "/jobs"),
    "jobs.paused": ("The jobs of {project} are paused, as the model cannot be used now.", "/jobs"),
}


def send_notices(runtime: Runtime) -> None:
    _record(runtime)
    while notice := _take(runtime):
        if problem := _post(runtime.settings, notice, runtime.clock()):
            outcome = "It will be sent again." if notice.due_at else "It is given up."
            log.warning("DREAMING_NOTICE_URL did not take a notice: %s. %s", problem, outcome)
            continue
        with runtime.store.write() as db:
            db.execute(update(NoticeRow).filter_by(id=notice.id).values(due_at=None))


def _record(runtime: Runtime) -> None:
    now = runtime.clock()
    with runtime.store.read() as db:
        projects_with_news = [name for name in projects.names(db) if any(_untold(db, name, now))]
    for project in projects_with_news:
        with runtime.store.write() as db:
            lock(db, "notices")
            db.execute(delete(NoticeRow).where(NoticeRow.at < now - 7 * _NEWS))
            db.add_all(list(_untold(db, project, now)))


def _untold(db: Session, project: str, now: datetime) -> Iterator[NoticeRow]:
    for kind, count, at in _events(db, project, now):
        name = "n" + hashlib.sha256(f"{kind} {at.isoformat()} {project}".encode()).hexdigest()[:24]
        if db.get(NoticeRow, name) is None:
            yield NoticeRow(id=name, project=project, kind=kind, count=count, at=at, due_at=now)


def _events(db: Session, project: str, now: datetime) -> Iterator[tuple[str, int, datetime]]:
    nights = select(RunRow).filter_by(project=project, kind="nightly")
    night = db.scalar(nights.order_by(RunRow.id.desc()).limit(1))
    if night and night.at > now - _NEWS and night.counts.get("waiting"):
        yield "proposals.waiting", night.counts["waiting"], night.at
    told = _last_told(db, project, "jobs.failed", now)
    failures = select(func.count(JobRow.id), func.max(JobRow.finished_at))
    failed = failures.where(JobRow.project == project, JobRow.status == JobStatus.FAILED)
    count, last = db.execute(failed.where(JobRow.finished_at > told)).one()
    if last and told <= now - _QUIET:
        yield "jobs.failed", count, last
    paused = select(JobRow.id).filter_by(project=project).where(JobRow.paused_until > now).limit(1)
    if db.scalar(paused) and _last_told(db, project, "jobs.paused", now) <= now - _NEWS:
        yield "jobs.paused", 1, now


def _last_told(db: Session, project: str, kind: str, now: datetime) -> datetime:
    """A day ago at the earliest: what happened before that is no news."""
    told = select(func.max(NoticeRow.at)).filter_by(project=project, kind=kind)
    return db.scalar(told.where(NoticeRow.at > now - _NEWS)) or now - _NEWS


def _take(runtime: Runtime) -> NoticeRow | None:
    """The retry is booked before sending, which keeps other processes off and survives a crash."""
    now = runtime.clock()
    due = select(NoticeRow).where(NoticeRow.due_at <= now).order_by(NoticeRow.at).limit(1)
    with runtime.store.write() as db:
        if notice := db.scalar(due.with_for_update(skip_locked=True)):
            waits = WAITS[notice.attempts :]
            notice.attempts, notice.due_at = (notice.attempts + 1, now + timedelta(seconds=waits[0]) if waits else None)
        return notice


def _post(settings: Settings, notice: NoticeRow, now: datetime) -> str:
    """What went wrong, without the URL, which for Slack is a secret. Empty when it was taken."""
    import httpx2
    from standardwebhooks import Webhook

    body = json.dumps(_message(notice, settings.url))
    headers = {"content-type": "application/json", "webhook-id": notice.id}
    headers["webhook-timestamp"] = str(int(now.timestamp()))
    if settings.notice_secret:
        headers["webhook-signature"] = Webhook(settings.notice_secret).sign(notice.id, now, body)
    try:
        with httpx2.stream("POST", settings.notice_url, content=body, headers=headers, timeout=_TIMEOUT) as answer:
            return "" if answer.is_success else f"it answered {answer.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return type(error).__name__


def _message(notice: NoticeRow, server: str) -> dict[str, object]:
    wording, path = _TEXTS[notice.kind]
    # Slack reads <...> as a mention or a link. Its imitators also read a bare @name.
    name = html.escape(notice.project, quote=False).replace("@", "@\u200b")
    link = f" {server.rstrip('/')}{path}?{urlencode({'project': notice.project})}" if server else ""
    return {
        "text": wording.format(project=name, count=notice.count) + link,
        "mrkdwn": False,
        "type": notice.kind,
        "timestamp": notice.at.isoformat(),
        "data": {"project": notice.project, "count": notice.count},
    }
