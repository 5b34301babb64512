"""The real agent programs, with a new home folder, a dummy key and no network but a loopback of their own.

    box.dreaming("hooks", "install")
    requests = box.run("codex", "Build it.", steps=["make"])

Whatever was started inside ends with the sandbox.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.command import COMMAND

KEY = "dummy-key"
_COMMANDS = {
    "claude-code": ["claude", "--allowedTools", "Bash,Write,Agent", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust"],
    "gemini-cli": ["gemini", "--yolo", "-p"],
    "pi": ["pi", "--model", "scripted/scripted", "-p"],
    "opencode": ["opencode", "run"],
}
_RESUMING = {
    "claude-code": ["claude", "--allowedTools", "Bash", "--continue", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", "resume", "--last"],
    "gemini-cli": ["gemini", "--resume", "latest", "--yolo", "-p"],
    "pi": ["pi", "--model", "scripted/scripted", "--continue", "-p"],
    "opencode": ["opencode", "run", "--continue"],
}


class Sandbox:
    """`repo` is a new git repository, `home` the home folder, and `environment` all that a program is given."""

    def __init__(self, folder, programs):
        self.folder, self.home, self.repo = folder, folder / "user", folder / "demo"
        self.home.mkdir()
        isolated = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
        model = [sys.executable, "-I", str(Path(__file__).with_name("model.py")), str(folder)]
        with (folder / "model.log").open("w") as log:
            self._model = subprocess.Popen([*isolated, *model], stdout=subprocess.PIPE, stderr=log, text=True)
        port = self._model.stdout.readline().strip()
        assert port, (folder / "model.log").read_text()
        self._inside = Path(f"/proc/{self._model.pid}/task/{self._model.pid}/children").read_text().strip()
        self.url = f"http://127.0.0.1:{port}"
        self.environment = self._environment(programs)
        self.call("git", "init", "-q", "-b", "main", self.repo, cwd=folder)
        self._configure()

    def run(self, agent, prompt, steps=(), *, cwd=None, resume=False):
        """One scripted session. Returns each request that the model received, as JSON text."""
        (self.folder / "steps.json").write_text(json.dumps(list(steps)))
        (requests := self.folder / "requests.jsonl").write_text("")
        self.call(*(_RESUMING if resume else _COMMANDS)[agent], prompt, cwd=cwd)
        return requests.read_text().split("\n")[:-1]

    def dreaming(self, *arguments, cwd=None):
        return self.call(*COMMAND, *arguments, cwd=cwd).stdout

    def call(self, *command, cwd=None):
        process = self.spawn(*command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        output, errors = process.communicate(timeout=240)
        assert process.returncode == 0, output + errors
        return subprocess.CompletedProcess(command, 0, output, errors)

    def spawn(self, *command, cwd=None, **options):
        enter = ["nsenter", "--target", self._inside, "--net", "--pid", "--mount", "env", "-i", "-C", cwd or self.repo]
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        return subprocess.Popen(list(map(str, [*enter, *variables, *command])), stdin=subprocess.DEVNULL, **options)

    def close(self):
        self._model.kill()
        self._model.communicate()

    def _environment(self, programs):
        return {
            "PATH": f"{programs}/bin:/usr/bin:/bin",
            "HOME": self.home,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "FASTEMBED_CACHE_PATH": os.environ["FASTEMBED_CACHE_PATH"],
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
            "SCRIPTED_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": KEY,
            "npm_config_offline": "true",  # Or OpenCode spends a minute trying to fetch its plugin library.
            "PI_OFFLINE": 1,
            "OPENCODE_DISABLE_MODELS_FETCH": 1,
            "OPENCODE_DISABLE_AUTOUPDATE": 1,
        }

    def _configure(self):
        api = f"{self.url}/v1"
        gemini = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        pi = {"baseUrl": api, "api": "openai-completions", "apiKey": KEY, "models": [{"id": "scripted"}]}
        opencode = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": api, "apiKey": KEY},
            "models": {"scripted": {}},
        }
        trusted = {"hasTrustDialogAccepted": True}
        files = {
            ".claude.json": {"hasCompletedOnboarding": True, "projects": {str(self.repo): trusted}},
            ".codex/config.toml": _CODEX.format(api=api, repo=self.repo),
            ".gemini/settings.json": gemini,
            ".gemini/trustedFolders.json": {str(self.folder): "TRUST_FOLDER"},
            ".pi/agent/models.json": {"providers": {"scripted": pi}},
            ".config/opencode/opencode.json": {"model": "scripted/scripted", "provider": {"scripted": opencode}},
        }
        for name, content in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))


_CODEX = """model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{api}"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{repo}"]
trust_level = "trusted"
"""
