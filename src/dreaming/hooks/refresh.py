"""Bringing the copy of the triggers up to date, from the store or the team server."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dreaming.errors import Forbidden, Unauthorized
from dreaming.hooks.copy import FORMAT, KINDS, Copy, stamp_of
from dreaming.hooks.folder import HookFolder, save_text
from dreaming.hooks.start import SERVER_SECONDS, settings_of, sqlite_file
from dreaming.scope import Scope
from dreaming.settings import Settings
from dreaming.triggers import WATCHES
from dreaming.triggers.telling import armed

# The query of `reminders.armed`, which cannot be imported quickly. A test holds the two to the same answer.
_TRIGGERED = """SELECT id, version, text, reason, triggers, trial, until, branch, folder FROM memories
    WHERE status = 'active' AND triggers != '[]' AND (agent IS NULL OR agent = :agent)
    AND (project = :project AND (user IS NULL OR user = :user) OR user = :user AND kind = 'preference')
    ORDER BY project != :project, trial, pinned DESC, support DESC, id DESC"""


def refresh_soon(home: HookFolder, agent: str) -> None:
    """At once from a SQLite store, and else in the background, so that a server is never in a command's way."""
    settings, project = settings_of(home)
    if not _from_sqlite(home, settings, Scope(project, settings.user or None, agent)):
        old = Copy(str(home.folder), agent)
        _write(home, agent, {kind: old.rows(kind) for kind in KINDS}, {})  # It counts as fresh for a while.
        home.wake("refresh", agent)


def refresh(home: HookFolder, agent: str) -> None:
    """If it fails, the old copy stays in use, unless the server no longer lets us have it."""
    settings, project = settings_of(home)
    scope = Scope(project, settings.user or None, agent)
    try:
        if not _from_sqlite(home, settings, scope):
            _write(home, agent, _armed(_fetched(settings, scope)), {})
    except (Unauthorized, Forbidden):
        _write(home, agent, _armed([]), {})
        raise


def drop_copies(settings: Settings) -> None:
    """After a purge, from every checkout of this machine. Its next hook makes a new one."""
    for file in settings.home.glob("hooks/*/triggers/*"):
        file.unlink(missing_ok=True)


def _fetched(settings: Settings, scope: Scope) -> list[dict[str, Any]]:
    if settings.url:
        from dreaming.client.server import Server

        return list(Server.of(settings, SERVER_SECONDS).get("/v1/triggers", **vars(scope))["items"])
    from dreaming.reminders.armed import triggered
    from dreaming.store.database import Store

    with closing(Store.open(settings)) as store, store.read() as db:
        return [memory.model_dump(mode="json") for memory in triggered(db, scope)]


def _from_sqlite(home: HookFolder, settings: Settings, scope: Scope) -> bool:
    """Returns whether that worked. Where it did not, the store itself upgrades its format or says what is wrong."""
    if settings.url or not (file := sqlite_file(settings)):
        return False
    about = {"store": str(file), "stamp": stamp_of(str(file))}
    with suppress(sqlite3.Error):
        _write(home, str(scope.agent), _armed(_read(file, scope) if file.exists() else []), about)
        return True
    return False


def _read(file: Path, scope: Scope) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=1)) as db:
        db.row_factory = sqlite3.Row
        return [dict(row, triggers=json.loads(row["triggers"])) for row in db.execute(_TRIGGERED, vars(scope))]


def _armed(memories: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    rows: dict[str, list[Any]] = {kind: [] for kind in KINDS}
    for memory in memories:
        until = memory["until"] and datetime.fromisoformat(memory["until"]).replace(tzinfo=UTC).timestamp()
        for one in armed(memory, until):
            rows[WATCHES[one.on]].append(one)
    return rows


def _write(home: HookFolder, agent: str, rows: dict[str, list[Any]], about: dict[str, str]) -> None:
    lines = [{"format": FORMAT, **about}, *(rows[kind] for kind in KINDS)]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    save_text(Path(Copy(str(home.folder), agent).file), text)
