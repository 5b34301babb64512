"""What one heavy caller costs the others: their wait, the server's memory and its CPU time.

python -m bench.neighbours [stalls] [memory] [notes] [status] [--celery]

Each part starts its own service on SQLite. With --celery a worker process dreams, and not the API's.
"""

import argparse
import gzip
import json
import os
import random
import re
import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.cluster import RULES, Cluster, cpu_seconds, teaching
from tests.support.model import answer, lesson, pairs_in, prompt_of
from tests.support.servers import wait_until
from tests.support.service import WEBHOOK

PACE = 0.1
"""Seconds between the other project's webhooks. They go out on time, whether or not the last one was answered."""
_WORDS = """ledger invoice cache queue router schema tenant bucket cursor socket parser worker metric payload session
gateway cluster fixture snapshot manifest pipeline template checksum endpoint""".split()  # noqa: SIM905


def rules(count):
    chance = random.Random(count)
    wording = "Always check the {} {} with `tool{number}` before the {} {} is changed."
    return [wording.format(*chance.sample(_WORDS, 4), number=number) for number in range(count)]


def stalls(celery):
    with Cluster(celery=celery, postgres=False) as cluster:
        service, taught, idle = cluster.service, rules(600), None
        if celery:
            service.spawn("worker")
        cluster.model.respond = lambda request: _lessons_in(request, taught, cluster.model)
        service.dream("warm", teaching(RULES[0], 0), "heavy")
        passages = [{"text": rule, "quote": rule, "kind": "convention"} for rule in rules(1000)]
        reading = {
            "checkout": "c",
            "documents": [{"name": "AGENTS.md", "passages": passages, "at": "2026-01-01T00:00Z"}],
        }
        session = [
            {"role": role, "content": rule if role == "user" else "Noted."}
            for rule in taught
            for role in ("user", "assistant")
        ]
        loads = {
            "idle": lambda: time.sleep(8),
            "sync": lambda: _post(service, "/v1/sync", project="files", reading=reading),
            "dream": lambda: _dream(service, session),
            "purge_memory": lambda: _post(service, "/v1/purge", project="files", memory_id=_one_of(service, "files")),
            "purge_session": lambda: _post(service, "/v1/purge", project="heavy", session_id="long"),
            "purge_project": lambda: _post(service, "/v1/purge", project="files", all=True),
        }
        for name, load in loads.items():
            started = time.monotonic()
            waits, result = _webhooks_during(service, load)
            p95 = statistics.quantiles(waits, n=20, method="inclusive")[18]
            idle = idle or p95
            figures = {
                "seconds": time.monotonic() - started,
                "p95_ms": p95,
                "worst_ms": max(waits),
                "p95_over_idle": p95 / idle,
            }
            memories = result and (result.get("entries") if "purge" in name else len(result["changes"]))
            yield {"during": name, "memories": memories, "webhooks": len(waits), **figures}
            wait_until(cluster.is_idle)


def _one_of(service, project):
    return service.http.get("/v1/memories", params={"project": project, "limit": 1}).json()["items"][0]["id"]


def _lessons_in(request, taught, model):
    if pairs_in(request):
        return model.by_script(request)
    prompt = prompt_of(request)
    return answer(*(lesson(rule, rule, 2 * number) for number, rule in enumerate(taught) if rule in prompt))


def _dream(service, session):
    job_id = service.send("long", session, "heavy")
    while service.job(job_id)["status"] not in ("done", "failed"):
        time.sleep(0.5)
    return service.http.get("/v1/sessions/long", params={"project": "heavy"}).json()


def _webhooks_during(service, load):
    def timed():
        started = time.perf_counter()
        service.send(uuid.uuid4().hex, [{"role": "user", "content": "What time is it?"}], "light")
        return (time.perf_counter() - started) * 1000

    with ThreadPoolExecutor(30) as senders:
        running, sent = senders.submit(load), []
        while len(sent) < 2 or not running.done():
            due = time.perf_counter()
            sent.append(senders.submit(lambda due=due: (time.perf_counter() - due) * 1000 + timed()))
            time.sleep(PACE)
        return [one.result() for one in sent], running.result()


def memory(celery):
    count = 10_000_000
    shapes = {
        "objects": b"[" + b"{}," * count + b"{}]",
        "objects_as_text": b'"[' + b"{}," * count + b'{}]"',
        "lists": b"[" + b"[]," * count + b"[]]",
        "short_strings": b"[" + b'"ab",' * (count * 3 // 5) + b'""]',
        "just_under_the_limit": b"[" + b'{"a":0},' * 590_000 + b'"' + b"x" * 25_000_000 + b'"]',
        "lines_as_text": b'"' + b"{}\\n" * (count * 3 // 4) + b'"',
    }
    for name, transcript in shapes.items():
        with Cluster(celery=celery, postgres=False) as cluster:
            body = gzip.compress(b'{"project": "p", "session_id": "s", "transcript": ' + transcript + b"}")
            sent = cluster.service.http.post(WEBHOOK, content=body, headers={"Content-Encoding": "gzip"})
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{cluster.service.api.popen.pid}/status").read_text())
            yield {
                "body": name,
                "sent_kb": len(body) // 1000,
                "status": sent.status_code,
                "peak_mb": int(peak[1]) // 1024,
            }


def notes(celery):
    with Cluster(celery=celery, postgres=False) as cluster:
        service = cluster.service
        memory_id = _post(service, "/v1/memories", project="p", text=RULES[0])["memory_id"]
        for size in (100, 100, 4_000_000):
            said = {"project": "p", "memory_id": memory_id, "verdict": "wrong", "note": "key=" * (size // 4)}
            yield {
                "note_bytes": size,
                "cpu_ms": _cpu_ms(service, lambda said=said: _post(service, "/v1/feedback", **said), 3),
            }


def status(celery):
    with Cluster(celery=celery, postgres=False) as cluster:
        service, first, made = cluster.service, {}, 0
        if celery:
            service.spawn("worker")
        for count in (1, 500):
            for number in range(made, made := count):
                service.send("s", teaching(RULES[0], number), f"project-{number}")
            wait_until(cluster.is_idle, 600)
            for route in ("/metrics", "/v1/status"):
                service.http.get(route)
                cpu_ms = _cpu_ms(
                    service, lambda route=route: service.http.get(route).raise_for_status(), 100 if count == 1 else 10
                )
                yield {
                    "route": route,
                    "projects": count,
                    "cpu_ms": cpu_ms,
                    "over_one": cpu_ms / first.setdefault(route, cpu_ms),
                }


def _post(service, route, **body):
    sent = service.http.post(route, json=body, timeout=600)
    assert sent.is_success, sent.text
    return sent.json()


def _cpu_ms(service, request, times):
    before = cpu_seconds(service.api.popen.pid)
    for _ in range(times):
        request()
    return (cpu_seconds(service.api.popen.pid) - before) / times * 1000


def main():
    parts = {part.__name__: part for part in (stalls, memory, notes, status)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--celery", action="store_true")
    chosen = parser.parse_args()
    for name in chosen.parts:
        for figures in parts[name](chosen.celery):
            figures["load_average"] = os.getloadavg()[0]
            print(
                json.dumps({key: round(one, 1) if isinstance(one, float) else one for key, one in figures.items()}),
                flush=True,
            )


if __name__ == "__main__":
    main()
