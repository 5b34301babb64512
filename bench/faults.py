"""Send every session twice while things break, then check that none was lost and nothing was doubled.

python -m bench.faults [--sessions 1000] [--seed 1] [--embedded] [--sqlite] [--stock]
"""

import argparse
import json
import random
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx2
import redis
from sqlalchemy import func, select

from bench.cluster import RULES, Cluster, teaching
from dreaming.store.tables.memory import EvidenceRow, MemoryRow, RunRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from tests.support.model import Raw, error
from tests.support.servers import wait_until
from tests.support.service import WEBHOOK

PROJECTS = 3
MODEL_TIMEOUT = 3
BATCH = 40
"""The most sessions between two faults."""


class Mischief:
    """The faults. Each ends with whatever it broke running again."""

    def __init__(self, cluster, chance, stock):
        self._cluster, self._chance, self._lock = cluster, chance, threading.Lock()
        self.done = Counter()
        program = ["celery"] if stock else []
        named = [["--hostname", name] if stock else [] for name in ("one", "two") if cluster.redis]
        self._workers = [cluster.service.spawn(*program, "worker", *name) for name in named]
        self.faults = [self.kill_api]
        if cluster.redis:
            cluster.service.spawn(*program, "beat")
            self.faults += [self.kill_worker, self.flush_redis, self.restart_redis]
        if cluster.postgres:
            self.faults.append(self.restart_postgres)
        cluster.model.respond, cluster.model.delay = self._answer, 0.2

    def strike(self, turn):
        fault = self.faults[turn % len(self.faults)]
        fault()
        self.done[fault.__name__] += 1

    def kill_api(self):
        self._cluster.service.api.kill()
        self._cluster.service.api.start()

    def kill_worker(self):
        for worker in self._workers if self.done["kill_worker"] % 2 == 0 else self._workers[:1]:
            worker.kill()
            worker.start()

    def flush_redis(self):
        with redis.Redis.from_url(self._cluster.redis.url) as client:
            client.flushall()

    def restart_redis(self):
        self._cluster.redis.stop()
        time.sleep(1)
        self._cluster.redis.start()

    def restart_postgres(self):
        self._cluster.postgres.stop()
        time.sleep(1)
        self._cluster.postgres.start()

    def _answer(self, request):
        with self._lock:
            luck = self._chance.random()
            self.done["model_429"] += luck < 0.12
            self.done["model_timeout"] += luck > 0.94
        if luck < 0.12:
            return error(429, "Slow down.", "rate_limit", retry_after=1)
        return Raw(content="{}", delay=MODEL_TIMEOUT + 1) if luck > 0.94 else self._cluster.model.by_script(request)


def run(sessions, seed, *, celery, postgres, stock=False):
    """What happened, with `problems` empty if all is well."""
    started = time.monotonic()
    settings = {"DREAMING_LEASE_SECONDS": 4, "DREAMING_MODEL_TIMEOUT": MODEL_TIMEOUT}
    with Cluster(celery=celery, postgres=postgres, **settings) as cluster:
        mischief = Mischief(cluster, random.Random(seed), stock)
        receipts = _send_all(cluster, mischief, sessions, random.Random(seed))
        wait_until(cluster.is_idle, 120 + sessions, "the queue to empty")
        with cluster.store.read() as db:
            problems = _job_problems(db, receipts) + _memory_problems(db, sessions)
            retried = db.scalar(select(func.count(JobRow.id)).where(JobRow.attempts > 1))
        return {
            "sessions": sessions,
            "accepted": sum(map(len, receipts.values())),
            "faults": dict(mischief.done),
            "jobs": cluster.jobs(),
            "jobs_retried": retried,
            "model_requests": len(cluster.model.requests),
            "seconds": round(time.monotonic() - started),
            "problems": problems,
        }


def _send_all(cluster, mischief, sessions, chance):
    """In rounds, each of which is struck by a fault just as the model has been asked something."""
    deliveries = sorted([*range(sessions)] * 2, key=lambda number: number + chance.uniform(0, 8))
    size = 2 * max(1, min(BATCH, sessions // len(mischief.faults)))
    receipts = defaultdict(list)
    with ThreadPoolExecutor(4) as senders:
        for turn, start in enumerate(range(0, len(deliveries), size)):
            asked = len(cluster.model.requests)
            sent = senders.map(lambda number: _deliver(cluster.service, number), deliveries[start : start + size])
            _wait_for_work(cluster, asked)
            mischief.strike(turn)
            for number, job_id in sent:
                receipts[number].append(job_id)
    return receipts


def _wait_for_work(cluster, asked):
    """A round may hold only repeats, which ask the model nothing."""
    patience = time.monotonic() + 5
    wait_until(lambda: len(cluster.model.requests) > asked or (time.monotonic() > patience and cluster.is_idle()))


def _deliver(service, number):
    """As a real sender does: again and again until it is accepted."""
    body = {"project": _project(number), "session_id": f"s{number}", "transcript": teaching(_rule(number), number)}

    def accepted():
        try:
            answer = service.http.post(WEBHOOK, json=body)
        except httpx2.TransportError:
            return None
        assert answer.status_code in (202, 503), answer.text
        return answer.json().get("job_id")

    return number, wait_until(accepted, 180, "the webhook")


def _project(number):
    return f"project-{number % PROJECTS}"


def _rule(number):
    return RULES[number % len(RULES)]


def _job_problems(db, receipts):
    jobs = {job.session_id: job for job in db.scalars(select(JobRow).filter_by(kind="dream"))}
    dreamed = set(db.scalars(select(SessionRow.id).where(SessionRow.dreamed_turns == SessionRow.turn_count)))
    runs = Counter(db.scalars(select(RunRow.session_id).filter_by(kind="dream")))
    problems = []
    for number, job_ids in receipts.items():
        name, job = f"s{number}", jobs.get(f"s{number}")
        if job is None or set(job_ids) != {job.id}:
            problems.append(f"{name} was given the jobs {job_ids}, and has {job and job.id}")
        elif job.status != "done" or name not in dreamed or runs[name] != 1:
            problems.append(f"{name} is {job.status} after {runs[name]} dreams: {job.error}")
    return problems


def _memory_problems(db, sessions):
    support = Counter((_project(number), _rule(number)) for number in range(sessions))
    entries = Counter((*key, count, "active") for key, count in support.items())
    stored = select(MemoryRow.project, MemoryRow.text, MemoryRow.support, MemoryRow.status)
    quotes = Counter((_project(number), f"s{number}") for number in range(sessions))
    cited = select(EvidenceRow.project, EvidenceRow.session_id)
    return _differences("entry", entries, db.execute(stored)) + _differences("evidence", quotes, db.execute(cited))


def _differences(what, expected, rows):
    found = Counter(map(tuple, rows))
    return [f"missing {what}: {one}" for one in expected - found] + [f"extra {what}: {one}" for one in found - expected]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--embedded", action="store_true", help="No Redis: serve runs the jobs.")
    parser.add_argument("--sqlite", action="store_true")
    parser.add_argument("--stock", action="store_true", help="Start the workers and beat with `celery`.")
    chosen = parser.parse_args()
    result = run(
        chosen.sessions, chosen.seed, celery=not chosen.embedded, postgres=not chosen.sqlite, stock=chosen.stock
    )
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["problems"]))


if __name__ == "__main__":
    main()
