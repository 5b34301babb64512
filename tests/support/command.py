"""The `dreaming` command as a real process, with a data folder of its own."""

import json
import os
import subprocess
import sys
from contextlib import chdir

import pytest

COMMAND = [sys.executable, "-m", "dreaming"]
_NOWHERE = f"{os.devnull}/home"


def clean_environment(**variables):
    """Without the developer's own settings, so that no test can reach a real model or store."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DREAMING_", "OPENAI_"))}
    return kept | agent_folders(_NOWHERE) | {name: str(value) for name, value in variables.items()}


def agent_folders(home):
    """So that no test reads this machine's own sessions or notes."""
    names = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "PI_CODING_AGENT_DIR": ".pi/agent"}
    names["XDG_CONFIG_HOME"] = ".config"
    return {variable: f"{home}/{name}" for variable, name in names.items()} | {"GEMINI_CLI_HOME": str(home)}


class Command:
    def __init__(self, folder):
        self.home, self.cwd = folder / "home", folder / "demo"
        self.cwd.mkdir(exist_ok=True)
        self.environment = clean_environment(DREAMING_HOME=self.home)

    def __call__(self, *arguments, exit=0, input=""):
        command = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.cwd, input=input, capture_output=True, text=True)
        assert done.returncode == exit, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


class InProcess(Command):
    """The same, without the second that a new process takes."""

    def __call__(self, *arguments, exit=0, input="", cwd=None):
        from typer.testing import CliRunner

        from dreaming.cli.app import run

        unset = {name: None for name in os.environ if name not in self.environment}
        with (
            chdir(cwd or self.cwd),
            CliRunner().isolation(input, unset | self.environment) as streams,
            pytest.raises(SystemExit) as ended,
        ):
            try:
                run(list(map(str, arguments)))
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
                output, errors = (stream.getvalue().decode() for stream in streams[:2])
        assert ended.value.code == exit, output + errors
        return subprocess.CompletedProcess(arguments, exit, output, errors)
