"""Whose memory it is: the project, and within it perhaps one user or one agent."""

import getpass
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from dreaming.errors import BadInput

NAME_LIMIT = 200


@dataclass(frozen=True)
class Scope:
    project: str
    user: str | None = None
    agent: str | None = None

    def __post_init__(self) -> None:
        for what, name in (("project", self.project), ("user", self.user), ("agent", self.agent)):
            if name is not None:
                check_name(what, name)

    def sees(self, user: str | None, agent: str | None) -> bool:
        """Whether a memory of this project that is narrowed to `user` and `agent` is for us."""
        return user in (None, self.user) and agent in (None, self.agent)


def check_name(what: str, name: str) -> str:
    if not name.strip() or len(name) > NAME_LIMIT or not name.isprintable():
        raise BadInput(f"The {what} must be 1 to {NAME_LIMIT} printable characters, not {name[:60]!r}.")
    return name


def default_user(folder: str | Path = ".") -> str:
    """Who works in a folder, where nobody has said: git's name for them, else their login."""
    known = dict(
        line.partition(" ")[::2] for line in git_output(folder, "config", "--get-regexp", r"^user\.").splitlines()
    )
    for name in (known.get("user.email", "").strip().lower(), known.get("user.name", "").strip()):
        if name and name.isprintable():
            return name[:NAME_LIMIT]
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local"


def project_of(folder: str | Path, remote: str | None = None) -> str:
    """The name that a folder suggests: from the git remote, else the folder, so that clones and worktrees agree.

    The folder may be on another machine, as a transcript's working folder often is.
    """
    if remote := git_output(folder, "config", "--get", "remote.origin.url") or remote:
        return remote_name(remote)
    if common := git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir"):
        folder = common.removesuffix("/.git")
    return PureWindowsPath(folder).name[:NAME_LIMIT] or "default"  # Splits on both kinds of slash.


def remote_name(remote: str) -> str:
    """`git@host:Team/App.git` and `https://me:key@host/team/app` are both `host/team/app`."""
    address = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?", "", remote.strip())
    address = re.sub(r":(?:\d+(?=/))?/*", "/", address, count=1)
    return address.strip("/").removesuffix(".git").lower()[-NAME_LIMIT:] or "default"


def git_output(folder: str | Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments], capture_output=True, text=True, errors="replace", timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""
