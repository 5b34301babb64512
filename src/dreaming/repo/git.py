"""Read-only questions to git."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dreaming.errors import BadInput

HISTORY = 5000
"""Commits looked at."""
# A repository's own configuration can name programs for git to run; these settings switch that off.
_SAFE = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "--no-optional-locks")


@dataclass(frozen=True)
class FileChange:
    at: datetime
    status: str
    """`A`, `M`, `D` or `R`."""
    path: str
    new_path: str
    old_blob: str


class Git:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has_commits(self) -> bool:
        try:
            return bool(self._run("rev-parse", "--verify", "-q", "HEAD", allowed=(0, 1, 128)))
        except FileNotFoundError:
            return False

    def files(self) -> list[str]:
        """Tracked ones, and new ones that are not ignored."""
        return self._names("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def ignored(self, paths: list[str]) -> set[str]:
        names = os.fsencode("\0".join(paths))
        return set(self._names("check-ignore", "-z", "--no-index", "--stdin", stdin=names, allowed=(0, 1, 128)))

    def changes(self, now: datetime) -> Iterator[FileChange]:
        """Newest first, beginning with what is staged."""
        shape = ("--raw", "-z", "-M", "--no-abbrev", "--relative", "--diff-filter=DMR")
        staged = self._names("diff-index", "--cached", *shape, "HEAD")
        merges = ("--first-parent", "--diff-merges=first-parent")
        words = iter(staged + self._names("log", f"-{HISTORY}", *merges, "--format=%ct", *shape))
        for word in words:
            if not word.strip().startswith(":"):
                now = datetime.fromtimestamp(int(word), UTC)
                continue
            _, _, old_blob, _, status = word.split()
            path = next(words)
            yield FileChange(now, status[0], path, next(words) if status[0] == "R" else "", old_blob)

    def text_of(self, name: str) -> str:
        return self._run("cat-file", "blob", name, allowed=(0, 128)).decode(errors="replace")

    def _names(self, *arguments: str, stdin: bytes = b"", allowed: tuple[int, ...] = (0,)) -> list[str]:
        output = self._run(*arguments, stdin=stdin, allowed=allowed)
        return [name for name in output.decode(errors="replace").split("\0") if name.strip()]

    def _run(self, *arguments: str, stdin: bytes = b"", allowed: tuple[int, ...] = (0,)) -> bytes:
        try:
            command = ["git", "-C", str(self._folder), *_SAFE, *arguments]
            done = subprocess.run(command, input=stdin, capture_output=True, timeout=300)
        except subprocess.TimeoutExpired as error:
            raise BadInput(f"git {arguments[0]} took over 300 s in {self._folder}.") from error
        if done.returncode not in allowed:
            raise BadInput(f"git cannot read {self._folder}: {done.stderr.decode(errors='replace').strip()[:300]}")
        return done.stdout
