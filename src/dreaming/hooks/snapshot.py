"""The brief, read straight from a SQLite store: loading SQLAlchemy takes longer than a start hook may."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from dreaming.errors import Unavailable
from dreaming.recall import notes
from dreaming.recall.brief import brief as notes_of
from dreaming.scope import Scope
from dreaming.sessions.withheld import Ask

_MIGRATIONS = Path(__file__).parents[1] / "store" / "migrations" / "versions"


def brief(file: Path, scope: Scope, budget: int, now: datetime) -> tuple[str, dict[str, int]]:
    """Its text, and the version of each memory in it."""
    with asking(file) as ask:
        found, beyond = notes_of(ask, scope, (), budget, now)
    kept, left_out = notes.fit(found, budget, beyond)
    given = {note.about.id: note.about.version for note in kept if isinstance(note.about, notes.ServedMemory)}
    return notes.text_of(kept, left_out, budget), given


@contextmanager
def asking(file: Path) -> Iterator[Ask]:
    newest = max(file.name[:4] for file in _MIGRATIONS.glob("[0-9]*.py"))
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=1)) as db:
            db.execute("BEGIN")
            if db.execute("SELECT version_num FROM alembic_version").fetchall() != [(newest,)]:
                raise Unavailable("The store has another format.")
            yield lambda query, values: db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise Unavailable(f"{file} cannot be read: {error}.") from error


def current_name(file: Path, project: str) -> str:
    """The project's name, or that of the one into which it was merged. A store that cannot be read says so later."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=1)) as db:
        for (target,) in db.execute("SELECT project FROM project_aliases WHERE name = ?", [project]):
            return str(target)
    return project
