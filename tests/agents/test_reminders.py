"""What the model receives, in the real agent programs."""

import json

import pytest
from sqlalchemy import select

from dreaming.hooks.agents import AGENTS
from dreaming.store.sessions import transcript_of
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role
from tests.reminders.conftest import cue
from tests.support.memories import plant
from tests.support.servers import wait_until

RULE, FIX, BAN = "Prices are kept in cents.", "Export FLAVOUR before a build.", "Deploys go through the pipeline."
TOPIC, NOTE = "Invoices are numbered without gaps.", "The linter needs two runs."
BUILD = "echo 'flavour is not' set >&2; exit 3"


def stored_turns(memory):
    with memory.read() as db:
        return [turn for session in db.scalars(select(SessionRow)) for turn in transcript_of(session).turns]


@pytest.mark.parametrize("agent", AGENTS)
def test_the_model_gets_the_brief_the_fix_and_one_stop(box, memory, agent):
    plant(memory, RULE, pinned=True)
    fix = cue(memory, FIX, "error", "flavour is not set")
    ban = cue(memory, BAN, "command", "deploy.sh", stop=True)
    cue(memory, TOPIC, "topic", "invoice")
    cue(memory, NOTE, "command", "lint.sh")
    for name, script in {"build.sh": BUILD, "deploy.sh": "echo once >> deployed", "lint.sh": "true"}.items():
        (box.repo / name).write_text(script)
    box.environment["DREAMING_HOME"] = memory.runtime.settings.home
    box.dreaming("hooks", "install", agent)

    steps = ["sh build.sh", "cd . && sh deploy.sh", "cat deployed", "cd . && sh deploy.sh", "sh lint.sh", "sh build.sh"]
    requests = box.run(agent, "Mend the invoices.", steps)

    def counts(text):
        return [request.count(text) for request in requests]

    assert counts(RULE) == counts(TOPIC) == [1] * 7
    assert counts(FIX) == [0, 1, 1, 1, 1, 1, 1]
    assert counts(BAN) == [0, 0, 1, 1, 1, 1, 1]
    assert counts(NOTE) == [0, 0, 0, 0, 0, 1, 1]
    assert "deployed: No such file" in requests[3]
    assert (box.repo / "deployed").read_text() == "once\n"

    if agent != "opencode":  # It reports no end, so its sessions wait for `dreaming dream`.
        wait_until(lambda: memory.memory(fix).missed == 1, what="the session's dream")
        assert (memory.memory(fix).reminded, memory.memory(ban).stopped, len(memory.memories().items)) == (1, 1, 5)
        turns = stored_turns(memory)
        assert [turn.text for turn in turns if turn.role is Role.HUMAN] == ["Mend the invoices."]
        assert not any(text in turn.text for turn in turns for text in (RULE, FIX, BAN, TOPIC, NOTE))

    [resumed] = box.run(agent, "Carry on with the invoices.", resume=True)
    assert resumed.count(RULE) == resumed.count(FIX) == 1


def test_a_sub_agent_is_briefed_and_a_compacted_session_is_told_again(box, memory):
    plant(memory, RULE, pinned=True)
    cue(memory, FIX, "error", "flavour is not set")
    (box.repo / "build.sh").write_text(BUILD)
    box.environment["DREAMING_HOME"] = memory.runtime.settings.home
    box.dreaming("hooks", "install", "claude-code")

    task = {
        "description": "Look",
        "prompt": "Look around.",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    requests = box.run("claude-code", "Build it.", ["sh build.sh", ("Agent", task)])
    [sub_agent] = [request for request in requests if "Build it." not in request]
    assert (sub_agent.count(RULE), sub_agent.count(FIX)) == (1, 0)

    box.run("claude-code", "/compact", resume=True)
    requests = box.run("claude-code", "Build it again.", ["sh build.sh"], resume=True)
    assert [(request.count(RULE), request.count(FIX)) for request in requests] == [(1, 0), (1, 1)]


def test_gemini_is_told_again_after_a_compaction(box, memory):
    plant(memory, RULE, pinned=True)
    cue(memory, FIX, "error", "flavour is not set")
    (box.repo / "build.sh").write_text(BUILD)
    settings = json.loads((file := box.home / ".gemini/settings.json").read_text())
    file.write_text(json.dumps(settings | {"model": settings["model"] | {"compressionThreshold": 0.02}}))
    box.environment["DREAMING_HOME"] = memory.runtime.settings.home
    box.dreaming("hooks", "install", "gemini-cli")

    loop = ["seq 1 4000"] * 5  # Its way out of a loop starts a new turn, which is when it compacts.
    requests = box.run("gemini-cli", "Build it.", ["sh build.sh", *loop, "true", "pwd", "sh build.sh"])
    assert [(one.count(RULE), one.count(FIX)) for one in requests[-4:]] == [(1, 1), (0, 0), (1, 0), (1, 1)]
    wait_until(lambda: stored_turns(memory), what="the session")
    assert [turn.text for turn in stored_turns(memory) if turn.role is Role.HUMAN] == ["Build it."]


def test_a_sub_agent_of_codex_is_briefed(box, memory):
    plant(memory, RULE, pinned=True)
    box.environment["DREAMING_HOME"] = memory.runtime.settings.home
    box.dreaming("hooks", "install", "codex")
    task = {"task_name": "look", "message": "Look around.", "fork_turns": "none"}
    requests = box.run("codex", "Build it.", [("collaboration.spawn_agent", task), ("collaboration.wait_agent", {})])
    assert {request.count(RULE) for request in requests if "Build it." not in request} == {1}
