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


def qwen_projects() -> Path:
    return Path(os.environ.get("QWEN_HOME") or Path.home() / ".qwen") / "projects"


def copilot_sessions() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot") / "session-state"


def droid_sessions() -> Path:
    return Path.home() / ".factory" / "sessions"


def cursor_sessions(folder: Path) -> Path:
    name = "-".join(re.findall(r"[A-Za-z0-9]+", str(folder)))
    return Path.home() / ".cursor" / "projects" / name / "agent-transcripts"


def cline_data() -> Path:
    return Path.home() / ".cline" / "data"


def cline_tasks() -> list[Path]:
    """Cline and Roo Code keep their tasks with the editor's data, in VS Code and in each editor built on it."""
    home = Path.home()
    settings = os.environ.get("APPDATA") or os.environ.get("XDG_CONFIG_HOME") or home / ".config"
    tops = (Path(settings), home / "Library" / "Application Support", home / ".vscode-server")
    extensions = ("saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline")
    stores = [store for top in tops for name in extensions for store in top.glob(f"*/User/globalStorage/{name}")]
    return [store / "tasks" for store in (*stores, cline_data())]


def opencode_database() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "opencode" / "opencode.db"


def root_of(folder: Path) -> Path:
    """The top of the checkout that holds the folder, or the folder itself."""
    return Path(git_output(folder, "rev-parse", "--show-toplevel") or folder).resolve()


def main_checkout(folder: Path) -> Path:
    """The same, but for a worktree the checkout that it was made from."""
    common = Path(git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir"))
    return common.parent.resolve() if common.name == ".git" else root_of(folder)


def worktrees(folder: str | Path) -> list[Path]:
    lines = git_output(folder, "worktree", "list", "--porcelain").splitlines()
    return [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]


def auto_memory_of(folder: Path) -> Path:
    """Claude Code keeps one for a repository, which its worktrees and subfolders share."""
    common = git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
    main = Path(common.removesuffix("/.git") or folder).resolve()
    return claude_projects() / re.sub(r"[^A-Za-z0-9]", "-", str(main)) / "memory"
