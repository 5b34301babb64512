"""Which project a folder belongs to.

The first answer comes from the remote or the folder's name. It is then kept in the data folder, for each store, so
that it outlasts a new remote or a move, and so that a second folder of the same name is known to be another.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from dreaming.errors import BadInput, DreamingError
from dreaming.places import worktrees
from dreaming.scope import NAME_LIMIT, git_output, project_of, remote_name
from dreaming.settings import Settings, save_private


@dataclass
class Checkout:
    """What is kept about one repository with its worktrees, or about one plain folder."""

    folder: str
    project: str
    marker: str = ""
    """Random, and also written inside `.git`, so that the repository is known again after a move."""
    names: list[str] = field(default_factory=list)
    """Each name that its remote or its folder has suggested."""
    places: list[str] = field(default_factory=list)
    """Its worktrees and earlier folders, in which old sessions ran."""
    doubt: str = ""
    """What could not be told, and how a person settles it."""
    told: bool = False


@dataclass(frozen=True)
class _Seen:
    """A folder as it is now."""

    folder: str
    top: str
    marker: str
    name: str
    remotes: list[str]


class Checkouts:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        store = _digest(settings.url.rstrip("/") or settings.database_url)
        self._file = settings.home / "checkouts" / f"{store}.json"

    def of(self, folder: str | Path) -> Checkout:
        seen = _look_at(Path(folder))
        kept = _same(self._read(), seen)
        is_as_before = kept and (kept.folder, kept.marker, kept.names[-1]) == (seen.folder, seen.marker, seen.name)
        if kept and is_as_before and seen.top in kept.places:
            return kept
        try:
            with self._changing() as checkouts:
                return self._settle(checkouts, seen)
        except (DreamingError, OSError):  # The store is away. What is asked of it next says so, and nothing is kept.
            return kept or Checkout(seen.folder, seen.name)

    def of_session(self, cwd: str, remote: str | None) -> tuple[str, bool]:
        """The project of a session, whose folder may be gone or on another machine, and whether that is a guess."""
        path, checkouts = Path(cwd), self._read()
        if path.is_absolute() and os.path.isdir(cwd) and (not remote or _top_of(path)):  # noqa: PTH112
            return self.of(path).project, False
        if remote:
            name = remote_name(remote)
            return next((one.project for one in checkouts if name in one.names), name), False
        places = {Path(place): one for one in checkouts for place in one.places}
        for above in (path, *path.parents) if path.is_absolute() else ():
            if above == Path.home():  # A repository of dotfiles does not own all that is under it.
                break
            if above in places and (above == path or places[above].marker):
                return places[above].project, False
            if os.path.exists(above / ".git"):  # noqa: PTH110
                return self.of(above).project, False
        name = project_of(cwd)
        return next((one.project for one in checkouts if name in one.names), name), True

    def choose(self, folder: Path, project: str) -> Checkout:
        """A person's word on which project a folder is."""
        self.of(folder)
        seen = _look_at(folder)
        with self._changing() as checkouts:
            kept = _same(checkouts, seen) or self._settle(checkouts, seen)
            kept.project, kept.doubt = project, ""
            return kept

    def merged(self, source: str, target: str) -> None:
        with self._changing() as checkouts:
            for one in checkouts:
                if one.project in (source, target):
                    one.project, one.doubt = target, ""

    def untold(self, project: str) -> Checkout | None:
        """A folder of the project with a doubt that nobody has been told."""
        return next((one for one in self._read() if one.project == project and one.doubt and not one.told), None)

    def mark_told(self, checkout: Checkout) -> None:
        with suppress(DreamingError, OSError), self._changing() as checkouts:
            for one in checkouts:
                one.told |= one.folder == checkout.folder

    def _settle(self, checkouts: list[Checkout], seen: _Seen) -> Checkout:
        kept = _same(checkouts, seen)
        others = [one for one in checkouts if one is not kept and one.folder != seen.folder]
        checkout = kept or Checkout(seen.folder, "")
        if seen.name not in checkout.names[-1:]:
            checkout.project, checkout.doubt = self._decide(seen, checkout.project, others)
            checkout.names, checkout.told = [*(one for one in checkout.names if one != seen.name), seen.name], False
        checkout.folder, checkout.marker = seen.folder, seen.marker
        checkout.places = sorted({*checkout.places, seen.folder, seen.top, *map(str, worktrees(seen.top))})
        checkouts[:] = [*others, checkout]
        return checkout

    def _decide(self, seen: _Seen, before: str, others: list[Checkout]) -> tuple[str, str]:
        """The project, and any doubt about it. A project that holds memory comes before a new one."""
        is_remote, name, doubt = seen.name in seen.remotes, seen.name, ""
        if not is_remote and (namesake := next((one for one in others if name in (one.project, *one.names)), None)):
            name = f"{name[: NAME_LIMIT - 7]}-{_digest(seen.folder)[:6]}"
            doubt = (
                f"Another folder, {namesake.folder}, is also called {seen.name}, so this one is project {name}. "
                f"If they are the same work: dreaming projects use {quote(namesake.project)}"
            )
        clones = [one.project for one in others if is_remote and name in one.names]
        candidates = list(dict.fromkeys(filter(None, [before, name, *clones, *seen.remotes])))
        stored = self._stored() if len(candidates) > 1 else {}
        project = next((stored[one] for one in candidates if one in stored), name)
        if project == stored.get(name, name):
            return project, doubt
        return project, (
            f"This folder keeps the memory of project {project}, though it now goes by {name}. To rename the project "
            f"for everyone: dreaming projects merge {quote(project)} {quote(name)}. "
            f"If this is other work: dreaming projects use {quote(name)}"
        )

    def _stored(self) -> dict[str, str]:
        """Each name that leads to a project in the store, with that project."""
        from dreaming.client.projects import list_projects

        found = list_projects(self._settings, timeout=3)  # A hook may be waiting.
        return {name: one.name for one in found for name in (one.name, *one.aliases)}

    def _read(self) -> list[Checkout]:
        try:
            return [Checkout(**one) for one in json.loads(self._file.read_bytes())]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except (OSError, ValueError, TypeError) as error:
            raise BadInput(f"{self._file} cannot be read: {error}. Remove it, and see `dreaming projects`.") from error

    @contextmanager
    def _changing(self) -> Iterator[list[Checkout]]:
        from filelock import FileLock

        for folder in (self._settings.home, self._file.parent):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self._file.with_suffix(".lock")):
            yield (checkouts := self._read())
            save_private(self._file, [vars(one) for one in checkouts])


