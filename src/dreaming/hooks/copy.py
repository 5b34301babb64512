"""This machine's copy of one agent's triggers: a line of JSON about itself, then one for each kind of event.

A hook reads it on every tool call, so this module does without `pathlib`, which is slow to import.
"""

import json
import os
import time

from dreaming.triggers import WATCHES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = 1
FRESH_SECONDS = 60
"""How long a copy from a server is used before a new one is fetched in the background."""
KINDS = tuple(WATCHES.values())


class Copy:
    def __init__(self, folder: str, agent: str) -> None:
        """A copy that is missing or damaged is empty and stale."""
        self.file = os.path.join(folder, "triggers", f"{agent}.jsonl")
        try:
            with open(self.file, "rb") as stream:
                head, *self._lines = stream.read().split(b"\n")
                self._age = time.time() - os.fstat(stream.fileno()).st_mtime
            self.about: dict[str, Any] = json.loads(head)
            if self.about["format"] != FORMAT or self._lines[len(KINDS) :] != [b""]:
                raise ValueError
        except (OSError, ValueError, LookupError, TypeError):
            self.about, self._lines = {}, [b"[]"] * len(KINDS)

    def rows(self, kind: str) -> "list[Any]":
        """Each has the fields of `Armed`."""
        rows: list[Any] = json.loads(self._lines[KINDS.index(kind)])
        return rows

    def is_stale(self) -> bool:
        """A SQLite store shows by its files that it has changed. Of any other we cannot know without asking."""
        if store := self.about.get("store"):
            return bool(stamp_of(store) != self.about["stamp"])
        return not self.about or not -1 < self._age < FRESH_SECONDS


def stamp_of(store: str) -> str:
    states = (os.stat(file) for file in (store, f"{store}-wal") if os.path.exists(file))
    return " ".join(f"{state.st_size}:{state.st_mtime_ns}" for state in states if state.st_size)
