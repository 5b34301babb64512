"""Finding the past sessions of one repository among all that the agents have kept."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import islice
from pathlib import Path

import zstandard

from dreaming import places
from dreaming.scope import git_output, project_of

_CWD = re.compile(rb'"cwd"\s*:\s*("(?:[^"\\]|\\.){1,4000}")')
_OPENING_LINES, _LONGEST_LINE = 50, 1_000_000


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


def cwd_of(file: Path) -> str:
    """The folder that a session began in; empty if its opening names none."""
    opening: Iterable[bytes]

    with suppress(OSError, ValueError, zstandard.ZstdError), file.open("rb") as stream:
        if file.suffix == ".zst":
            with closing(zstandard.ZstdDecompressor().stream_reader(stream)) as plain:
                opening = [plain.read(_LONGEST_LINE // 10)]
        else:
            opening = islice(iter(lambda: stream.readline(_LONGEST_LINE), b""), _OPENING_LINES)
        if found := next(filter(None, map(_CWD.search, opening)), None):
            return str(json.loads(found[1]))
    return ""


def _kept_sessions(root: Path) -> Iterator[tuple[Path, str]]:
    claude = (one for one in places.claude_projects().glob("*/*.jsonl") if not one.name.startswith("agent-"))
    for file in (*claude, *_codex_files(), *places.pi_sessions().glob("*/*.jsonl")):
        if file.is_file():
            yield file, cwd_of(file)
    for project in places.gemini_projects().glob("*"):
        cwd = str(root) if project.name == hashlib.sha256(bytes(root)).hexdigest() else ""
        with suppress(OSError):
            cwd = (project / ".project_root").read_text("utf-8", "replace").strip()
        yield from ((file, cwd) for file in project.glob("chats/session-*.json*"))


def _codex_files() -> Iterator[Path]:
    for name in ("sessions", "archived_sessions"):
        for file in (places.codex_home() / name).rglob("rollout-*.jsonl*"):
            if file.suffix == ".jsonl" or (file.suffix == ".zst" and not file.with_suffix("").exists()):
                yield file


def _common_folder(folder: Path) -> str:
    return git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")
