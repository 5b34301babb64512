import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx2
import pytest
from celery import Celery
from redis import Redis

from bench import faults
from bench.cluster import RULES, teaching
from dreaming.repo.facts import RepoFacts
from dreaming.store import jobs as queue
from tests.service.conftest import teach
from tests.support.command import clean_environment
from tests.support.servers import free_port, listening, program, wait_until
from tests.support.service import CELERY, WEBHOOK, Process, Service

ROOT = Path(__file__).parents[2]


def hold_answers(model):
    """The model answers only once the event that this returns is set."""
    release = threading.Event()
    teach(model).respond = lambda request: release.wait(120) and model.by_script(request)
    return release


@pytest.mark.parametrize(("sessions", "celery"), [(8, False), (15, True)], ids=["embedded", "celery"])
def test_faults_lose_nothing_and_double_nothing(sessions, celery):
    result = faults.run(sessions, seed=1, celery=celery, postgres=celery)
    assert result["problems"] == []
    assert (result["accepted"], result["faults"]["kill_api"]) == (2 * sessions, 1)


def test_a_worker_alone_recovers_from_redis_being_down_and_flushed(tmp_path, model, redis):
    release = hold_answers(model)
    redis.stop()
    settings = {"DREAMING_REDIS_URL": redis.url, "DREAMING_LEASE_SECONDS": 2, **model.environment}
    with Service(tmp_path, **settings) as service:
        doomed, job_id = service.spawn("worker"), service.send("s", teaching(RULES[0], 1))
        assert service.http.get("/readyz").json()["redis"] == "down"
        doomed.wait_for(lambda: "Redis is unavailable" in doomed.log, "the worker to miss Redis")
        redis.start()
        doomed.wait_for(lambda: model.requests, "the job to start")
        doomed.kill()
        release.set()
        with Redis.from_url(redis.url) as client:
            client.flushall()
        service.spawn("worker")
        assert (service.wait(job_id)["status"], service.job(job_id)["attempts"]) == ("done", 2)


@pytest.mark.parametrize("under", ["serve", "worker"])
def test_a_graceful_stop_finishes_the_job_in_hand_and_takes_no_other(under, tmp_path, model, memory, request):
    release = hold_answers(model)
    broker = {"DREAMING_REDIS_URL": request.getfixturevalue("redis").url} if under == "worker" else {}
    with Service(tmp_path, "--concurrency", 1, **model.environment, **broker) as service:
        process = service.spawn("worker", "--concurrency", 1) if broker else service.api
        jobs = [service.send(name, teaching(RULES[0], name)) for name in "ab"]
        process.wait_for(lambda: model.requests, "the job to start")
        process.popen.terminate()
        process.wait_for(lambda: '"stopping"' in process.log, "it to take notice")
        release.set()
        assert process.popen.wait(90) == 0
    with memory.runtime.store.read() as db:
        assert [queue.find(db, one).status for one in jobs] == ["done", "queued"]


def test_the_stock_celery_command_shows_the_running_dream_and_shrugs_off_stale_messages(tmp_path, model, redis):
    release = hold_answers(model)
    with Service(tmp_path, DREAMING_REDIS_URL=redis.url, **model.environment) as service:
        job_id = service.send("s", teaching(RULES[0], 1))
        with Celery(broker=redis.url, set_as_current=False) as sender:
            stale = [("work", []), ("tick", []), ("nightly", ["gone"]), *[("dream_session", [job_id])] * 2]
            for name, arguments in stale:
                sender.send_task(f"dreaming.{name}", arguments, queue="dreaming")
        worker = service.spawn("celery", "worker")
        worker.wait_for(lambda: model.requests, "the job to start")
        command = [*CELERY, "inspect", "active", "--json", "--timeout", "3"]
        shown = subprocess.run(command, env=service.environment, capture_output=True, check=True).stdout
        release.set()
        (active,) = json.loads(shown).values()
        assert [(task["name"], task["args"]) for task in active] == [("dreaming.dream_session", [job_id])]
        assert (service.wait(job_id)["attempts"], len(model.requests), worker.stop()) == (1, 1, 0)
        assert '"level": "error"' not in worker.log


