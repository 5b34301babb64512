"""`init`, the line at a session's start, and `doctor`. The hooks are run as an agent runs them."""

import asyncio
import json
import shutil
import subprocess
import tomllib

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from dreaming.hooks.agents import AGENTS
from dreaming.hooks.mcp import McpServers
from dreaming.hooks.repositories import key_of
from tests.hooks.conftest import CORRECTION, claude_session, write
from tests.support.checkout import Checkout
from tests.support.command import COMMAND, agent_folders
from tests.support.model import Raw, error, lesson
from tests.support.servers import wait_until

RULE = "Always keep weights in grams."
THEIRS = {
    ".claude/settings.json": '{\n    "hooks": {\n        "Stop": []\n    }\n}\n',
    ".claude/.claude.json": '{\n  "history": "%s"\n}\n' % ("long " * 300_000),
    ".codex/config.toml": '# Mine.\r\nmodel = "x"\r\n\r\n[mcp_servers.docs]\r\ncommand = "docs"\r\n',
    ".gemini/settings.json": '\ufeff{\n\t"theme": "café"\n}\n',
}


@pytest.fixture
def user(tmp_path):
    (tmp_path / "user/.claude").mkdir(parents=True)
    return tmp_path / "user"


@pytest.fixture
def run(run, user, tmp_path):
    """With no agent program on the PATH."""
    (tools := tmp_path / "bin").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    run.environment |= agent_folders(user) | {"HOME": str(user), "PATH": str(tools)}
    run.environment.pop("CLAUDE_PROJECT_DIR", None)
    Checkout(run.cwd)
    return run


@pytest.fixture
def start(run, user):
    """What a session that starts with no variables is told, and what its person is."""

    def start_(cwd=run.cwd, file=user / ".claude/settings.json"):
        command = json.loads(file.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        payload = json.dumps({"session_id": "s", "cwd": str(cwd), "hook_event_name": "SessionStart"})
        bare = {name: text for name, text in run.environment.items() if not name.startswith(("DREAMING", "OPENAI"))}
        done = subprocess.run(command, shell=True, input=payload, env=bare, cwd=cwd, capture_output=True, text=True)
        assert done.stderr == ""
        said = json.loads(done.stdout or "{}")
        return said.get("hookSpecificOutput", {}).get("additionalContext", ""), said.get("systemMessage", "")

    yield start_
    for home in run.home.glob("hooks/*"):
        wait_until(lambda home=home: not any(home.glob("spool/*.json")), what="an empty spool")
        with FileLock(home / "waiting.lock"), FileLock(home / "working.lock"):
            pass


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes().decode() for file in folder.rglob("*") if file.is_file()}


def past(run, user, session_id, *said):
    write(user / f".claude/projects/p/{session_id}.jsonl", claude_session(session_id, run.cwd, *said))


def test_it_connects_what_is_installed_learns_from_the_past_and_ends_with_the_brief(run, user):
    past(run, user, "s1", CORRECTION)
    told = run("init").stdout
    assert told.count("Connected") == 1 and CORRECTION in told.partition("The next session starts with")[2]
    assert not (user / ".codex").exists()


def test_it_can_be_run_again_and_the_last_undo_restores_every_byte(run, user, tmp_path):
    for name, text in THEIRS.items():
        write(user / name, "").write_bytes(text.encode())
    other = Checkout(tmp_path / "other").folder
    assert run.json("init", *AGENTS)["agents"] == list(AGENTS)
    assert run.json("init")["written"] == []
    run("init", "codex", cwd=other)
    run("init", "--undo")
    assert set(tomllib.loads((user / ".codex/config.toml").read_text())["mcp_servers"]) == {"docs", "dreaming"}
    run("init", "--undo", cwd=other)
    assert files_in(user) == THEIRS and not any(run.home.glob("hooks/*/settings.json"))
    assert [file.name for file in run.cwd.iterdir()] == [".git"]


def test_damaged_settings_keep_only_their_own_agent_out(run, user):
    write(user / ".codex/config.toml", "model = ")
    done = run.json("init", exit=1)
    assert done["agents"] == ["claude-code"] and "config.toml is not TOML" in done["failed"]["codex"]
    assert files_in(user / ".codex") == {"config.toml": "model = "}


