"""Leaving out what the agent's own files tell it already."""

import re
from pathlib import Path
from typing import Any

from dreaming.files.loaded import Loaded, at_start, on_reading
from dreaming.triggers.types import Armed

_NOTE = re.compile(r"(?m)^- [^:\n]+: (.*(?:\n  .*)*) \[(m[0-9a-z]{15})\]\n")
_WORDS = re.compile(r"(.*?)(?: Reason: .*)? \[\w+\]")
_LOAD_NO_FILES = ("Explore", "Plan")
"""Sub-agents of Claude Code."""


def shortened(brief: str, agent: str, payload: dict[str, Any]) -> tuple[str, set[str]]:
    """The brief without such notes, and the ids of those among them that a file brings only later."""
    if not (cwd := _cwd(payload)):
        return brief, set()
    now, later = Loaded(at_start(agent, cwd)), Loaded(on_reading(agent, cwd))
    notes = {name: text for text, name in _NOTE.findall(brief)}
    held = {name for name, text in notes.items() if now.has_line(name, text)}
    to_come = {name for name, text in notes.items() if later.has_line(name, text)} - held
    rest = _NOTE.sub(lambda note: "" if note[2] in held | to_come else note[0], brief)
    return (rest if "\n- " in rest or not notes else ""), to_come


def not_in_files(fired: list[Armed], agent: str, payload: dict[str, Any], edited: list[str]) -> list[Armed]:
    """A stop is always kept. An agent has not read a file that it is only now making."""
    if not (cwd := _cwd(payload)):
        return fired
    read = [file for path in edited if (file := cwd / path).exists()]
    added = [one for file in read for one in on_reading(agent, cwd, file)]
    loaded = Loaded([*at_start(agent, cwd), *added, *map(Path, payload.get("loaded_files", ()))])

    def is_there(one: Armed) -> bool:
        words = _WORDS.sub(r"\1", one.line, count=1)
        return loaded.has_line(one.memory_id, words) or loaded.has_passage(words)

    return [one for one in fired if one.stop or one.on != "path" or not is_there(one)]


def _cwd(payload: dict[str, Any]) -> Path | None:
    cwd = payload.get("cwd")
    return Path(cwd) if cwd and isinstance(cwd, str) and payload.get("agent_type") not in _LOAD_NO_FILES else None
