"""Waiting for a dream that runs on a team server."""

import time

from dreaming.client.server import PATIENT, Server
from dreaming.errors import ModelError
from dreaming.pipelines.dream import Dream
from dreaming.pipelines.types import Dropped
from dreaming.records import Job, SessionResult
from dreaming.vocabulary import JobStatus
from dreaming.worklog import Worklog

_LONGEST_PAUSE = 2.0


def wait_for(server: Server, job_id: str) -> str | None:
    """Until the job ends, fails once or is paused. Returns why it is not done."""
    deadline, pause = time.monotonic() + PATIENT, 0.05
    while time.monotonic() < deadline:
        job = Job.model_validate(server.get(f"/v1/jobs/{job_id}"))
        if job.status is JobStatus.DONE:
            return None
        if job.status is JobStatus.FAILED:
            return f"{job.error} On the server, job {job.id} can be replayed."
        if job.status is JobStatus.QUEUED and (why := _delay(server, job, long=pause == _LONGEST_PAUSE)):
            return f"{why} The server tries again later."
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)
    return f"Job {job_id} has not ended within an hour. See `dreaming status`."


def dream_of(result: SessionResult, earlier_run: str | None, problem: str | None) -> Dream:
    worklog = Worklog.model_validate(result.worklog) if result.worklog else None
    if problem:
        return Dream(result.id, result.project, "failed", usage=result.usage, error=ModelError(problem))
    if result.run_id == earlier_run:
        return Dream(result.id, result.project, "skipped", worklog)
    dropped = [Dropped(one.text, one.reason, one.quote) for one in result.dropped]
    learned = (result.run_id, result.changes, dropped, result.notes, result.usage)
    return Dream(result.id, result.project, "dreamed", worklog, *learned)


def _delay(server: Server, job: Job, *, long: bool) -> str | None:
    """Its own failure, or, after a long wait, a spent budget that pauses its whole project."""
    if job.error:
        return job.error
    projects = server.get("/v1/status", project=job.project)["items"] if long else []
    return next((str(one["paused"]) for one in projects if one["paused"]), None)
