import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from dreaming import Dreaming, Worklog
from dreaming.cli.app import app
from dreaming.client.connect import connect
from dreaming.client.local import Local
from dreaming.errors import BadInput, Conflict, Forbidden, ModelError, NotFound, Unauthorized, Unavailable
from dreaming.settings import Settings
from tests.support.model import Raw
from tests.support.servers import free_port
from tests.support.service import Service

SESSIONS = Path(__file__).parents[2] / "examples" / "sessions"


def remote(service, project, token=None, **who):
    return connect(project, settings=Settings(url=service.url, token=token or service.token), **who)


def test_dream_sends_the_sessions_and_shows_what_came_of_them(remote_cli, project):
    result = remote_cli.json("dream", SESSIONS, "--project", project)
    assert [one["status"] for one in result["sessions"]] == ["dreamed"] * 4
    assert result["changes"] and all(one["worklog"]["goal"] for one in result["sessions"])
    assert "4 skipped" in remote_cli("dream", SESSIONS, "--project", project).stdout


def test_the_commands_work_against_a_server(remote_cli, service, project):
    def command(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments), "--json"], env=remote_cli.environment)
        assert done.exit_code == 0, done.exception
        return json.loads(done.stdout)

    def run(*arguments):
        return command(*arguments, "--project", project)

    entry = run("remember", "Use pnpm, not npm.")["memory_id"]
    proposal = remote(service, project, is_agent=True).remember("Tag each release.").id
    assert [one["id"] for one in run("review", "list")] == [proposal]
    assert command("review", "approve", proposal, "--text", "Sign each tag.")["state"] == "applied"
    edit = command("edit", entry, "Use bun, not npm.")
    command("undo", edit["id"])
    command("pin", entry)
    assert command("show", entry)["pinned"]
    assert len(command("history", entry)) == 4
    assert [one["text"] for one in run("recall", "pnpm")["memories"]] == ["Use pnpm, not npm."]
    assert run("nightly", "--repo", remote_cli.cwd, "--as-of", "2030-01-01")["run_id"]
    assert run("project", "--policy", "review")["policy"] == "review"
    assert len(run("list")) == run("purge", "--all", "--yes")["entries"] == 2


@pytest.mark.parametrize("flag", ["--offline", "--dry-run"])
def test_a_flag_that_needs_a_local_store_says_so(remote_cli, flag):
    assert f"{flag} needs a local store" in remote_cli("dream", SESSIONS, flag, exit=2).stderr


def test_preferences_follow_only_from_projects_that_the_token_may_see(service, project):
    remote(service, f"{project} secret", user=project).remember("I prefer tabs.", personal=True)
    for projects, expected in (([project], 0), ([project, f"{project} secret"], 1), ([], 1)):
        memory = remote(service, project, service.issue("agent", *projects), user=project)
        assert len(memory.recall().memories) == len(memory.recall("tabs").memories) == expected


def test_refusals_become_the_errors_of_a_local_store(service, project):
    admin = remote(service, project)
    entry = admin.remember("Use pnpm, not npm.").memory_id
    for error, call in [
        (Unauthorized, remote(service, project, "wrong").recall),
        (Forbidden, remote(service, project, service.issue("agent", "other")).recall),
        (Forbidden, remote(service, project, service.issue("agent")).proposals),
        (NotFound, lambda: admin.memory("m0")),
        (NotFound, lambda: admin.memory("../status?x")),
        (NotFound, lambda: admin.mark("a/b", "pin")),
        (Conflict, lambda: admin.edit(entry, "Use bun.", version=99)),
    ]:
        with pytest.raises(error):
            call()


def test_a_server_that_is_down_is_unavailable():
    with pytest.raises(Unavailable, match="cannot be reached"):
        Dreaming("demo", url=f"http://127.0.0.1:{free_port()}", token="t").recall()


@pytest.mark.parametrize(
    "reply", [Raw(body={"hello": 1}), Raw(502, body="Bad gateway"), Raw(302, headers={"Location": "/elsewhere"})]
)
def test_something_else_at_the_address_is_unavailable(model, reply):
    model.respond = lambda _: replace(reply, prompt_tokens=1)
    with pytest.raises(Unavailable, match="answered"):
        Dreaming("demo", url=model.url, token="t").recall()


@pytest.mark.parametrize(("url", "token"), [("memory.test", "t"), ("http://[", "t"), ("http://127.0.0.1", "")])
def test_a_bad_setting_is_named(url, token):
    with pytest.raises(BadInput, match=r"DREAMING_(URL|TOKEN)"):
        Dreaming("demo", url=url, token=token)


def test_no_secret_leaves_the_machine(model):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    model.respond = lambda _: Raw(422, body={"detail": "Seen."}, prompt_tokens=1)
    memory = Dreaming("demo", url=model.url, token="t")
    for call in (
        lambda: memory.recall(f"why does {secret} fail?"),
        lambda: memory.remember(f"Log in with {secret}."),
        lambda: memory.checkpoint(Worklog(goal=f"Rotate {secret}")),
        lambda: memory.feedback("m0", "wrong", note=secret),
    ):
        with pytest.raises(BadInput):
            call()
    assert json.dumps(model.requests).count("REDACTED") == 4
    assert secret not in json.dumps(model.requests)


def test_a_dream_that_fails_on_the_server_is_not_taken_for_an_empty_one(model, tmp_path):
    model.respond = lambda _: Raw(401, body={"error": {"message": "bad key"}})
    with Service(tmp_path, **model.environment) as service, pytest.raises(ModelError, match=r"(?i)server"):
        Dreaming("demo", url=service.url, token=service.token).dream([{"role": "user", "content": "Always use uv."}])


def test_a_server_does_everything_that_a_store_does(service, project):
    only_in_a_store = {"read", "shown", "dream_idle", "undreamed"}
    admin = remote(service, project)
    assert {name for name in vars(Local) if name[0] != "_" and not hasattr(admin, name)} == only_in_a_store
    memory_id = admin.remember("Use pnpm, not npm.").memory_id
    admin.rescope(memory_id, "ana", None)
    assert admin.memory(memory_id).user == "ana"
    proposal = remote(service, project, is_agent=True).remember("Tag each release.").id
    assert [one.note for one in admin.decide_many([proposal], "reject", note="We do not.").changes] == ["We do not."]


def test_a_client_of_a_server_does_not_load_the_store():
    code = "import sys, dreaming; dreaming.Dreaming('a', url='http://a.test', token='t'); print(*sys.modules)"
    assert "sqlalchemy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("known", "new", "waiting"),
    [
        ("Deploy from main, never from a branch.", "Deploys go through the pipeline.", 0),
        ("The staging server listens on port 8080.", "The staging server does not listen on port 8080 any more.", 1),
    ],
)
def test_remember_says_that_a_question_waits_only_if_one_does(remote_cli, project, known, new, waiting):
    remote_cli("remember", known, "--project", project)
    said = remote_cli("remember", new, "--project", project)
    assert "learned" in said.stdout and "may bear on" in said.stdout
    assert len(remote_cli.json("review", "list", "--project", project)) == waiting
    assert said.stderr.count("A question waits") == waiting
