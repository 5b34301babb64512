"""Our plugin for an agent that has no hook settings: one file of JavaScript, which runs the same hooks."""

import json
import re
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.files.disk import TextFile
from dreaming.hooks.folder import COMMAND

MARK = "// Written by `dreaming hooks install`"
_SOURCES = Path(__file__).parent / "plugins"


class Plugin:
    def __init__(self, path: Path, agent: str) -> None:
        self.file, self._agent = TextFile.read(path), agent

    def check(self) -> None:
        if self.file.text and not self.file.text.startswith(MARK):
            raise BadInput(f"{self.file.path} is not Dreaming's. Move it and try again; nothing was changed.")

    def command(self) -> list[str]:
        """The words of our start hook; none if it is not there."""
        if not (found := self.file.text.startswith(MARK) and re.search(r"const HOOK = (.*);", self.file.text)):
            return []
        hook = json.loads(found[1])
        return [*hook["command"], "start", hook["agent"], hook["folder"]]

    def add(self, target: Path) -> bool:
        hook = json.dumps({"command": COMMAND, "agent": self._agent, "folder": str(target)})
        shared, own = ((_SOURCES / f"{name}.js").read_text() for name in ("hook", self._agent))
        return self.file.write(f"{shared.replace('$hook', hook)}\n{own}")

    def remove(self) -> bool:
        return self.file.text.startswith(MARK) and self.file.write("")
