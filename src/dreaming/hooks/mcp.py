"""Our MCP server in an agent's own settings. A server of the same name that a person put there is left alone."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput
from dreaming.files.disk import TextFile
from dreaming.hooks.folder import COMMAND
from dreaming.hooks.settings_file import MEND, SettingsFile
from dreaming.settings import Settings

_NAME = "dreaming"
_TABLE = re.compile(rf"(?m)(?:^\r?\n)?^\[mcp_servers\.{_NAME}[].].*(?:\n|\Z)(?:(?!\s*[\[#]).*\S.*(?:\n|\Z))*")


class McpServers:
    def __init__(self, path: Path, agent: str) -> None:
        self._agent, name = agent, "mcp" if agent == "opencode" else "mcpServers"
        self._settings = _Toml(path) if path.suffix == ".toml" else SettingsFile(path, name)
        self.file, self._servers = self._settings.file, self._settings.part
        self.is_there = _NAME in self._servers
        self.is_ours = '"dreaming", "hook", "mcp"' in json.dumps(self._servers.get(_NAME), default=str)

    def add(self, target: Path) -> bool:
        if self.is_there and not self.is_ours:
            return False
        program, *arguments = words = [*COMMAND, "mcp", self._agent, str(target)]
        entry: dict[str, Any] = {"command": program, "args": arguments}
        if self._agent == "opencode":
            entry = {"type": "local", "command": words}
        elif self._agent == "codex":  # It hides the variables that are not named.
            entry["env_vars"] = list(Settings.variables())
        return self._settings.write(self._servers | {_NAME: self._servers.get(_NAME, {}) | entry})

    def remove(self) -> bool:
        return self.is_ours and self._settings.write(
            {name: one for name, one in self._servers.items() if name != _NAME}
        )


class _Toml:
    """Only our own table is rewritten, so that the rest keeps its comments."""

    def __init__(self, path: Path) -> None:
        self.file = TextFile.read(path)
        try:
            self._settings = tomllib.loads(self.file.text)
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f"{path} is not TOML: {error}. {MEND}") from error
        self.part: dict[str, Any] = self._settings.get("mcp_servers", {})
        if not isinstance(self.part, dict):
            raise BadInput(f"{path} does not hold its mcp_servers as a table. {MEND}")

    def write(self, servers: dict[str, Any]) -> bool:
        if servers == self.part:
            return False
        text, end = _TABLE.sub("", self.file.text), "\r\n" if "\r\n" in self.file.text else "\n"
        if _NAME in servers:
            rows = [f"[mcp_servers.{_NAME}]", *(f"{key} = {_toml(one)}" for key, one in servers[_NAME].items())]
            text += end * bool(text) + end.join(rows) + end
        try:
            is_right = {"mcp_servers": {}} | tomllib.loads(text) == self._settings | {"mcp_servers": servers}
        except tomllib.TOMLDecodeError:
            is_right = False
        if not is_right:
            raise BadInput(f"{self.file.path} must have each MCP server in a table of its own, as [mcp_servers.NAME].")
        return self.file.write(text)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(one)}" for key, one in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