TABLES = ['[a]\nb = "c"\n', "# A note.\n", "\n", '[mcp_servers.x]\nargs = [\n  "y",\n]\n', "[mcp_servers.dreaming2]\n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(TABLES), unique=True), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_codex_settings_come_back_as_they_were(tmp_path, parts, end, is_ended):
    text = "".join(parts).replace("\n", end)
    text = text if is_ended else text.rstrip()
    (file := tmp_path / "config.toml").write_bytes(text.encode())
    assert McpServers(file, "codex").add(tmp_path / 'a "b" \\ é')
    assert not McpServers(file, "codex").add(tmp_path / 'a "b" \\ é')
    assert McpServers(file, "codex").remove()
    after = file.read_bytes().decode() if file.exists() else ""
    assert after == text if is_ended else after.rstrip() == text


def test_hooks_never_run_twice(run):
    run("hooks", "install", "claude-code", "--project", "named")
    assert run.json("init")["project"] == "named"
    run("hooks", "install", "claude-code")
    assert not (run.cwd / ".claude").exists()


def test_the_hooks_follow_a_move_and_stay_out_of_a_copy(run, start, tmp_path):
    run("remember", RULE)
    run("init")
    assert start(shutil.copytree(run.cwd, tmp_path / "copy")) == ("", "")
    (moved := run.cwd.rename(tmp_path / "moved")).joinpath("src").mkdir()
    assert RULE in start(moved / "src")[0]
    assert key_of(str(moved / "src")) == str(moved / ".git")


def test_a_model_is_tried_and_saved_and_offered_for_what_rules_dreamed(run, user, model):
    said = "Weights in grams is how we do it here."
    past(run, user, "s1", said)
    run("init")
    model.queue = [error(401)]
    choice = ("init", "--model", "small", "--base-url", model.url)
    assert "was not saved" in run(*choice, exit=1).stderr and not (run.home / "settings.json").exists()
    model.queue, model.requests, model.lessons = [Raw(content='{"ok": true}')], [], [lesson(RULE, said)]
    offer = run(*choice).stderr
    assert "Estimated cost of 1 session:" in offer and "dreaming dream --again" in offer and len(model.requests) == 1
    assert "grams" in run.json("init", "--yes")["brief"]
    assert "Estimated" not in run("init").stderr


def test_claude_code_is_never_chosen_for_you_and_offline_outranks_a_key(run, user, model):
    past(run, user, "s1", CORRECTION)
    run.environment |= model.environment
    assert run.json("init", "--model", "offline", "--yes")["model"] is None
    assert model.requests == [] and json.loads((run.home / "settings.json").read_text()) == {
        "DREAMING_MODEL": "offline"
    }
    assert "draws on your plan" in run("init", "--model", "claude-code", exit=1).stderr


def test_a_session_starts_with_the_news_or_with_why_dreams_fail(run, user, start, model, open_memory):
    run("init")
    assert start() == ("", "Dreaming: nothing learned since yesterday.")
    run("remember", RULE)
    memory, theirs = open_memory(), open_memory(user="lee")
    theirs.remember("Answer me in Welsh.", personal=True)
    memory.is_agent = True
    memory.remember("The mill wheel is oak.")
    assert start()[1] == "Dreaming: 1 learned since yesterday, 1 waiting (`dreaming review`)."
    model.respond = lambda _: error(401, "That key is revoked.")
    run.environment |= model.environment
    run("dream", write(run.cwd / "s.json", json.dumps([{"role": "user", "content": CORRECTION}])), exit=1)
    assert "1 session was not dreamed" in (told := start()[1]) and "revoked" in told and "\n" not in told


def test_a_revoked_token_shows_at_the_start_and_in_doctor_and_login_mends_it(run, start, service, project):
    """The hooks are from `hooks install`, so only they know the server."""
    shell = dict(run.environment)
    run.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
    run("remember", RULE, "--project", project)
    run.environment["DREAMING_TOKEN"] = "revoked-long-ago"
    run("hooks", "install", "claude-code", "--project", project)
    run.environment, file = shell, run.cwd / AGENTS["claude-code"].settings

    brief, told = start(file=file)
    assert not brief and "no memory" in told and f"dreaming login {service.url}" in told
    failed = {one["name"]: one["detail"] for one in run.json("doctor", exit=1) if not one["ok"]}
    assert "revoked" in failed["hooks' server"] and "this shell uses the local store" in failed["hooks"]
    assert "your agents will not see this" in run("remember", "Flour is sifted.").stderr

    run("login", service.url, input=service.issue("agent", project, user="kim"))
    brief, told = start(file=file)
    assert RULE in brief and told == "Dreaming: 1 learned since yesterday."
    assert f"{service.url}, as kim." in run("doctor").stdout


def test_a_server_that_only_variables_name_stays_with_its_repository(run, user, service, project, tmp_path):
    past(run, user, "s1", CORRECTION)
    shell = dict(run.environment)
    run.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.issue("agent", project)}
    assert run.json("init", "--project", project)["brief"] == ""  # Nothing is sent without a yes.
    run.environment = shell
    assert "local store" in run.json("init", cwd=Checkout(tmp_path / "private").folder)["store"]
    again = json.loads(subprocess.check_output([*COMMAND, "init", "--yes", "--json"], env=shell, cwd=run.cwd))
    assert service.url in again["store"] and CORRECTION in again["brief"]


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("settings.json", "/bin/python", "/gone/python", "which is gone"),
        ("settings.json", "-m dreaming", "-m other", "hooks are gone"),
        (".claude.json", '"dreaming":', '"other":', "MCP server is gone"),
    ],
)
def test_doctor_finds_hooks_that_cannot_run_and_init_mends_them(run, user, name, old, new, words):
    run("init")
    file = user / ".claude" / name
    file.write_text(file.read_text().replace(old, new))
    assert words in run("doctor", exit=1).stdout
    run("init")
    run("doctor")


def test_the_mcp_server_has_the_hooks_store_repeats_no_brief_and_has_elsewhere_no_tools(run, user, tmp_path):
    run("remember", RULE)
    run("init")
    entry = json.loads((user / ".claude/.claude.json").read_text())["mcpServers"]["dreaming"]

    async def recall_in(folder):
        async with Client(StdioServerParameters(**entry, env={"HOME": str(user)}, cwd=folder)) as client:
            if not (tools := {tool.name for tool in (await client.list_tools()).tools}):
                return None
            # The hooks have given the brief, and give the reminders.
            assert tools == {"recall", "remember", "checkpoint", "resume", "feedback"}
            assert all([(await client.call_tool("recall", asked)).is_error for asked in ({}, {"query": " "})])
            return (await client.call_tool("recall", {"query": "Which unit do weights have?"})).content[0].text

    assert RULE in asyncio.run(recall_in(run.cwd))
    assert asyncio.run(recall_in(tmp_path)) is None