def test_a_night_asked_for_over_http_runs_in_a_worker_when_there_is_one(tmp_path, redis, memory):
    memory.remember("Run `scripts/ship.sh` to deploy.")
    facts = RepoFacts(present=["path:README.md"], gone={"path:scripts/ship.sh": "2100-01-01T00:00Z"}, has_history=True)
    request = {"project": "demo", "as_of": "2100-02-01T00:00Z", "facts": facts.model_dump(mode="json")}
    with Service(tmp_path, DREAMING_REDIS_URL=redis.url) as service:
        assert service.http.post("/v1/nightly", json={"project": "demo"}).json()["changes"] == []
        worker = service.spawn("worker")
        worker.wait_for((tmp_path / "home" / "worker.alive").exists, "the worker")
        (change,) = service.http.post("/v1/nightly", json=request).json()["changes"]
        assert ("scripts/ship.sh" in change["reason"], change["created_at"][:10]) == (True, "2100-02-01")
        worker.wait_for(lambda: '"outcome": "done"' in worker.log, "its line in the log")
        assert service.http.get("/v1/status").json()["items"][0]["queued"] == 0


def test_the_first_start_shows_a_token_once_and_stores_only_its_hash(tmp_path):
    with Service(tmp_path, DREAMING_ADMIN_TOKEN="") as service:
        service.api.kill()
        service.api.start()
        service.wait_until_up()
        (token,) = re.findall(r"drm_[\w-]+", service.api.log)
        assert service.client(token).get("/v1/jobs/failed").status_code == 200
        assert service.http.get("/v1/jobs/failed").status_code == 401
        assert "http://127.0.0.1:" in service.api.log
    assert not [file for file in (tmp_path / "home").iterdir() if token.encode() in file.read_bytes()]


def test_a_process_that_cannot_start_says_why(cli, service):
    assert "Cannot listen" in cli("serve", "--port", service.port, exit=2).stderr
    assert "DREAMING_REDIS_URL" in cli("worker", exit=2).stderr


def compose(folder, env_text):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(env_text)
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


def test_compose_has_no_default_password(tmp_path):
    done = compose(tmp_path, (ROOT / ".env.example").read_text())
    assert done.returncode
    assert "_PASSWORD" in done.stderr


def test_the_commands_of_the_compose_file_dream_a_session(tmp_path, postgres, request):
    """No container runs. Hosts, ports and the database are swapped for throwaway ones on loopback."""
    filled = (ROOT / ".env.example").read_text().replace("_PASSWORD=", "_PASSWORD=chosen")
    text, redis_port = compose(tmp_path, filled).stdout, free_port()
    assert json.loads(text)["services"]["api"]["ports"][0]["host_ip"] == "127.0.0.1"
    database = postgres.new_database().partition("@")[2]
    text = text.replace("postgres:5432/dreaming", database).replace("redis:6379", f"127.0.0.1:{redis_port}")
    services = json.loads(text.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port := free_port())))["services"]
    assert all("healthcheck" in one for one in services.values())

    name, *options = services["redis"]["command"]
    command = [program(name), *options, "--port", str(redis_port), "--bind", "127.0.0.1"]
    broker = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    request.addfinalizer(lambda: (broker.kill(), broker.wait()))
    wait_until(lambda: listening(redis_port), what="Redis")

    environment = services["api"]["environment"] | {"DREAMING_ADMIN_TOKEN": "chosen-token"}
    running = {}
    for name in ("api", "worker", "beat"):
        own = clean_environment(**services[name]["environment"] | environment, DREAMING_HOME=tmp_path / name)
        assert services[name]["command"][0] == "dreaming"
        running[name] = Process(tmp_path, own, *services[name]["command"][1:]), own
        request.addfinalizer(running[name][0].kill)
    for name, (process, own) in running.items():
        process.wait_for(lambda name=name, own=own: is_healthy(services[name], own), f"{name} to be healthy")
    with httpx2.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": "Bearer chosen-token"},
        trust_env=False,
        timeout=90,
    ) as http:
        sent = {"project": "demo", "session_id": "s", "transcript": teaching(RULES[0], 1)}
        job_id = http.post(WEBHOOK, json=sent).json()["job_id"]
        wait_until(lambda: http.get(f"/v1/jobs/{job_id}").json()["status"] == "done", what="the dream")


def is_healthy(service, environment):
    kind, *words = service["healthcheck"]["test"]
    command = ["sh", "-c", words[0].replace("$$", "$")] if kind == "CMD-SHELL" else [sys.executable, *words[1:]]
    time.sleep(0.3)
    return subprocess.run(command, env=environment, capture_output=True).returncode == 0
