"""Keeping files of one person or one machine out of git, through the clone's own `info/exclude`."""

import re
from collections.abc import Collection
from pathlib import Path

from dreaming.files.block import rows_of
from dreaming.files.disk import TextFile
from dreaming.scope import git_output


def seen_by_git(folder: Path, names: Collection[str]) -> tuple[set[str], set[str]]:
    """Of the files with these names: those that git tracks, and those that `git add` would take up."""

    def listed(*which: str) -> set[str]:
        return set(git_output(folder, "--literal-pathspecs", "ls-files", "-z", *which, "--", *names).split("\0")) - {""}

    return (listed("--cached"), listed("--others", "--exclude-standard")) if names else (set(), set())


def exclude(folder: Path, names: Collection[str], *, undo: bool = False) -> None:
    place = git_output(folder, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
    if not (place and names):
        return
    file, prefix = TextFile.read(Path(place)), git_output(folder, "rev-parse", "--show-prefix")
    patterns = {"/" + re.sub(r"[*?\[\\]", r"\\\g<0>", prefix + name) for name in names}
    rows = rows_of(file.text)
    if undo:
        file.write("".join(row for row in rows if row.rstrip("\r\n") not in patterns))
    elif added := sorted(patterns - {row.rstrip("\r\n") for row in rows}):
        gap = "\n" if rows and not file.text.endswith("\n") else ""
        file.write(file.text + gap + "".join(f"{pattern}\n" for pattern in added))
