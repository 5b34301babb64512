"""The hooks during a session, run as an agent runs them. tests/agents has the real programs."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from dreaming.hooks.copy import KINDS, Copy
from dreaming.hooks.refresh import refresh
from dreaming.reminders.armed import armed_for
from tests.hooks.conftest import claude_session, write
from tests.reminders.conftest import cue
from tests.support.memories import plant, seen_by
from tests.support.servers import wait_until
from tests.support.service import Service

FIX, BAN = "Run ./configure before make.", "Never force-push."


def fire(agents, event, agent="claude-code", **fields):
    payload = {"session_id": "s1", "cwd": str(agents.cli.cwd), "hook_event_name": event} | fields
    return json.loads(agents.run(agent, event, json.dumps(payload)) or "{}")


def told(agents, event, **fields):
    said = fire(agents, event, **fields).get("hookSpecificOutput", {})
    return said.get("additionalContext") or said.get("permissionDecisionReason") or ""


def before(agents, line, **fields):
    return told(agents, "PreToolUse", tool_name="Bash", tool_input={"command": line}, **fields)


def test_each_context_is_told_once_and_again_after_a_compaction(cli, agents, memory):
    entry = cue(memory, FIX, "command", "make")
    cue(memory, BAN, "command", "git push", pinned=True, tier="hot")
    cli("hooks", "install", "claude")

    assert BAN in told(agents, "SessionStart", source="startup")
    assert before(agents, "git push") == ""
    assert [FIX in before(agents, "make") for _ in range(2)] == [True, False]
    assert told(agents, "SessionStart", source="resume") == before(agents, "make") == ""
    assert BAN in told(agents, "SubagentStart", agent_id="a1")
    assert FIX in before(agents, "make", agent_id="a1")
    assert BAN in told(agents, "SessionStart", source="compact")
    assert FIX in before(agents, "make")

    fire(agents, "SessionEnd")
    wait_until(lambda: memory.memory(entry).reminded == 1)


def test_a_change_to_a_local_store_counts_at_the_next_call(cli, agents, memory):
    cli("hooks", "install", "claude")
    assert before(agents, "make") == ""
    entry = cue(memory, FIX, "command", "make")
    assert FIX in before(agents, "make")
    memory.mark(entry, "forget")
    assert before(agents, "make", session_id="s2") == ""


@pytest.mark.parametrize(
    ("agent", "event", "tool", "given"),
    [
        ("claude-code", "PreToolUse", "Write", {"file_path": "/srv/app/db/2.sql"}),
        ("codex", "PreToolUse", "apply_patch", {"command": "*** Add File: a.py\n+x\n*** Update File: db/2.sql\n"}),
        ("gemini-cli", "AfterTool", "replace", {"file_path": "db/2.sql"}),
    ],
)
def test_an_edit_is_seen_in_each_agents_form(cli, agents, memory, agent, event, tool, given):
    cue(memory, "A released migration is never edited.", "path", "db/*.sql")
    cli("hooks", "install", agent)
    assert "released migration" in told(agents, event, agent=agent, tool_name=tool, tool_input=given)


def test_the_hook_knows_the_branch_and_the_folder_also_in_a_worktree(cli, agents, memory, tmp_path):
    cue(memory, FIX, "command", "make", branch="next", folder="web")
    cli("hooks", "install", "claude")
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in ("init -q -b main", "commit -q --allow-empty -m one", f"worktree add -q -b next {tmp_path}/next"):
        subprocess.run([*git, *words.split()], cwd=cli.cwd, check=True)
    assert before(agents, "make", cwd=f"{cli.cwd}/web") == before(agents, "make", cwd=f"{tmp_path}/next") == ""
    assert FIX in before(agents, "make", cwd=f"{tmp_path}/next/web")


def test_a_server_is_never_in_a_commands_way_and_hears_only_of_triggers(cli, agents, memory, tmp_path):
    entry = cue(memory, BAN, "command", "git push --force", stop=True)
    with Service(tmp_path) as service:
        cli.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.issue("agent")}
        cli("hooks", "install", "claude")
        fire(agents, "SessionStart")
        agents.settle()
        service.api.kill()

        assert BAN in before(agents, "git push --force origin hidden-branch")
        assert not any("hidden-branch" in file.read_text() for file in agents.post.folder.rglob("*.json*"))
        fire(agents, "SessionEnd")
        agents.wait_for("not counted yet")

        cue(memory, FIX, "command", "make")
        service.api.start()
        service.wait_until_up()
        os.utime(Copy(str(agents.post.folder), "claude-code").file, (0, 0))
        assert before(agents, "make") == ""  # It answered from the old copy.
        wait_until(lambda: FIX in before(agents, "make"))

        fire(agents, "SessionEnd", transcript_path=str(write(tmp_path / "t", claude_session("s1", cli.cwd, "Hi."))))
        agents.wait_for("went to")
        assert memory.memory(entry).stopped == 1


def test_the_copy_holds_what_the_route_would_use(database_url, cli, agents, memory, monkeypatch):
    cue(memory, "Pinned.", "command", "make", pinned=True, until=datetime.now(UTC) + timedelta(days=1))
    cue(memory, "On trial.", "command", "make", trial=True, branch="main")
    cue(memory, "Hers.", "error", "boom", user="ana", agent="codex")
    cue(seen_by(memory, project="other"), "Follows her.", "command", "ls", user="ana", kind="preference")
    for columns in ({"user": "ben"}, {"agent": "pi"}, {"status": "proposed"}):
        cue(memory, "Not for her.", "command", "make", **columns)
    cue(seen_by(memory, project="other"), "Stays there.", "command", "ls", user="ana")
    plant(memory, "No trigger.")
    monkeypatch.setenv("DREAMING_USER", "ana")
    monkeypatch.setenv("DREAMING_DATABASE_URL", database_url)
    cli("hooks", "install", "codex")

    refresh(agents.post, "codex")
    with memory.runtime.store.read() as db:
        expected = armed_for(db, seen_by(memory, "ana", "codex").scope)
    assert sum(map(len, expected.values())) == 4
    assert {kind: Copy(str(agents.post.folder), "codex").rows(kind) for kind in KINDS} == json.loads(
        json.dumps(expected)
    )


def test_whatever_is_broken_the_agent_carries_on(cli, agents, memory):
    cue(memory, FIX, "command", "make")
    cli("hooks", "install", "claude")
    for stdin in ("", "[]", '{"hook_event_name": "PreToolUse", "tool_name": 5, "tool_input": []}'):
        assert agents.run("claude-code", "PreToolUse", stdin) == ""
    assert "remind claude-code" in agents.log

    copy = agents.post.folder / "triggers/claude-code.jsonl"
    copy.write_bytes(copy.read_bytes()[:-20])
    assert FIX in before(agents, "make")


def test_a_hook_with_nothing_to_say_loads_little(cli, agents, memory):
    cue(memory, FIX, "command", "make")
    cli("hooks", "install", "claude")
    before(agents, "ls")
    agents.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "echo make"}}
    loaded = agents.imports("claude-code", "PreToolUse", **payload)
    assert "json" in loaded and not loaded & {"typing", "dataclasses", "subprocess", "sqlite3", "platformdirs"}


def test_hooks_from_before_reminders_keep_working_and_say_once_how_to_get_them(cli, agents, memory):
    plant(memory, BAN, pinned=True)
    cli("hooks", "install", "claude")
    profile = json.loads(agents.post.profile.read_text())
    write(agents.post.profile, json.dumps({name: profile[name] for name in ("folder", "project", "variables")}))

    first, second = (fire(agents, "SessionStart", session_id=name) for name in ("s1", "s2"))
    assert "dreaming hooks install" in first["systemMessage"] and "install" not in second["systemMessage"]
    assert BAN in first["hookSpecificOutput"]["additionalContext"]
