"""Choosing Claude Code as the model. tests/agents runs the real program."""

import pytest

from dreaming.ops.doctor import check_model
from dreaming.settings import Settings


@pytest.mark.parametrize("command", [("serve", "--port", 0), ("worker",)])
def test_a_service_refuses_to_run_on_one_persons_plan(cli, tmp_path, command):
    cli.environment |= {"DREAMING_MODEL": "claude-code:haiku", "PATH": str(tmp_path)}
    assert "not for a service" in cli(*command, exit=2).stderr


def test_it_needs_no_key_and_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    check = check_model(Settings(model="claude-code"))
    assert not check.ok
    assert "`claude` is not on the PATH" in check.detail
