"""The brief, read straight from a SQLite store.

Loading SQLAlchemy takes longer than a start hook may, and a saved brief could be stale. So the queries of
`recall.brief` stand here a second time, and a test holds the two to the same text.
"""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from dreaming.errors import Unavailable
from dreaming.recall import notes
from dreaming.recall.notes import Note, ServedMemory
from dreaming.scope import Scope

_MIGRATIONS = Path(__file__).parents[1] / "store" / "migrations" / "versions"
_SERVED = "status = 'active' AND (agent IS NULL OR agent = :agent)"
_OURS = "project = :project AND (user IS NULL OR user = :user)"
_OWN = "user IS NOT NULL AND kind = 'preference'"
_FOLLOWED = "project != :project AND user = :user AND kind = 'preference'"
_MEMORIES = f"SELECT {', '.join(ServedMemory._fields)}, version FROM memories WHERE {_SERVED}"
_RANKING = "pinned DESC, origin = 'human' DESC, support DESC, event_at DESC, id DESC"
_DISPUTES = "SELECT memory_id, targets FROM changes WHERE project = :of AND state = 'pending' AND op = 'supersede'"
_OPEN = f"""SELECT worklog, saved_at FROM checkpoints
    WHERE {_OURS} AND closed_at IS NULL AND (agent IS NULL OR agent = :agent OR handed_over)
    ORDER BY saved_at DESC LIMIT 1"""
_LAST = f"""SELECT worklog, ended_at FROM sessions
    WHERE {_OURS} AND ended_at > :since AND summary != '' AND (agent IS NULL OR agent = :agent)
    ORDER BY ended_at DESC LIMIT 1"""


def brief(file: Path, scope: Scope, budget: int, now: datetime) -> tuple[str, dict[str, int]]:
    """Its text, and the version of each memory in it."""
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=1)) as db:
            db.execute("BEGIN")
            snapshot = _Snapshot(db, scope)
            groups, beyond = snapshot.groups(budget, now)
    except sqlite3.Error as error:
        raise Unavailable(f"{file} cannot be read: {error}.") from error
    kept, left_out = notes.fit(groups, budget, beyond)
    given = {note.about.id: snapshot.versions[note.about.id] for note in kept if isinstance(note.about, ServedMemory)}
    return notes.text_of(kept, left_out, budget), given


def current_name(file: Path, project: str) -> str:
    """The project's name, or that of the one into which it was merged. A store that cannot be read says so later."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=1)) as db:
        for (target,) in db.execute("SELECT project FROM project_aliases WHERE name = ?", [project]):
            return str(target)
    return project


class _Snapshot:
    def __init__(self, db: sqlite3.Connection, scope: Scope) -> None:
        self._db, self._scope = db, scope
        self.versions: dict[str, int] = {}
        newest = max(file.name[:4] for file in _MIGRATIONS.glob("[0-9]*.py"))
        if self._ask("SELECT version_num FROM alembic_version") != [(newest,)]:
            raise Unavailable("The store has another format.")

    def groups(self, budget: int, now: datetime) -> tuple[list[list[Note]], int]:
        most, share = min(budget // 10 + 1, 1000), max(budget // 100, 1)
        parts = [f"{_OURS} AND {_OWN}", _FOLLOWED, f"{_OURS} AND NOT ({_OWN})"]
        own, followed, lessons = (
            self._memories(f"{part} AND tier = 'hot' ORDER BY {_RANKING} LIMIT {most}") for part in parts
        )
        counts = (f"SELECT count(*) FROM memories WHERE {_SERVED} AND {part} AND tier = 'hot'" for part in parts)
        profile = _distinct(own + followed)
        groups = self._with_rivals(_distinct(profile[:share] + lessons + profile[share:]))
        if unfinished := self._unfinished(now, budget // 4):
            groups.insert(min(share, len(profile)), [Note(None, unfinished)])
        return groups, sum(max(self._ask(count)[0][0] - most, 0) for count in counts)

    def _with_rivals(self, memories: list[ServedMemory]) -> list[list[Note]]:
        disputes = defaultdict(set)
        for project in {memory.project for memory in memories}:
            for winner, targets in self._ask(_DISPUTES, of=project):
                for loser in set(json.loads(targets)) - {winner}:
                    disputes[winner].add(loser)
                    disputes[loser].add(winner)
        wanted = json.dumps([rival for memory in memories for rival in disputes[memory.id]])
        named = f"id IN (SELECT value FROM json_each(:ids)) AND ({_OURS} OR {_FOLLOWED})"
        known = {memory.id: memory for memory in (*memories, *self._memories(named, ids=wanted))}

        def rivals(memory: ServedMemory) -> list[ServedMemory]:
            return [known[one] for one in sorted(disputes[memory.id]) if one in known]

        return [[notes.memory_note(one, rivals(one)) for one in (memory, *rivals(memory))] for memory in memories]

    def _unfinished(self, now: datetime, tokens: int) -> str:
        since = f"{now - timedelta(days=7):%Y-%m-%d %H:%M:%S.%f}"
        rows = self._ask(_OPEN) or [row for row in self._ask(_LAST, since=since) if json.loads(row[0]).get("next")]
        return "".join(notes.unfinished_text(json.loads(worklog), _moment(at), tokens) for worklog, at in rows)

    def _memories(self, where: str, **more: str) -> list[ServedMemory]:
        found = []
        for *columns, version in self._ask(f"{_MEMORIES} AND {where}", **more):
            memory = ServedMemory(*columns)
            found.append(memory._replace(event_at=_moment(str(memory.event_at))))
            self.versions[memory.id] = version
        return found

    def _ask(self, query: str, **more: str) -> list[Any]:
        return self._db.execute(query, vars(self._scope) | more).fetchall()


def _distinct(memories: list[ServedMemory]) -> list[ServedMemory]:
    first: dict[str, ServedMemory] = {}
    for memory in memories:
        first.setdefault(memory.text, memory)
    return list(first.values())


def _moment(stored: str) -> datetime:
    return datetime.fromisoformat(stored).replace(tzinfo=UTC)
