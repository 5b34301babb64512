"""One saved server, token and model, and one name for the person."""

import stat

import pytest

from dreaming.cli.app import SECTIONS
from dreaming.cli.show import worklog
from dreaming.errors import BadInput
from dreaming.settings import Settings
from dreaming.worklog import Worklog
from tests.hooks.conftest import claude_session, write
from tests.project.surface import commands
from tests.support.checkout import Checkout

RULE = "Always keep weights in grams."


def test_after_login_commands_use_the_server_and_after_logout_the_local_store(run, service, project):
    assert "as ana" in run("login", service.url, input=service.issue("reviewer", user="ana") + "\r\n").stdout
    assert stat.S_IMODE((run.home / "settings.json").stat().st_mode) == 0o600
    assert f"the server {service.url}" in run("remember", RULE, "--personal", "--project", project).stderr
    assert [one["user"] for one in run.json("list", "--project", project)] == ["ana"]
    assert "cannot name" in run("recall", "--user", "bo", "--project", project, exit=2).stderr
    assert not (run.home / "dreaming.db").exists()
    run("logout")
    assert "drm_" not in (run.home / "settings.json").read_text()
    assert f"the local store {run.home}" in run("remember", RULE).stderr


@pytest.mark.parametrize("token", ["", "wrong\n"])
def test_a_login_that_fails_saves_nothing(run, service, token):
    assert "token" in run("login", service.url, input=token, exit=2).stderr
    assert not run.home.exists()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("https://a.test", "t", "http://llm.test", "k", "m")),
        ({"DREAMING_TOKEN": "u", "DREAMING_MODEL": "n"}, ("https://a.test", "u", "http://llm.test", "k", "n")),
        ({"DREAMING_URL": "https://a.test/"}, ("https://a.test/", "t", "http://llm.test", "k", "m")),
        ({"DREAMING_URL": "https://b.test"}, ("https://b.test", "", "http://llm.test", "k", "m")),
        ({"DREAMING_DATABASE_URL": "sqlite:///x"}, ("", "t", "http://llm.test", "k", "m")),
        ({"OPENAI_BASE_URL": "http://b.test"}, ("https://a.test", "t", "http://b.test", "", Settings.model)),
        ({"OPENAI_API_KEY": "for OpenAI"}, ("https://a.test", "t", "http://llm.test", "k", "m")),
    ],
)
def test_the_environment_wins_and_no_secret_goes_to_another_address(tmp_path, given, expected):
    model = {"OPENAI_BASE_URL": "http://llm.test", "OPENAI_API_KEY": "k", "DREAMING_MODEL": "m"}
    Settings(home=tmp_path).save({"DREAMING_URL": "https://a.test", "DREAMING_TOKEN": "t", **model})
    found = Settings.load({"DREAMING_HOME": str(tmp_path), **given})
    assert (found.url, found.token, found.base_url, found.api_key, found.model) == expected


@pytest.mark.parametrize("content", ["{", "[]", '{"DREAMING_URL": 1}'])
def test_a_damaged_file_is_named_and_not_taken_for_no_login(tmp_path, content):
    (tmp_path / "settings.json").write_text(content)
    with pytest.raises(BadInput, match=r"settings\.json"):
        Settings.load({"DREAMING_HOME": str(tmp_path)})


def test_with_a_shared_token_and_no_setting_a_preference_stays_with_its_person(run, service, project, tmp_path):
    run.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
    for name in ("ana", "bo"):
        Checkout(tmp_path / name).git("config", "user.email", f"{name}@example.test")
    run("remember", "Answer me in German.", "--personal", "--project", project, cwd=tmp_path / "ana")
    told = [run("recall", "--project", project, cwd=tmp_path / name).stdout for name in ("ana", "bo")]
    assert ["German" in brief for brief in told] == [True, False]


@pytest.mark.parametrize("store", ["local", "server"])
def test_show_takes_any_id_that_is_printed_or_its_start(run, request, project, store):
    if store == "server":
        service = request.getfixturevalue("service")
        run.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
    file = write(run.cwd / "s.jsonl", claude_session("7f3e9a10-session", run.cwd, RULE))
    [change] = run.json("dream", file, "--project", project)["changes"]
    saved = run.json("checkpoint", RULE, "--project", project)["session_id"]
    for one in (change["id"], change["memory_id"], change["run_id"], "7f3e9a10-session", saved):
        assert RULE in run("show", one[:-2]).stdout
    assert run.json("pin", change["memory_id"][:-2])["memory_id"] == change["memory_id"]
    assert "fits several" in run("undo", change["id"][:4], exit=2).stderr
    assert "There is no" in run("show", "m0000", exit=2).stderr


def test_every_command_has_its_section_in_the_help(run):
    named = {name.split()[1] for name, _ in list(commands())[1:]}
    assert named <= set(" ".join(SECTIONS.values()).split())
    assert "Run a team server:" in run("--help").stdout


def test_a_command_is_printed_as_it_was_typed(capsys):
    worklog(Worklog(verify=["go test ./...", "ruff check ."]))
    assert "go test ./... | ruff check ." in capsys.readouterr().out
