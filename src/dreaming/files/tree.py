"""The folders of a checkout in which its people keep their own files."""

import os
from collections import deque
from pathlib import Path

from dreaming.scope import git_output
from dreaming.triggers.paths import is_glob

MOST_FOLDERS = 50_000
_OTHERS_CODE = ("node_modules", "vendor", "third_party", "site-packages")
_TELLING = {"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude", ".cursor", ".git"}


class Tree:
    """It leaves out hidden and ignored folders, links, other repositories and other people's code."""

    def __init__(self, top: Path) -> None:
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = set(git_output(top, *listing).split("\0"))
        self.folders: dict[str, set[str]] = {}
        """Each with the agents' files and folders that are in it. The top is ""."""
        waiting = deque([""])
        while waiting and len(self.folders) < MOST_FOLDERS:
            entries = _entries(top / (folder := waiting.popleft()))
            names = _TELLING.intersection(entry.name for entry in entries)
            if not (folder and ".git" in names):
                self.folders[folder] = names
                inner = (inside(folder, entry.name) for entry in entries if _is_own(entry))
                waiting += sorted(name for name in inner if f"{name}/" not in ignored)
        self.is_whole = not waiting
        self._inner_names = {folder.rpartition("/")[2] for folder in self.folders if "/" in folder}

    def anchored(self, glob: str) -> str:
        """A trigger matches from any folder, and covers what is in a folder that it names. An agent's glob does not."""
        first, last = glob.partition("/")[0], glob.rpartition("/")[2]
        if glob in self.folders or last in self._inner_names or not (is_glob(last) or "." in last or last[0].isupper()):
            glob += "/**"
        is_inner = "/" not in glob or (first in self._inner_names and first not in self.folders)
        return f"**/{glob}" if is_inner else glob

    def holding(self, glob: str) -> str:
        """The deepest folder that holds all that the glob matches."""
        folder = glob
        while folder not in self.folders:
            folder = folder.rpartition("/")[0]
        return folder


def inside(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []  # No agent of this user can read it either.


def _is_own(entry: os.DirEntry[str]) -> bool:
    is_plain = entry.name.isprintable() and not entry.name.startswith(".") and entry.name not in _OTHERS_CODE
    return is_plain and entry.is_dir(follow_symlinks=False)
