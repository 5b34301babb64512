import json
import subprocess

import pytest

from dreaming.errors import BadInput
from dreaming.hooks.agents import AGENTS
from dreaming.hooks.install import hook_folder_of, install, uninstall
from dreaming.settings import Settings
from tests.hooks.conftest import write
from tests.support.checkout import Checkout

THEIRS = {
    "permissions": {"allow": ["Bash(make café)"]},
    "hooks": {"SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "./hello"}]}]},
}


@pytest.fixture
def root(tmp_path):
    return Checkout(tmp_path / "a repo").folder


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "data")


def test_install_keeps_other_settings_is_idempotent_and_uninstall_restores(settings, root):
    original = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    file = write(root / ".claude/settings.local.json", original)
    assert len(install(settings, root, AGENTS, None).written) == 5
    assert json.loads(file.read_text())["hooks"]["SessionStart"][0] == THEIRS["hooks"]["SessionStart"][0]
    assert install(settings, root, AGENTS, None).written == []
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=root) == b""
    uninstall(settings, root, ["codex"])
    assert hook_folder_of(settings, root).profile.stat().st_mode & 0o777 == 0o600
    uninstall(settings, root, AGENTS)
    assert file.read_text() == original and not hook_folder_of(settings, root).profile.exists()
    assert sorted(path.name for path in root.iterdir()) == [".claude", ".git"]


def test_each_agent_gets_timeouts_in_its_own_unit(settings, root):
    install(settings, root, AGENTS, None)
    hooks = [json.loads((root / agent.settings).read_text())["hooks"] for agent in AGENTS.values() if agent.hooks]
    assert [one["SessionEnd"][0]["hooks"][0]["timeout"] for one in hooks] == [3, 3, 3000]


def test_hooks_of_an_earlier_install_are_replaced_also_in_a_shared_group(settings, root):
    theirs, old = {"command": "./bye"}, {"command": "/gone/python -P -m dreaming hook end codex /gone"}
    file = write(root / ".codex/hooks.json", json.dumps({"hooks": {"SessionEnd": [{"hooks": [old, theirs]}]}}))
    install(settings, root, ["codex"], None)
    first, second = json.loads(file.read_text())["hooks"]["SessionEnd"]
    assert first == {"hooks": [theirs]} and "/gone" not in str(second)


@pytest.mark.parametrize("text", ['{"a": 1,}', "// mine\n{}", "[]", '{"hooks": []}', '{"hooks": {"SessionEnd": {}}}'])
def test_settings_that_cannot_be_parsed_stop_the_install_unchanged(settings, root, text):
    file = write(root / ".gemini/settings.json", text)
    with pytest.raises(BadInput, match=r"settings\.json .*nothing was changed"):
        install(settings, root, AGENTS, None)
    assert file.read_text() == text and not (root / ".claude").exists()


def test_a_settings_file_in_git_gets_a_warning(settings, root):
    Checkout(root).commit({".gemini/settings.json": "{}"})
    assert "is in git" in install(settings, root, ["gemini-cli"], None).notes[0]


def test_an_unknown_agent_is_refused(cli):
    assert "Choose from claude-code" in cli("hooks", "install", "vim", exit=2).stderr
