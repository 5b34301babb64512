"""Finding the past sessions of one repository among all that the agents have kept."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from dreaming import places
from dreaming.errors import BadInput
from dreaming.scope import git_output, project_of
from dreaming.transcripts.opening import CLINE_TASK, cwd_of


def sessions_of(folder: Path) -> list[Path]:
    """Those that ran in this checkout, in its worktrees, or in another clone of the same remote."""
    root, project = places.root_of(folder), project_of(folder)
    common = _common_folder(root)
    has_remote = bool(git_output(root, "config", "--get", "remote.origin.url"))

    @cache
    def is_ours(cwd: str) -> bool:
        if not common or not Path(cwd).is_dir():
            return Path(cwd).resolve() == root or bool(common and Path(cwd).is_relative_to(root))
        return project_of(cwd) == project if has_remote else _common_folder(Path(cwd)) == common

    found = [file for file, cwd in _kept_sessions(root) if cwd and cwd.isprintable() and is_ours(cwd)]
    return sorted([*found, *root.glob(".aider.chat.history.md")])


def codex_session(session_id: str) -> Path | None:
    """Codex may give a hook no path."""
    return next((file for file in _codex_files() if f"-{session_id}.jsonl" in file.name), None)


def _kept_sessions(root: Path) -> Iterator[tuple[Path, str]]:
    """Each session that an agent has kept, with the folder that it ran in."""
    yield from ((file, cwd_of(file)) for file in _files_that_name_their_folder() if file.is_file())
    for file in places.cline_data().glob("sessions/*/*.messages.json"):
        yield file, cwd_of(file.with_name(file.name.replace(".messages", "")))
    for pattern in ("*.jsonl", "*/*.jsonl"):
        yield from ((file, str(root)) for file in places.cursor_sessions(root).glob(pattern))
    yield from _opencode_sessions()
    for project in places.gemini_projects().glob("*"):
        cwd = str(root) if project.name == hashlib.sha256(bytes(root)).hexdigest() else ""
        with suppress(OSError):
            cwd = (project / ".project_root").read_text("utf-8", "replace").strip()
        yield from ((file, cwd) for file in project.glob("chats/session-*.json*"))


def _files_that_name_their_folder() -> Iterator[Path]:
    yield from (one for one in places.claude_projects().glob("*/*.jsonl") if not one.name.startswith("agent-"))
    yield from _codex_files()
    yield from places.pi_sessions().glob("*/*.jsonl")
    yield from places.qwen_projects().glob("*/chats/*.jsonl")
    yield from places.copilot_sessions().glob("*/events.jsonl")
    yield from places.droid_sessions().rglob("*.jsonl")
    yield from (file for tasks in places.cline_tasks() for file in tasks.glob(f"*/{CLINE_TASK}"))


def _opencode_sessions() -> list[tuple[Path, str]]:
    from dreaming.transcripts.opencode_db import folders

    if not (database := places.opencode_database()).is_file():
        return []
    try:
        return [(database / session_id, cwd) for session_id, cwd in folders(database).items()]
    except BadInput as error:
        logging.getLogger(__name__).warning("OpenCode's sessions were not searched: %s: %s.", database, error)
        return []


def _codex_files() -> Iterator[Path]:
    for name in ("sessions", "archived_sessions"):
        for file in (places.codex_home() / name).rglob("rollout-*.jsonl*"):
            if file.suffix == ".jsonl" or (file.suffix == ".zst" and not file.with_suffix("").exists()):
                yield file


def _common_folder(folder: Path) -> str:
    return git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
