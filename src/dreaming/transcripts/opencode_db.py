"""OpenCode's database, read into the shape of its exports. `opencode.db/ID` names one session in it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dreaming.errors import BadInput, NotATranscript
from dreaming.transcripts.values import Record, embedded, mapping, string

MAGIC = b"SQLite format 3\0"
_TABLES = "SELECT count(*) FROM sqlite_master WHERE name IN ('session', 'message', 'part')"


def folders(database: Path) -> dict[str, str]:
    """The working folder of each session that no other session started."""
    with _opened(database) as db:
        rows = db.execute("SELECT id, directory FROM session WHERE parent_id IS NULL")
        return {string(session_id): string(folder) for session_id, folder in rows}


def exports(database: Path, session_id: str | None = None) -> Iterator[Record]:
    with _opened(database) as db:
        chosen = "SELECT * FROM session WHERE :id IS NULL OR id = :id ORDER BY time_created"
        for session in db.execute(chosen, {"id": session_id}).fetchall():
            yield {"info": _info(dict(session)), "messages": _messages(db, session["id"])}


def _info(row: Record) -> Record:
    return {
        "id": row["id"],
        "directory": row.get("directory"),
        "parentID": row.get("parent_id"),
        "revert": embedded(row.get("revert")),
        "permission": mapping(embedded(f'{{"rules": {row.get("permission")}}}')).get("rules"),
        "time": {"created": row["time_created"]},
    }


def _messages(db: sqlite3.Connection, session_id: str) -> list[Record]:
    rows = db.execute("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", [session_id])
    messages: dict[str, Record] = {
        key: {"info": mapping(embedded(data)) | {"id": key}, "parts": []} for key, data in rows
    }
    for key, data in db.execute("SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", [session_id]):
        if key in messages:
            messages[key]["parts"].append(embedded(data))
    return list(messages.values())


@contextmanager
def _opened(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
            if db.execute(_TABLES).fetchone()[0] < 3:
                raise NotATranscript("it is a database, but not OpenCode's")
            db.row_factory = sqlite3.Row
            yield db
    except sqlite3.Error as error:
        raise BadInput(f"the database gave an error ({error})") from error