def _same(checkouts: list[Checkout], seen: _Seen) -> Checkout | None:
    """The one in this folder, unless another repository has taken its place; else one that has moved here."""
    here = (one for one in checkouts if one.folder == seen.folder and one.marker in ("", seen.marker))
    moved = (one for one in checkouts if seen.marker and one.marker == seen.marker and not _still_there(one))
    return next(here, None) or next(moved, None)


def _still_there(checkout: Checkout) -> bool:
    return _top_of(Path(checkout.folder)) != "" and _look_at(Path(checkout.folder)).marker == checkout.marker


def _look_at(folder: Path) -> _Seen:
    paths = git_output(folder, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel")
    if not paths:
        plain = str(folder.resolve())
        return _Seen(plain, plain, "", Path(plain).name[:NAME_LIMIT] or "default", [])
    common, _, top = paths.partition("\n")
    main = Path(common.removesuffix("/.git"))
    lines = git_output(folder, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = {key: remote_name(url) for key, _, url in (line.partition(" ") for line in lines) if url}
    name = remotes.get("remote.origin.url") or main.name[:NAME_LIMIT] or "default"
    return _Seen(str(main), str(Path(top)), _marker(Path(common, "dreaming-id")), name, list(remotes.values()))


def _marker(file: Path) -> str:
    with suppress(OSError):  # It is there already, or the repository is read-only and cannot be followed.
        if not file.exists():
            with file.open("x") as stream:
                stream.write(os.urandom(8).hex())
    try:
        return file.read_bytes().decode("ascii", "replace").strip()
    except OSError:
        return ""


def _top_of(folder: Path) -> str:
    return git_output(folder, "rev-parse", "--show-toplevel")


def _digest(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=6).hexdigest()
