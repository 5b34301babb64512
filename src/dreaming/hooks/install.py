"""Putting our hooks into the agents' settings for one checkout, and taking them out."""

import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput
from dreaming.files.disk import TextFile
from dreaming.hooks.agents import AGENTS
from dreaming.hooks.folder import COMMAND, HookFolder, save
from dreaming.scope import git_output
from dreaming.settings import Settings

_EVENTS = {"SessionStart": ("start", 10), "SessionEnd": ("end", 3)}
"""Our action, and its seconds. Codex allows an end hook three at most."""
_SERVER_ONLY = ("DREAMING_ADMIN_TOKEN", "DREAMING_WEBHOOK_SECRET", "DREAMING_REDIS_URL")
_MEND = "Mend it and try again; nothing was changed."
_OURS = re.compile(r" -m dreaming hook (?:start|end) ")


@dataclass
class Installed:
    log: str
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def hook_folder_of(settings: Settings, root: Path) -> HookFolder:
    return HookFolder(settings.home / "hooks" / hashlib.blake2b(bytes(root), digest_size=6).hexdigest())


def install(settings: Settings, root: Path, agents: Sequence[str], project: str | None) -> Installed:
    home = hook_folder_of(settings, root)
    files = {agent: _Hooks(root / AGENTS[agent].settings) for agent in agents}
    variables = {name: text for name in Settings.variables() if (text := os.environ.get(name))}
    variables = {name: text for name, text in variables.items() if name not in _SERVER_ONLY}
    variables["DREAMING_HOME"] = str(settings.home)
    try:
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        save(home.profile, {"folder": str(root), "project": project, "variables": variables})
    except OSError as error:
        raise BadInput(f"{home.profile} cannot be written: {error.strerror}. Check DREAMING_HOME.") from error
    done = Installed(str(home.log_file))
    for agent, hooks in files.items():
        if hooks.write({event: _handler(home, agent, event) for event in _EVENTS}):
            done.written.append(str(hooks.file.path))
            done.notes += filter(None, [AGENTS[agent].advice, _kept_out_of_git(root, AGENTS[agent].settings)])
    if secrets := [name for name in ("DREAMING_TOKEN", "OPENAI_API_KEY") if name in variables]:
        done.notes.append(f"The hooks read {' and '.join(secrets)} from {home.profile}, which only you can open.")
    return done


def uninstall(settings: Settings, root: Path, agents: Sequence[str]) -> Installed:
    home = hook_folder_of(settings, root)
    files = [_Hooks(root / AGENTS[agent].settings) for agent in agents]
    done = Installed(str(home.log_file), [str(hooks.file.path) for hooks in files if hooks.write({})])
    for hooks in files:
        if str(hooks.file.path) in done.written:
            with suppress(OSError):  # The folder holds the agent's other files.
                hooks.file.path.parent.rmdir()
    if not any(_OURS.search(TextFile.read(root / agent.settings).text) for agent in AGENTS.values()):
        home.profile.unlink(missing_ok=True)
    return done


class _Hooks:
    """The three agents share a shape: {"hooks": {EVENT: [{"hooks": [HANDLER]}]}}."""

    def __init__(self, path: Path) -> None:
        self.file = TextFile.read(path)
        try:
            self._settings = json.loads(self.file.text) if self.file.text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not plain JSON: {error}. {_MEND}") from error
        hooks = self._settings.get("hooks", {}) if isinstance(self._settings, dict) else None
        if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in _EVENTS):
            raise BadInput(f'{path} does not hold its "hooks" as an object with a list for each event. {_MEND}')

    def write(self, handlers: dict[str, dict[str, Any]]) -> bool:
        """Makes `handlers` our only ones. Returns whether the file changed."""
        before = self._settings.get("hooks", {})
        hooks = dict(before)
        for event in _EVENTS:
            groups = _with(before.get(event, []), handlers.get(event))
            if groups or not before.get(event, True):
                hooks[event] = groups
            else:
                hooks.pop(event, None)
        if hooks == before:
            return False
        settings = {name: one for name, one in (self._settings | {"hooks": hooks}).items() if name != "hooks" or one}
        return self.file.write(self._text_of(settings) if settings else "{}\n" * self.file.path.is_symlink())

    def _text_of(self, settings: dict[str, Any]) -> str:
        indent = re.search(r"^[ \t]+(?=\")", self.file.text, re.M)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii="\\u" in self.file.text)
        return f"{text}\n".replace("\n", "\r\n" if "\r\n" in self.file.text else "\n")


def _with(groups: list[Any], handler: dict[str, Any] | None) -> list[Any]:
    ours = [one for group in groups for one in _handlers(group) if _is_ours(one)]
    if handler and [one["command"] for one in ours] == [handler["command"]]:
        return groups  # With the matcher or timeout that the person gave it.
    kept = []
    for group in groups:
        others = [one for one in _handlers(group) if not _is_ours(one)]
        if len(others) == len(_handlers(group)):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return [*kept, {"hooks": [handler]}] if handler else kept


def _handlers(group: object) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("command"))))


def _handler(home: HookFolder, agent: str, event: str) -> dict[str, Any]:
    """`|| true` covers the day on which this Python is gone."""
    action, seconds = _EVENTS[event]
    words = [*COMMAND, action, agent, str(home.folder)]
    command = subprocess.list2cmdline(words) if os.name == "nt" else f"{shlex.join(words)} || true"
    return {"type": "command", "command": command, "timeout": seconds * AGENTS[agent].ticks}


def _kept_out_of_git(root: Path, name: str) -> str:
    """The command names paths of this machine, which are of no use to anybody else. Returns a warning if any."""
    if git_output(root, "ls-files", "--", name):
        return f"{name} is in git. Do not commit Dreaming's hooks in it: they name paths of this machine."
    exclude = git_output(root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    if exclude and not git_output(root, "check-ignore", "--", name):
        file = TextFile.read(Path(exclude))
        file.write(f"{file.text.rstrip()}\n/{name}\n".lstrip())
    return ""
