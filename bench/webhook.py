"""The webhook's latency beside that of a bare FastAPI route that inserts the same 100 kB body.

python -m bench.webhook [--requests 300] [--postgres]

Requests go to the two servers in turn, so both meet the same load. The service has Redis and no worker: this
measures accepting a session, not dreaming it. Both insert through SQLAlchemy into the same kind of database.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import sysconfig
import time
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import JSON, Column, MetaData, Table, Text, create_engine, insert

from bench.cluster import Cluster, cpu_seconds
from tests.support.servers import free_port, listening, wait_until
from tests.support.service import WEBHOOK

BODY_BYTES = 100_000
WARM_UP = 20


class Body(BaseModel):
    project: str
    session_id: str
    transcript: list | str


def serve_bare(url, port):
    engine, app = create_engine(url), FastAPI()
    table = Table("bodies", MetaData(), Column("id", Text, primary_key=True), Column("transcript", JSON))
    table.create(engine)
    if engine.name == "sqlite":
        with engine.connect() as db:
            db.exec_driver_sql("PRAGMA journal_mode=WAL")

    @app.post(WEBHOOK, status_code=202)
    def store(body: Body):
        with engine.begin() as db:
            db.execute(insert(table), {"id": body.session_id, "transcript": body.transcript})
        return {"job_id": body.session_id}

    uvicorn.run(app, port=port, log_level="error")


def body_of(number, source):
    """An agent reading code, in steps of about 2.5 kB. No two bodies are alike."""
    chance, messages = random.Random(number), []
    while len(json.dumps(messages)) < BODY_BYTES - 2500:
        step, start = len(messages), chance.randrange(len(source) - 2000)
        command = json.dumps({"command": f"sed -n {start},+50p module_{step}.py"})
        call = {"id": f"c{step}", "type": "function", "function": {"name": "bash", "arguments": command}}
        messages += [
            {"role": "user", "content": f"What does the code near line {start} do?"},
            {"role": "assistant", "content": "I will read that part of the file.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{step}", "content": source[start : start + 2000]},
        ]
    return json.dumps({"project": "bench", "session_id": f"s{number}", "transcript": messages}).encode()


def measure(service, bare_url, bare_pid, count):
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    source = "".join(file.read_text("utf-8") for file in library)
    times = {bare_url: [], service.url: []}
    pids = {"bare": bare_pid, "webhook": service.api.popen.pid}
    for number in range(WARM_UP + count):
        if number == WARM_UP:
            before = {name: cpu_seconds(pid) for name, pid in pids.items()}
        body = body_of(number, source)
        for url, taken in times.items():
            started = time.perf_counter()
            answer = service.http.post(url + WEBHOOK, content=body, headers={"Content-Type": "application/json"})
            taken.append((time.perf_counter() - started) * 1000)
            assert answer.status_code == 202, answer.text
    bare, ours = (statistics.quantiles(taken[WARM_UP:], n=20) for taken in times.values())
    figures = {"load_average": os.getloadavg()[0]}
    figures |= {f"{name}_cpu_ms": (cpu_seconds(pid) - before[name]) / count * 1000 for name, pid in pids.items()}
    for name, place in (("p50", 9), ("p95", 18)):
        figures |= {f"bare_{name}_ms": bare[place], f"webhook_{name}_ms": ours[place]}
        figures[f"{name}_ratio"] = ours[place] / bare[place]
    return {name: round(figure, 2) for name, figure in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--postgres", action="store_true")
    chosen, port = parser.parse_args(), free_port()
    with Cluster(celery=True, postgres=chosen.postgres) as cluster:
        url = f"sqlite:///{cluster.service.folder / 'bare.db'}"
        if chosen.postgres:
            url = cluster.postgres.new_database().replace("postgresql:", "postgresql+psycopg:")
        bare = multiprocessing.get_context("spawn").Process(target=serve_bare, args=(url, port))
        bare.start()
        cluster.callback(bare.kill)
        wait_until(lambda: listening(port), what="the bare server")
        print(json.dumps(measure(cluster.service, f"http://127.0.0.1:{port}", bare.pid, chosen.requests)))


if __name__ == "__main__":
    main()
