"""`init` in a new home folder, with the real agent programs."""

import json

import pytest

from dreaming.hooks.agents import AGENTS

RULE = "Prices are kept in cents."


@pytest.fixture
def worktree(box):
    """A subfolder of a worktree that is made only when it is asked for."""

    def make():
        box.call("git", "-c", "user.name=T", "-c", "user.email=t@example.test", "commit", "--allow-empty", "-m", "One")
        box.call("git", "worktree", "add", "-q", "../fix")
        (folder := box.folder / "fix" / "src").mkdir()
        return folder

    return make


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_has_the_brief_and_the_tools_in_a_later_worktree_and_neither_elsewhere(box, worktree, agent):
    box.dreaming("remember", RULE)
    assert agent in json.loads(box.dreaming("init", "--json"))["agents"]
    [request] = box.run(agent, "Hello.", cwd=worktree())
    assert request.count(RULE) == 1
    assert "learned since yesterday" not in request
    assert agent == "pi" or "hand_over" in request or "mcp__dreaming" in request

    box.call("git", "init", "-q", "../other")
    [request] = box.run(agent, "Hello.", cwd=box.folder / "other")
    assert RULE not in request and "hand_over" not in request
    assert [one["name"] for one in json.loads(box.dreaming("projects", "--json"))] == ["demo"]
