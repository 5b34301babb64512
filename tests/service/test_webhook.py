import gzip
import http.client
import json
import zlib
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from bench.cluster import RULES, teaching
from dreaming.transcripts.codec import to_payload
from dreaming.transcripts.read import read_payload
from dreaming.web.bodies import MB, WEBHOOK_BYTES
from tests.service.conftest import SHARED_SECRET
from tests.support.command import Command
from tests.support.model import prompt_of
from tests.support.service import WEBHOOK

JSON = {"Content-Type": "application/json"}


def body(project, **fields):
    whole = {"project": project, "session_id": "s", "transcript": teaching(RULES[0], 1)} | fields
    return json.dumps({name: value for name, value in whole.items() if value is not ...}).encode()


def signed(secret, content, age=0):
    at = datetime.now(UTC) - timedelta(seconds=age)
    signature = Webhook(secret).sign("msg_1", at, content)
    return {"webhook-id": "msg_1", "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}


def session(service, project, name="s"):
    return service.http.get(f"/v1/sessions/{name}", params={"project": project}).json()


def status_before_the_body(service, path, size, token=None):
    """Announces a body and never sends it, so only a server that does not wait for it answers."""
    connection = http.client.HTTPConnection("127.0.0.1", service.port, timeout=60)
    headers = JSON | {"Content-Length": size} | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        connection.request("POST", path, b"{", headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_a_repeat_gives_the_same_job_and_a_longer_transcript_continues_it(service, project):
    job = service.dream("a/b c", teaching(RULES[0], 1), project)
    assert service.dream("a/b c", teaching(RULES[0], 1), project) == job
    found = session(service, project, "a/b c")
    assert (found["status"], found["usage"]["calls"], found["changes"][0]["text"]) == ("dreamed", 1, RULES[0])
    assert service.dream("a/b c", teaching(RULES[0], 1) + teaching(RULES[1], 2), project)["id"] == job["id"]
    assert session(service, project, "a/b c")["run_id"] != found["run_id"]


def test_every_session_in_a_transcript_is_kept_once(service, project):
    lines = "\n".join(json.dumps(teaching(rule, number)) for number, rule in enumerate(RULES[:3]))
    first, again = (service.http.post(WEBHOOK, content=body(project, transcript=lines)).json() for _ in range(2))
    assert first == again
    assert first["sessions"][0] == {"session_id": "s", "job_id": first["job_id"]}
    assert [service.wait(one["job_id"])["status"] for one in first["sessions"]] == ["done"] * 3
    entries = service.http.get("/v1/memories", params={"project": project}).json()["items"]
    assert {entry["text"] for entry in entries} == set(RULES[:3])


def test_two_sessions_without_ids_that_open_alike_stay_apart(service, project):
    one, other = (read_payload(teaching(rule, 1))[0] for rule in RULES[:2])
    assert one.id == other.id
    assert service.send(one.id, to_payload(one), project) != service.send(other.id, to_payload(other), project)


def test_gzip_is_read(service, project):
    answer = service.http.post(WEBHOOK, content=gzip.compress(body(project)), headers={"Content-Encoding": "gzip"})
    assert service.wait(answer.json()["job_id"])["status"] == "done"


def test_bad_bytes_and_secrets_reach_neither_the_model_nor_the_store(service, project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    turns = [{"role": "user", "content": f"Half \ud83d and \0, and the key {secret}."}, *teaching(RULES[0], 1)]
    answer = service.http.post(WEBHOOK, content=b"\xef\xbb\xbf" + body(project, transcript=turns))
    assert service.wait(answer.json()["job_id"])["status"] == "done"
    (prompt,) = [text for text in map(prompt_of, service.model.requests) if "Half " in text]
    assert secret not in prompt
    assert "\0" not in prompt


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("project", ...),
        ("project", ""),
        ("project", "a\0b"),
        ("session_id", 7),
        ("session_id", "x" * 201),
        ("session_id", "\ud83d"),
        ("user", "a\nb"),
        ("ended_at", "soon"),
        ("ended_at", "0001-01-01T00:00:00+10:00"),
        ("transcript", ...),
        ("transcript", None),
        ("transcript", 3),
        ("transcript", []),
        ("transcript", ""),
        ("transcript", [{"colour": "red"}]),
    ],
    ids=ascii,
)
def test_a_bad_field_is_named(service, project, field, value):
    content = body(value) if field == "project" else body(project, **{field: value})
    answer = service.http.post(WEBHOOK, content=content)
    assert (answer.status_code, field in answer.json()["detail"]) == (422, True), answer.text
    assert service.http.get("/v1/status", params={"project": project}).json()["items"] == []


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (b"", ""),
        (b"[]", ""),
        (b'{"project": ', ""),
        (b"[" * 100_000, ""),
        (body("demo"), "gzip"),
        (gzip.compress(body("demo"))[:-9], "gzip"),
        (body("demo"), "br"),
    ],
    ids=range(7),
)
def test_a_body_that_cannot_be_read_is_refused(service, content, encoding):
    assert service.http.post(WEBHOOK, content=content, headers={"Content-Encoding": encoding}).status_code == 422


