"""Putting our hooks into the agents' settings for one checkout, and taking them out."""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput
from dreaming.files.disk import TextFile
from dreaming.hooks.agents import AGENTS, Hook
from dreaming.hooks.folder import COMMAND, HookFolder, save
from dreaming.hooks.plugin import MARK, Plugin
from dreaming.scope import git_output
from dreaming.settings import Settings

_SERVER_ONLY = ("DREAMING_ADMIN_TOKEN", "DREAMING_WEBHOOK_SECRET", "DREAMING_REDIS_URL")
_MEND = "Mend it and try again; nothing was changed."
_OURS = re.compile(r" -m dreaming hook (?:start|end|remind) ")


@dataclass
class Installed:
    log: str
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def hook_folder_of(settings: Settings, root: Path) -> HookFolder:
    return HookFolder(settings.home / "hooks" / hashlib.blake2b(bytes(root), digest_size=6).hexdigest())


def install(settings: Settings, root: Path, agents: Sequence[str], project: str | None) -> Installed:
    home = hook_folder_of(settings, root)
    files = {agent: _file_of(root, agent) for agent in agents}
    for hooks in files.values():
        hooks.check()
    variables = {name: text for name in Settings.variables() if (text := os.environ.get(name))}
    variables = {name: text for name, text in variables.items() if name not in _SERVER_ONLY}
    variables["DREAMING_HOME"] = str(settings.home)
    try:
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        reminded = [agent for agent in AGENTS if agent in agents or _has_reminders(root, agent)]
        save(home.profile, {"folder": str(root), "project": project, "variables": variables, "reminders": reminded})
        shutil.rmtree(home.folder / "triggers", ignore_errors=True)  # They may be another store's.
    except OSError as error:
        raise BadInput(f"{home.profile} cannot be written: {error.strerror}. Check DREAMING_HOME.") from error
    done = Installed(str(home.log_file))
    for agent, hooks in files.items():
        if hooks.add(home):
            done.written.append(str(hooks.file.path))
            done.notes += filter(None, [AGENTS[agent].advice, _kept_out_of_git(root, AGENTS[agent].settings)])
    if secrets := [name for name in ("DREAMING_TOKEN", "OPENAI_API_KEY") if name in variables]:
        done.notes.append(f"The hooks read {' and '.join(secrets)} from {home.profile}, which only you can open.")
    return done


def uninstall(settings: Settings, root: Path, agents: Sequence[str]) -> Installed:
    home = hook_folder_of(settings, root)
    files = [_file_of(root, agent) for agent in agents]
    done = Installed(str(home.log_file), [str(hooks.file.path) for hooks in files if hooks.remove()])
    for written in map(Path, done.written):
        with suppress(OSError):  # The folder holds the agent's other files.
            for folder in written.parents[: len(written.relative_to(root).parts) - 1]:
                folder.rmdir()
    left = [TextFile.read(root / agent.settings).text for agent in AGENTS.values()]
    if not any(_OURS.search(text) or text.startswith(MARK) for text in left):
        home.profile.unlink(missing_ok=True)
        shutil.rmtree(home.folder / "triggers", ignore_errors=True)
    return done


def _file_of(root: Path, agent: str) -> "_Hooks | Plugin":
    return (_Hooks if AGENTS[agent].hooks else Plugin)(root / AGENTS[agent].settings, agent)


def _has_reminders(root: Path, agent: str) -> bool:
    with suppress(BadInput):  # It is not an agent that we were asked about.
        text = TextFile.read(root / AGENTS[agent].settings).text
        return " -m dreaming hook remind " in text or text.startswith(MARK)
    return False


class _Hooks:
    """The three agents share a shape: {"hooks": {EVENT: [{"hooks": [HANDLER]}]}}."""

    def __init__(self, path: Path, agent: str) -> None:
        self.file, self._agent, self._events = TextFile.read(path), agent, AGENTS[agent].hooks
        try:
            self._settings = json.loads(self.file.text) if self.file.text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not plain JSON: {error}. {_MEND}") from error

    def check(self) -> None:
        hooks = self._settings.get("hooks", {}) if isinstance(self._settings, dict) else None
        if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in self._events):
            raise BadInput(
                f'{self.file.path} does not hold its "hooks" as an object with a list for each event. {_MEND}'
            )

    def add(self, home: HookFolder) -> bool:
        return self._write({event: _group(home, self._agent, hook) for event, hook in self._events.items()})

    def remove(self) -> bool:
        self.check()
        return self._write({})

    def _write(self, ours: dict[str, dict[str, Any]]) -> bool:
        """Makes these groups our only ones. Returns whether the file changed."""
        before = self._settings.get("hooks", {})
        hooks = dict(before)
        for event in self._events:
            groups = _with(before.get(event, []), ours.get(event))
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


def _with(groups: list[Any], wanted: dict[str, Any] | None) -> list[Any]:
    ours = [one for group in groups for one in _handlers(group) if _is_ours(one)]
    if wanted and [one["command"] for one in ours] == [wanted["hooks"][0]["command"]]:
        return groups  # With the matcher or timeout that the person gave it.
    kept = []
    for group in groups:
        others = [one for one in _handlers(group) if not _is_ours(one)]
        if len(others) == len(_handlers(group)):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return [*kept, wanted] if wanted else kept


def _handlers(group: object) -> list[Any]:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return handlers if isinstance(handlers, list) else []


def _is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and bool(_OURS.search(str(handler.get("command"))))


def _group(home: HookFolder, agent: str, hook: Hook) -> dict[str, Any]:
    """`|| true` covers the day on which this Python is gone."""
    words = [*COMMAND, hook.action, agent, str(home.folder)]
    command = subprocess.list2cmdline(words) if os.name == "nt" else f"{shlex.join(words)} || true"
    handler = {"type": "command", "command": command, "timeout": hook.seconds * AGENTS[agent].ticks}
    return ({"matcher": hook.tools} if hook.tools else {}) | {"hooks": [handler]}


def _kept_out_of_git(root: Path, name: str) -> str:
    """The command names paths of this machine, which are of no use to anybody else. Returns a warning if any."""
    if git_output(root, "ls-files", "--", name):
        return f"{name} is in git. Do not commit Dreaming's hooks in it: they name paths of this machine."
    exclude = git_output(root, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    if exclude and not git_output(root, "check-ignore", "--", name):
        file = TextFile.read(Path(exclude))
        file.write(f"{file.text.rstrip()}\n/{name}\n".lstrip())
    return ""
