"""An agent's settings in JSON, and our hooks among them."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput
from dreaming.files.disk import TextFile
from dreaming.hooks.agents import AGENTS, Hook
from dreaming.hooks.folder import COMMAND

MEND = "Mend it and try again; nothing was changed."
OURS = re.compile(r" -m dreaming hook (?:start|end|remind) ")
_LARGEST = 200_000_000
"""Claude Code keeps its history in the file that holds its MCP servers."""


class SettingsFile:
    """One object in the file, which is written back with its own indent and line ends."""

    def __init__(self, path: Path, name: str) -> None:
        self.file, self._name = TextFile.read(path, _LARGEST), name
        try:
            self._settings = json.loads(self.file.text) if self.file.text.strip() else {}
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not plain JSON: {error}. {MEND}") from error

    @property
    def part(self) -> dict[str, Any]:
        part = self._settings.get(self._name, {}) if isinstance(self._settings, dict) else None
        if not isinstance(part, dict):
            raise BadInput(f'{self.file.path} does not hold its "{self._name}" as an object. {MEND}')
        return part

    def write(self, part: dict[str, Any]) -> bool:
        """Returns whether the file changed."""
        if part == self.part:
            return False
        settings = self._settings | {self._name: part}
        if not part:
            del settings[self._name]
        return self.file.write(self._text_of(settings) if settings else "{}\n" * self.file.path.is_symlink())

    def _text_of(self, settings: dict[str, Any]) -> str:
        indent = re.search(r"^[ \t]+(?=\")", self.file.text, re.M)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii="\\u" in self.file.text)
        return f"{text}\n".replace("\n", "\r\n" if "\r\n" in self.file.text else "\n")


class Hooks:
    """The three agents share a shape: {"hooks": {EVENT: [{"hooks": [HANDLER]}]}}."""

    def __init__(self, path: Path, agent: str) -> None:
        self._settings, self._agent, self._events = SettingsFile(path, "hooks"), agent, AGENTS[agent].hooks
        self.file = self._settings.file

    def check(self) -> None:
        if not all(isinstance(self._settings.part.get(event, []), list) for event in self._events):
            raise BadInput(
                f'{self.file.path} does not hold its "hooks" as an object with a list for each event. {MEND}'
            )

    def command(self) -> list[str]:
        """The words of our start hook; none if it is not there."""
        self.check()
        groups = self._settings.part.get("SessionStart", [])
        line = next((one["command"] for group in groups for one in _handlers(group) if _is_ours(one)), "")
        return [word.strip('"') for word in shlex.split(line.removesuffix(" || true"), posix=os.name != "nt")]

    def add(self, target: Path) -> bool:
        """`target` is a hook folder, or a list of repositories."""
        return self._write({event: _group(target, self._agent, hook) for event, hook in self._events.items()})

    def remove(self) -> bool:
        self.check()
        return self._write({})

    def _write(self, ours: dict[str, dict[str, Any]]) -> bool:
        """Makes these groups our only ones."""
        before = self._settings.part
        hooks = dict(before)
        for event in self._events:
            groups = _with(before.get(event, []), ours.get(event))
            if groups or not before.get(event, True):
                hooks[event] = groups
            else:
                hooks.pop(event, None)
        return self._settings.write(hooks)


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
    return isinstance(handler, dict) and bool(OURS.search(str(handler.get("command"))))


def _group(target: Path, agent: str, hook: Hook) -> dict[str, Any]:
    """`|| true` covers the day on which this Python is gone."""
    words = [*COMMAND, hook.action, agent, str(target)]
    command = subprocess.list2cmdline(words) if os.name == "nt" else f"{shlex.join(words)} || true"
    handler = {"type": "command", "command": command, "timeout": hook.seconds * AGENTS[agent].ticks}
    return ({"matcher": hook.tools} if hook.tools else {}) | {"hooks": [handler]}
