"""The tasks. A message holds only a job's id, and the job's row says whether it still needs doing."""

import time
from contextlib import suppress

from kombu.exceptions import KombuError
from redis import RedisError
from sqlalchemy import delete, select

from dreaming.client.local import Local
from dreaming.jobs.leases import ON_REQUEST, Lease
from dreaming.jobs.sweep import survive
from dreaming.records import RunResult
from dreaming.repo.facts import NightlyRequest
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import jobs as queue
from dreaming.store.base import new_id
from dreaming.store.tables.service import JobRow
from dreaming.vocabulary import JobKind, JobStatus
from dreaming.worker.app import app, redis_for
from dreaming.worker.main import WORKERS_PRESENT, Worker

_KEPT_SECONDS = 3600


@app.task(name="dreaming.dream_session")
def dream_session(job_id: str) -> None:
    survive(lambda: Worker.current.runner.run_one(job_id))
    Worker.current.dispatcher.wake()


@app.task(name="dreaming.nightly")
def nightly(job_id: str) -> None:
    survive(lambda: Worker.current.runner.run_one(job_id, _answer_request))
    Worker.current.dispatcher.wake()


@app.task(name="dreaming.sweep")
def sweep() -> None:
    Worker.current.beat_heard_at = time.monotonic()
    Worker.current.runner.sweep()
    Worker.current.dispatcher.wake()


def _from_an_earlier_release() -> None:
    """Its messages may still be in Redis. The jobs that they stood for are sent anew."""


app.task(name="dreaming.work")(_from_an_earlier_release)
app.task(name="dreaming.tick")(_from_an_earlier_release)


def nightly_in_a_worker(runtime: Runtime, request: NightlyRequest) -> RunResult | None:
    """Waits for the answer. None when no worker is there or one gave no answer: the caller then runs the pass."""
    with suppress(RedisError, KombuError), redis_for(runtime.settings) as redis:
        if not redis.exists(WORKERS_PRESENT):
            return None
        key = new_id(ON_REQUEST)
        redis.set(f"dreaming:request:{key}", request.model_dump_json(), ex=_KEPT_SECONDS)
        with runtime.store.write() as db:
            job_id = queue.add(db, request.project, JobKind.NIGHTLY, key, runtime.clock()).id
        try:
            nightly.delay(job_id)
            while _is_unfinished(runtime, job_id) and redis.exists(WORKERS_PRESENT):
                time.sleep(0.1)
        finally:
            with runtime.store.write() as db:
                db.execute(delete(JobRow).filter_by(id=job_id))
        answer = redis.get(f"dreaming:answer:{key}")
        redis.delete(f"dreaming:request:{key}", f"dreaming:answer:{key}")
        return RunResult.model_validate_json(answer) if answer else None
    return None


def _is_unfinished(runtime: Runtime, job_id: str) -> bool:
    with runtime.store.read() as db:
        return db.scalar(select(JobRow.status).filter_by(id=job_id)) in (JobStatus.QUEUED, JobStatus.RUNNING)


def _answer_request(lease: Lease) -> None:
    """The request and its answer pass through Redis, since they matter only while the caller waits."""
    redis = Worker.current.dispatcher.redis
    if text := redis.getdel(f"dreaming:request:{lease.key}"):
        request = NightlyRequest.model_validate_json(text)
        memory = Local(Worker.current.runtime, Scope(lease.project), "nightly")
        answer = memory.nightly(facts=request.facts, as_of=request.as_of)
        redis.set(f"dreaming:answer:{lease.key}", answer.model_dump_json(), ex=60)
