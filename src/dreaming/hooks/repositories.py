"""The repositories in which one agent's hooks act.

Agents do not all read a checkout's settings from its subfolders and worktrees. So `init` puts the hooks into the
agent's own settings, with a list of repositories beside them. Every hook reads it first, and so without `pathlib`.
"""

import json
import os

LIST = "dreaming.json"
Listed = dict[str, dict[str, str]]
"""By a repository's git folder: its `marker`, and its folder of `hooks` in the data folder."""


def hooks_here(list_file: str, agent: str) -> str | None:
    """The hook folder for the session that started this process, if its repository is listed."""
    began = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude-code" else None  # Its hooks follow each `cd`.
    listed = read(list_file)
    key = find(listed, began or os.getcwd())
    return listed[key]["hooks"] if key else None


def read(list_file: str) -> Listed:
    try:
        with open(list_file, "rb") as stream:
            return {key: {"marker": one["marker"], "hooks": one["hooks"]} for key, one in json.load(stream).items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}


def find(listed: Listed, folder: str) -> str | None:
    """The key of the folder's repository, which may have been moved since it was listed."""
    key = key_of(folder)
    marker = marker_of(key)
    if key in listed and listed[key]["marker"] in ("", marker):
        return key
    return next((old for old, one in listed.items() if marker and one["marker"] == marker != marker_of(old)), None)


def key_of(folder: str) -> str:
    """The git folder that a repository's worktrees share. Outside a repository, the folder itself."""
    top = folder = os.path.realpath(folder)
    while not os.path.exists(git := os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)):
            return folder
    if os.path.isfile(git):
        git = os.path.join(top, _line(git).removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(git, _line(os.path.join(git, "commondir"))))


def marker_of(key: str) -> str:
    return _line(os.path.join(key, "dreaming-id"))


def _line(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            return os.fsdecode(stream.readline(4096)).strip()
    except OSError:
        return ""
