"""`init` in a new home folder, with the real agent programs."""

import json
import os
import re
import sys

import pytest

from dreaming.hooks.agents import AGENTS
from tests.hooks.conftest import CORRECTION
from tests.support.servers import free_port, wait_until

RULE = "Prices are kept in cents."
INSTALLED = [os.environ.get("DREAMING_TEST_PYTHON", sys.executable), "-I", "-m", "dreaming"]
"""CI names a Python that has the built wheel."""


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
def test_an_agent_has_the_brief_and_the_tools_in_a_later_worktree(box, worktree, agent):
    box.dreaming("remember", RULE)
    assert agent in json.loads(box.dreaming("init", agent, "--json"))["agents"]
    [request] = box.run(agent, "Hello.", cwd=(folder := worktree()))
    assert request.count(RULE) == 1
    assert "learned since yesterday" not in request
    if agent in ("claude-code", "codex"):  # Their first request does not wait for MCP servers.
        listed = box.call(AGENTS[agent].program, "mcp", "list", cwd=folder).stdout
        assert re.search("dreaming.*(Connected|enabled)", listed)
    else:
        assert ("hand_over" in request) == (agent != "pi")


@pytest.mark.parametrize("agent", ["claude-code", "pi"])
def test_hooks_and_plugins_do_nothing_in_another_repository(box, agent):
    box.dreaming("remember", RULE)
    box.dreaming("init", agent)
    box.call("git", "init", "-q", "../other")
    [request] = box.run(agent, "Hello.", cwd=box.folder / "other")
    assert RULE not in request and "hand_over" not in request
    assert [one["name"] for one in json.loads(box.dreaming("projects", "--json"))] == ["demo"]


def serve(box):
    """A team server inside the sandbox. Returns it, its address and a token that is bound to a user."""
    port, own = free_port(), ["env", f"DREAMING_HOME={box.folder}/server", *INSTALLED]
    token = json.loads(box.call(*own, "token", "create", "laptop", "--user", "kim", "--json").stdout)["token"]
    with (box.folder / "server.log").open("w") as log:
        server = box.spawn(*own, "serve", "--port", port, stdout=log, stderr=log)
    box.call("curl", "-s", "--retry", "120", "--retry-delay", "1", "--retry-connrefused", f"127.0.0.1:{port}/healthz")
    return server, f"http://127.0.0.1:{port}", token


@pytest.mark.parametrize("store", ["local", "server"])
def test_a_correction_to_one_agent_starts_another_in_a_worktree(box, worktree, request, store):
    if store == "server":
        server, url, token = serve(box)
        request.addfinalizer(lambda: (server.kill(), server.wait()))
        box.call("sh", "-c", 'echo "$0" | "$@"', token, *INSTALLED, "login", url)
    assert not any(name.startswith(("DREAMING_", "OPENAI_")) for name in box.environment)
    assert "The brief is empty so far" in box.call(*INSTALLED, "init").stdout

    box.run("gemini-cli", CORRECTION)
    wait_until(lambda: CORRECTION in box.call(*INSTALLED, "list").stdout, what="the correction in memory")

    [first] = box.run("codex", "Add a package.", cwd=worktree())
    assert CORRECTION in first
    assert any(box.home.rglob("dreaming.db")) == (store == "local")
