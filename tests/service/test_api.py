import json
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bench.cluster import RULES, teaching
from dreaming.client.connect import connect
from dreaming.errors import Forbidden
from dreaming.settings import Settings
from tests.support.command import Command
from tests.support.model import error, lesson, prompt_of
from tests.support.service import WEBHOOK


def fail(service, project, said="scripted failure"):
    """A failed job. Only its own request is refused, as other tests' jobs may still be running."""
    model = service.model
    model.respond = lambda request: error(400, said) if project in prompt_of(request) else model.by_script(request)
    job = service.wait(service.send("broken", teaching(RULES[0], project), project))
    model.respond = model.by_script
    assert job["status"] == "failed"
    return job["id"]


def test_scope_leak_a_token_learns_nothing_of_another_project(service, project):
    theirs = f"theirs-{project}"
    job_id = fail(service, theirs)
    service.dream("s", teaching(RULES[1], 1), project)
    ours = service.client(service.issue("admin", project))
    refused = [
        ours.get(f"/v1/jobs/{job_id}"),
        ours.post(f"/v1/jobs/{job_id}/replay"),
        ours.post("/v1/jobs/replay", json={"project": theirs}),
        ours.post(WEBHOOK, json={"project": theirs, "session_id": "s", "transcript": teaching(RULES[0], 1)}),
        *(ours.get(path, params={"project": theirs}) for path in ("/v1/jobs/failed", "/v1/status")),
        *(ours.get(path, params={"project": theirs}) for path in ("/v1/sessions/broken", "/v1/memories")),
    ]
    allowed = [ours.get(path) for path in ("/v1/jobs/failed", "/v1/status", "/metrics", "/readyz")]
    assert [answer.status_code for answer in refused + allowed] == [403] * 8 + [200] * 4
    assert not [answer.url for answer in refused + allowed if theirs in answer.text]
    assert "dreaming_request_seconds" not in ours.get("/metrics").text
    assert ours.post("/v1/jobs/replay").json() == {"replayed": 0}
    assert service.job(job_id)["status"] == "failed"


def test_scope_leak_an_agent_reads_a_users_session_only_as_that_user(service, project):
    taste = "I always want your answers without emoji."
    service.model.lessons.append(lesson(taste, taste, 2, "preference", whom="person"))
    service.dream("s", teaching(taste, 1), project, user="ana")
    agent = service.client(service.issue("agent", project))
    answers = [agent.get("/v1/sessions/s", params={"project": project, "user": name}) for name in ("ana", "bo")]
    assert [(answer.status_code, taste in answer.text) for answer in answers] == [(200, True), (404, False)]


def test_only_health_and_the_manual_need_no_token(service):
    stranger = service.client()
    paths = ["/readyz", "/metrics", "/v1/status", "/v1/jobs/failed", "/v1/jobs/j1", "/v1/sessions/s?project=p"]
    assert [stranger.get(path).status_code for path in ["/healthz", "/docs", *paths]] == [200, 200] + [401] * 6
    assert service.http.get("/v1/jobs/j1").status_code == 404
    assert service.http.get("/v1/jobs/%00").status_code == 422


def test_a_reviewer_replays_a_failed_job_and_an_agent_cannot(service, project):
    job_id = fail(service, project)
    agent, reviewer = (service.client(service.issue(role, project)) for role in ("agent", "reviewer"))
    assert [job["id"] for job in reviewer.get("/v1/jobs/failed").json()["items"]] == [job_id]
    assert [agent.post(path).status_code for path in (f"/v1/jobs/{job_id}/replay", "/v1/jobs/replay")] == [403] * 2
    assert reviewer.post(f"/v1/jobs/{job_id}/replay").json()["status"] == "queued"
    assert service.wait(job_id)["status"] == "done"
    assert reviewer.post(f"/v1/jobs/{job_id}/replay").status_code == 409


def test_commands_show_and_replay_failures_on_the_store_and_through_a_server(service, project, tmp_path):
    local, remote = Command(service.folder), Command(tmp_path)
    remote.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
    for cli in (local, remote):
        name = f"{project}-{cli is remote}"
        job_id = fail(service, name)
        assert "Warning: Failed jobs: 1" in cli("status", "--project", name).stdout
        assert [job["id"] for job in cli.json("jobs", "failed", "--project", name)] == [job_id]
        assert cli.json("jobs", "replay", job_id) == {"replayed": 1}
        assert service.wait(job_id)["status"] == "done"
    assert "on the server" in remote("token", "create", "me", exit=2).stderr


def test_metrics_count_jobs_and_spend(service, project):
    service.dream("s", teaching(RULES[0], 1), project)
    fail(service, project)
    families = list(text_string_to_metric_families(service.http.get("/metrics").text))
    ours = {
        (sample.name, sample.labels.get("status")): sample.value
        for family in families
        for sample in family.samples
        if sample.labels.get("project") == project
    }
    assert (ours["dreaming_jobs", "failed"], ours["dreaming_jobs", "queued"]) == (1, 0)
    assert (ours["dreaming_model_calls_total", None], ours["dreaming_completion_tokens_total", None]) == (1, 50)
    assert "dreaming_request_seconds" in [family.name for family in families]


def test_logs_are_json_and_hold_no_text_even_when_a_server_echoes_it(service, project):
    words = "the quokka ledger"
    service.model.queue = [error(500, f"Cannot handle: {words}", retry_after="0.01")]
    service.dream("s", teaching(f"Always reconcile {words}.", 1), project)
    job_id = fail(service, project, f"Bad prompt: {words}")
    service.http.get(f"/v1/sessions/{words}", params={"project": words})
    service.api.wait_for(lambda: job_id in service.api.log, "the job's line")
    lines = [json.loads(line) for line in service.api.log.splitlines()]
    assert [line["outcome"] for line in lines if line.get("job") == job_id] == ["failed"]
    assert WEBHOOK in [line.get("route") for line in lines]
    assert "quokka" not in service.api.log


def test_the_openapi_page_loads_only_from_the_server(service):
    page = service.http.get("/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert links
    assert not re.search("https?://", page)
    assert all(link.startswith("/") and service.http.get(link).is_success for link in links)
    operation = service.http.get("/openapi.json").json()["paths"][WEBHOOK]["post"]
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    assert schema["required"] == ["project", "session_id", "transcript"]


def test_only_an_admin_erases_a_memory_and_is_told_what_remains(service, project):
    service.dream("s", teaching(RULES[0], 1), project)
    admin, reviewer = (
        connect(project, settings=Settings(url=service.url, token=service.issue(role, project)))
        for role in ("admin", "reviewer")
    )
    [memory] = admin.memories().items
    with pytest.raises(Forbidden):
        reviewer.purge(memory_id=memory.id)
    both = {"project": project, "memory_id": memory.id, "all": True}
    assert service.http.post("/v1/purge", json=both).status_code == 422
    assert admin.purge(memory_id=memory.id).remains[0].endswith("erases one: s")
    assert (admin.memories(everything=True).items, admin.history().items) == ([], [])
