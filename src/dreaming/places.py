"""Where the agents keep their own files on this machine."""

import os
import re
from pathlib import Path

from dreaming.scope import git_output


def claude_projects() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def gemini_projects() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"


def pi_sessions() -> Path:
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or Path.home() / ".pi" / "agent") / "sessions"


def root_of(folder: Path) -> Path:
    """The top of the checkout that holds the folder, or the folder itself."""
    return Path(git_output(folder, "rev-parse", "--show-toplevel") or folder).resolve()


def auto_memory_of(folder: Path) -> Path:
    """Claude Code keeps one for a repository, which its worktrees and subfolders share."""
    common = git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
    main = Path(common.removesuffix("/.git") or folder).resolve()
    return claude_projects() / re.sub(r"[^A-Za-z0-9]", "-", str(main)) / "memory"