def test_a_body_past_the_limit_is_refused_however_it_arrives(service):
    assert status_before_the_body(service, WEBHOOK, WEBHOOK_BYTES + 1, service.token) == 413
    assert status_before_the_body(service, "/v1/memories", 33 * MB, service.token) == 413
    pieces, packer = [b" " * MB] * (WEBHOOK_BYTES // MB + 1), zlib.compressobj(1, wbits=31)
    assert service.http.post(WEBHOOK, content=iter(pieces)).status_code == 413
    packed = b"".join(map(packer.compress, pieces)) + packer.flush()
    assert service.http.post(WEBHOOK, content=packed, headers={"Content-Encoding": "gzip"}).status_code == 413


def test_a_body_at_the_limit_is_taken(service, project):
    content = gzip.compress(body(project).ljust(WEBHOOK_BYTES), 1)
    assert service.http.post(WEBHOOK, content=content, headers={"Content-Encoding": "gzip"}).status_code == 202


@pytest.mark.parametrize("path", [WEBHOOK, "/v1/memories"])
@pytest.mark.parametrize("token", [None, "wrong"])
def test_a_stranger_is_refused_before_a_large_body_is_read(service, path, token):
    assert status_before_the_body(service, path, 20 * MB, token) == 401


def test_a_signature_must_be_right_and_recent(service, project):
    content, stranger = body(project), service.client()
    good = signed(SHARED_SECRET, content)
    rotated = good | {"webhook-signature": f"v1,b2xk {good['webhook-signature']}"}
    refused = [
        signed(SHARED_SECRET, content + b" "),
        signed("whsec_b3RoZXI=", content),
        signed(SHARED_SECRET, content, age=600),
        signed(SHARED_SECRET, content, age=-600),
        good | {"webhook-id": "msg_2"},
        good | {"webhook-timestamp": "nan"},
        good | {"webhook-signature": ""},
        {"Authorization": f"Bearer {SHARED_SECRET}"},
    ]
    statuses = [stranger.post(WEBHOOK, content=content, headers=one).status_code for one in [*refused, good, rotated]]
    assert statuses == [401] * len(refused) + [202, 202]


def test_a_secret_can_be_bound_to_a_project_and_revoked(service, project):
    cli, stranger = Command(service.folder), service.client()
    made = cli.json("token", "create", "ci", "--webhook", "--project", project)

    def status(to):
        return stranger.post(WEBHOOK, content=body(to), headers=signed(made["token"], body(to))).status_code

    assert (status(project), status("another")) == (202, 403)
    assert service.client(made["token"]).get("/v1/status").status_code == 401
    listed = cli("token", "list").stdout
    assert made["id"] in listed
    assert made["token"] not in listed
    cli("token", "revoke", made["id"])
    assert status(project) == 401
