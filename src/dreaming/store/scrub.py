"""Getting deleted rows out of the database's own files, without keeping other callers waiting for long."""

import time
from collections.abc import Callable
from contextlib import closing

from sqlalchemy import Connection, Engine, text

from dreaming.store.tables import TABLES

PATIENCE = 5.0
"""Seconds to wait for others to let go of the old rows."""
LARGEST = 256 << 20
"""The bytes of the largest table that is rewritten, since nobody can use it meanwhile."""
_OLDER = text("""SELECT count(*) FROM pg_stat_activity WHERE pid != pg_backend_pid() AND (
    age(backend_xid) > age(CAST(:mark AS xid))
    OR datname = current_database() AND age(backend_xmin) > age(CAST(:mark AS xid)))""")
_FILE = text("SELECT pg_relation_filenode(CAST(:name AS regclass)), pg_total_relation_size(CAST(:name AS regclass))")
_OUT_OF_REACH = (
    "PostgreSQL's write-ahead log holds the text until its files are reused, and so do its archives and replicas."
)


def scrub_sqlite(engine: Engine) -> list[str]:
    """Returns what remains. Deleting has overwritten the pages, but their old versions are in the log."""
    with closing(engine.raw_connection()) as connection:

        def emptied() -> bool:
            cursor = connection.cursor()
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return not cursor.fetchall()[0][0]

        if _in_time(emptied):
            return []
    return [f"{engine.url.database} was being read, so its files hold the text until every process has closed it."]


def scrub_postgresql(engine: Engine) -> list[str]:
    """Returns what remains. Only rewriting a table removes old rows, and not those that a transaction can still see."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        mark = db.scalar(text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)"))
        left = [table.name for table in TABLES if "project" in table.c or table.name in ("projects", "tokens")]

        def rewritten() -> bool:
            left[:] = [name for name in left if not _rewrite(db, name)]
            return all(db.execute(_FILE, {"name": name}).one()[1] > LARGEST for name in left)

        if _in_time(lambda: not db.scalar(_OLDER, {"mark": mark})):
            _in_time(rewritten)
            left += [] if _in_time(lambda: _rewrite(db, "pg_statistic")) else ["pg_statistic"]
    command = f"VACUUM (FULL, ANALYZE) {', '.join(left)}"
    later = f"Some tables were in use, too large or not ours, so their files hold the text until you run: {command}"
    return [later, _OUT_OF_REACH] if left else [_OUT_OF_REACH]


def _rewrite(db: Connection, table: str) -> bool:
    """The planner's statistics hold samples of the rows, so they are taken again."""
    file, size = db.execute(_FILE, {"name": table}).one()
    if size > LARGEST:
        return False
    db.exec_driver_sql(f"VACUUM (FULL, ANALYZE, SKIP_LOCKED) {table}")
    return bool(db.execute(_FILE, {"name": table}).one()[0] != file)


def _in_time(attempt: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE
    while not (worked := attempt()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return worked
