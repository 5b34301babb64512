import json
import subprocess

import pytest
from filelock import FileLock

from dreaming.hooks.agents import AGENTS
from dreaming.hooks.folder import COMMAND
from dreaming.hooks.install import hook_folder_of
from dreaming.settings import Settings
from tests.support.command import agent_folders
from tests.support.home import user_home  # noqa: F401
from tests.support.servers import wait_until

CORRECTION = "From now on, always use pnpm in this repo, never npm."


def claude_session(session_id, cwd, *said):
    def record(place, role, content):
        stamp = {"timestamp": f"2026-03-02T09:{place:02}:00Z", "uuid": f"{session_id}-{place}", "cwd": str(cwd)}
        return {"type": role, "sessionId": session_id, **stamp, "message": {"role": role, "content": content}}

    turns = [turn for text in said for turn in (("user", text), ("assistant", [{"type": "text", "text": "Done."}]))]
    return "".join(json.dumps(record(place, *turn)) + "\n" for place, turn in enumerate(turns))


def codex_session(session_id, cwd, said):
    message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": said}]}
    records = [("session_meta", {"id": session_id, "cwd": str(cwd)}), ("response_item", message)]
    stamp = {"timestamp": "2026-03-03T09:00:00Z"}
    return "".join(json.dumps(stamp | {"type": kind, "payload": payload}) + "\n" for kind, payload in records)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


class Agents:
    """Runs the installed hooks as an agent does: through a shell, without our variables or virtualenv."""

    def __init__(self, cli, environment):
        self.cli, self.environment = cli, environment

    @property
    def post(self):
        return hook_folder_of(Settings.load(self.cli.environment), self.cli.cwd.resolve())

    @property
    def log(self):
        return self.post.log_file.read_text() if self.post.log_file.exists() else ""

    def _process(self, agent, event, stdin):
        settings = json.loads((self.cli.cwd / AGENTS[agent].settings).read_text())
        command = settings["hooks"][event][-1]["hooks"][0]["command"].removesuffix(" || true")
        return subprocess.run(
            command, shell=True, input=stdin, env=self.environment, cwd=self.cli.cwd, capture_output=True, text=True
        )

    def imports(self, agent, event, **fields):
        """The packages that the hook loads, where Python is set to list them."""
        rows = self._process(agent, event, json.dumps({"session_id": "s1"} | fields)).stderr.splitlines()
        return {row.rpartition("|")[2].strip().partition(".")[0] for row in rows}

    def run(self, agent, event, stdin):
        done = self._process(agent, event, stdin)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def start(self, agent, session_id, transcript=None):
        """The context that the agent is given."""
        if not (said := self._fire(agent, "SessionStart", session_id, transcript, source="startup")):
            return ""
        output = json.loads(said)["hookSpecificOutput"]
        assert output["hookEventName"] == "SessionStart"
        return output["additionalContext"]

    def end(self, agent, session_id, transcript):
        assert self._fire(agent, "SessionEnd", session_id, transcript, reason="other") == ""

    def wait_for(self, words):
        wait_until(lambda: words in self.log, what=f"{words!r} in the hooks' log")

    def settle(self):
        wait_until(lambda: not any(self.post.spool.glob("*.json")), what="an empty spool")
        with FileLock(self.post.folder / "waiting.lock"), FileLock(self.post.folder / "working.lock"):
            pass

    def _fire(self, agent, event, session_id, transcript, **more):
        path = transcript and str(transcript)
        payload = {"session_id": session_id, "transcript_path": path, "cwd": str(self.cli.cwd)}
        return self.run(agent, event, json.dumps(payload | {"hook_event_name": event} | more))


@pytest.fixture
def cli(cli, user_home):  # noqa: F811
    cli.environment |= agent_folders(user_home)
    return cli


@pytest.fixture
def agents(cli):
    hidden = ("DREAMING_", "VIRTUAL_ENV")
    environment = {name: value for name, value in cli.environment.items() if not name.startswith(hidden)}
    agents = Agents(cli, environment | {"PATH": "/usr/bin:/bin"})
    yield agents
    if agents.post.profile.exists():
        if any(agents.post.spool.glob("*.json")):
            drain = [*COMMAND, "drain", "all", agents.post.folder]  # A reminder's note wakes no process.
            subprocess.run(drain, env=agents.environment, check=True)
        agents.settle()
