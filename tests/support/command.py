"""The `dreaming` command as a real process, with a data folder of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "dreaming"]
_NOWHERE = f"{os.devnull}/home"


def clean_environment(**variables):
    """Without the developer's own settings, so that no test can reach a real model or store."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("DREAMING_", "OPENAI_"))}
    return kept | agent_folders(_NOWHERE) | {name: str(value) for name, value in variables.items()}


def agent_folders(home):
    """So that no test reads this machine's own sessions or notes."""
    names = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "PI_CODING_AGENT_DIR": ".pi/agent"}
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

    def json(self, *arguments, exit=0):
        return json.loads(self(*arguments, "--json", exit=exit).stdout)
