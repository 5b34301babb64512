"""Looking over a checkout."""

import os
from datetime import datetime
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.repo import manifests
from dreaming.repo.facts import RepoFacts
from dreaming.repo.git import FileChange, Git

MANIFEST_VERSIONS = 300
"""Old versions of manifests that are read."""
_GENERATED = {".git", ".venv", "venv", "node_modules", "__pycache__", "dist", "build", "target", "generated"}


def survey(folder: Path, now: datetime) -> RepoFacts:
    if not folder.is_dir():
        raise BadInput(f"The repository {folder} is not a folder.")
    git = Git(folder)
    if not git.has_commits():
        present, all_parsed = _present(folder, _walk(folder))
        return RepoFacts(present=sorted(present), all_parsed=all_parsed)
    files, changes = git.files(), list(git.changes(now))
    present, all_parsed = _present(folder, [file for file in files if os.path.lexists(folder / file)])
    gone = _lost_files(git, folder, files, changes, now)
    if all_parsed:
        gone |= {name: at for name, at in _once_declared(git, files, changes, now).items() if name not in present}
    renamed = {old: new for old, new in _renames(changes).items() if f"path:{old}" in gone and f"path:{new}" in present}
    return RepoFacts(present=sorted(present), gone=gone, renamed=renamed, has_history=True)


def _walk(folder: Path) -> list[str]:
    files = []
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _GENERATED]
        files += [Path(root, name).relative_to(folder).as_posix() for name in names]
    return [os.fsencode(file).decode(errors="replace") for file in files]


def _present(folder: Path, files: list[str]) -> tuple[set[str], bool]:
    """The names that exist, and whether every manifest could be read."""
    found = {file: _declared_in(folder, file) for file in files if manifests.is_manifest(file)}
    # Test fixtures are often broken on purpose, so only a broken manifest near the top counts.
    parsed = all(names is not None or file.count("/") > 2 for file, names in found.items())
    return {f"path:{file}" for file in files}.union(*filter(None, found.values())), parsed


def _declared_in(folder: Path, file: str) -> set[str] | None:
    try:
        return manifests.declared(file, (folder / file).read_text(encoding="utf-8", errors="replace"))
    except OSError:
        return None


def _lost_files(
    git: Git, folder: Path, files: list[str], changes: list[FileChange], now: datetime
) -> dict[str, datetime]:
    left = dict.fromkeys(files, now) | {one.path: one.at for one in reversed(changes) if one.status in "DR"}
    lost = [
        path for path in left if not _GENERATED.intersection(path.split("/")) and not os.path.lexists(folder / path)
    ]
    ignored = git.ignored(lost) if lost else set()
    return {f"path:{path}": left[path] for path in lost if path not in ignored}


def _once_declared(git: Git, files: list[str], changes: list[FileChange], now: datetime) -> dict[str, datetime]:
    """Each name in an earlier version of a manifest, with when the last such version was replaced."""
    versions = [(file, f"HEAD:./{file}", now) for file in files if manifests.is_manifest(file)]
    versions += [(one.path, one.old_blob, one.at) for one in changes if manifests.is_manifest(one.path)]
    names: dict[str, datetime] = {}
    for path, blob, until in reversed(versions[:MANIFEST_VERSIONS]):
        names |= dict.fromkeys(manifests.declared(path, git.text_of(blob)) or (), until)
    return names


def _renames(changes: list[FileChange]) -> dict[str, str]:
    """Followed to the end. Newest first, so where a file went next is already known."""
    moved: dict[str, str] = {}
    for change in changes:
        if change.status == "R":
            moved.setdefault(change.path, moved.get(change.new_path, change.new_path))
    return moved
