"""How fast Celery workers dream small sessions when the model takes a second for each call.

python -m bench.throughput [--rounds 15] [--sqlite]

The ideal is every slot waiting on the model all the time. The clock runs from the first job's start to the
last one's end, on workers that have dreamed before. Memory and CPU time are the workers', from /proc.
"""

import argparse
import json
import os
import re
from pathlib import Path

from sqlalchemy import func, select

from bench.cluster import RULES, Cluster, cpu_seconds, teaching
from dreaming.runtime import utc_now
from dreaming.scope import Scope
from dreaming.store import sessions
from dreaming.store.jobs import enqueue_dream
from dreaming.store.tables.service import JobRow
from dreaming.transcripts.read import read_payload
from tests.support.servers import wait_until

MODEL_SECONDS = 1


def measure(workers, slots, rounds, postgres):
    with Cluster(celery=True, postgres=postgres) as cluster:
        cluster.model.delay = MODEL_SECONDS
        processes = [cluster.service.spawn("worker", "--concurrency", slots) for _ in range(workers)]
        pids = [process.popen.pid for process in processes]
        while not all('"outcome": "done"' in process.log for process in processes):
            _dream(cluster, range(sum(cluster.jobs().values()), sum(cluster.jobs().values()) + workers * slots))
        first, count = sum(cluster.jobs().values()), workers * slots * rounds
        asked, cpu = len(cluster.model.requests), cpu_seconds(*pids)
        seconds = _dream(cluster, range(first, first + count))
        calls = len(cluster.model.requests) - asked
        assert cluster.jobs() == {"done": first + count}, cluster.jobs()
        return {
            "workers": workers,
            "slots": slots,
            "sessions": count,
            "calls": calls,
            "sessions_per_second": round(count / seconds, 2),
            "share_of_ideal": round(calls * MODEL_SECONDS / (workers * slots) / seconds, 3),
            "cpu_ms_per_session": round((cpu_seconds(*pids) - cpu) / count * 1000, 1),
            "peak_mb": sum(map(_peak_mb, processes)),
            "load_average": round(os.getloadavg()[0], 1),
        }


def _dream(cluster, numbers):
    """Queues them in one transaction, to leave the sender's speed out. Returns the seconds taken."""
    began = utc_now()
    with cluster.store.write() as db:
        for number in numbers:
            (transcript,) = read_payload(teaching(RULES[number % len(RULES)], number))
            enqueue_dream(db, sessions.receive(db, Scope("bench"), transcript, utc_now()), began)
    unfinished = select(JobRow.id).where(JobRow.status.in_(("queued", "running"))).limit(1)
    wait_until(lambda: not _row(cluster, unfinished), 900, "the queue to empty")
    span = select(func.min(JobRow.started_at), func.max(JobRow.finished_at)).where(JobRow.queued_at >= began)
    start, end = _row(cluster, span)
    return (end - start).total_seconds()


def _row(cluster, query):
    with cluster.store.read() as db:
        return db.execute(query).first()


def _peak_mb(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.popen.pid}/status").read_text())[1]) // 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="Sessions for each slot.")
    parser.add_argument("--sqlite", action="store_true")
    chosen = parser.parse_args()
    rates = []
    for workers, slots in ((1, 8), (2, 8), (1, 32), (2, 16)):
        result = measure(workers, slots, chosen.rounds, not chosen.sqlite)
        rates.append(result["sessions_per_second"])
        print(json.dumps(result), flush=True)
    print(json.dumps({"two_workers_over_one": round(rates[1] / rates[0], 2)}))


if __name__ == "__main__":
    main()
