"""Connections and transactions, alike on SQLite and PostgreSQL."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, Unavailable
from dreaming.settings import Settings
from dreaming.store import migrations
from dreaming.store.writers import Writers

_TAKE, _SHARE = (text(f"SELECT pg_advisory_xact_lock{kind}(CAST(:key AS bigint))") for kind in ("", "_shared"))


class Store:
    def __init__(self, url: str | URL) -> None:
        self.engine = _connect(_parse(url))
        self._writer = self.engine.execution_options(writing=True)
        # On PostgreSQL each statement sees its own moment anyway, and BEGIN and ROLLBACK are a round trip each.
        bare = self.engine.name == "postgresql"
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT") if bare else self.engine
        self._hasty = _hasty(self.engine)
        self._writers = Writers(str(self.engine.url.database)) if self.engine.name == "sqlite" else None
        self.write_failed = False
        """Set when a write fails in this process, and cleared by `ops.doctor.write_problem`."""

    @classmethod
    def at(cls, settings: Settings) -> "Store":
        """The configured store, in whatever format it has."""
        return cls(settings.database_url or URL.create("sqlite", database=str(settings.home / "dreaming.db")))

    @classmethod
    def open(cls, settings: Settings) -> "Store":
        """The configured store, made or upgraded as needed."""
        store = cls.at(settings)
        store.upgrade()
        return store

    def upgrade(self) -> None:
        with self.read() as db:
            if migrations.is_current(db.connection()):
                return
        with self.write() as db:
            lock(db, "schema")
            migrations.upgrade(db.connection())

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self._explained(), Session(self._reader, expire_on_commit=False, autoflush=False) as db:
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """A read in which every query sees the same moment. SQLite's transactions do as they are."""
        steady = {"isolation_level": "REPEATABLE READ"} if self.engine.name == "postgresql" else {}
        with self._explained(), Session(self.engine.execution_options(**steady)) as db:
            yield db

    @contextmanager
    def write(self, *, urgent: bool = False) -> Iterator[Session]:
        """One transaction, committed at the end. Never hold it during a model call.

        An `urgent` one may run in the middle of a long run, so it must not touch memory. See `Writers`.
        """
        turn = self._writers.turn(urgent) if self._writers else nullcontext()
        info = {"writers": self._writers}
        try:
            with self._explained(), turn, Session(self._writer, expire_on_commit=False, info=info) as db:
                yield db
                db.commit()
        except Unavailable:
            self.write_failed = True
            raise

    @contextmanager
    def write_if_free(self) -> Iterator[Session]:
        """For bookkeeping: it raises Unavailable if a writer is busy, and does not wait for the disk."""
        with self._explained(), Session(self._hasty) as db, db.begin():
            if self.engine.name == "postgresql":
                db.connection().exec_driver_sql("SET LOCAL lock_timeout = 5; SET LOCAL synchronous_commit = off")
            yield db

    def scrub(self) -> list[str]:
        """Remove deleted rows from the database's files. Returns what remains, in sentences."""
        from dreaming.store.scrub import scrub_postgresql, scrub_sqlite

        with self._explained():
            return scrub_sqlite(self._hasty) if self.engine.name == "sqlite" else scrub_postgresql(self.engine)

    def close(self) -> None:
        self.engine.dispose()
        self._hasty.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, InterfaceError, PoolTimeout) as error:
            if not _is_outage(error):
                raise
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            place = self.engine.url.set(query={}).render_as_string(hide_password=True)
            raise Unavailable(f"The database at {place} cannot be used: {cause}. Try `dreaming doctor`.") from error


def lock(db: Session, name: str, *, shared: bool = False) -> None:
    """Wait for every other writer that holds `name`, unless both share it, and hold it until this transaction ends."""
    if db.get_bind().dialect.name == "postgresql":
        db.execute(_SHARE if shared else _TAKE, {"key": zlib.crc32(name.encode())})


def give_way(db: Session) -> bool:
    """If an urgent write waits on SQLite, commit and let it through. Returns whether the transaction was split."""
    writers: Writers | None = db.info.get("writers")
    return writers is not None and writers.give_way(db.commit)


def _is_outage(error: Exception) -> bool:
    """The other kinds of error are our own bugs. SQLite reports a damaged file as the base class."""
    read_only = getattr(getattr(error, "orig", None), "sqlstate", None) == "25006"  # As after a failover.
    return (
        read_only or type(error) is DatabaseError or isinstance(error, OperationalError | InterfaceError | PoolTimeout)
    )


def _parse(url: str | URL) -> URL:
    expected = "DREAMING_DATABASE_URL must be like postgresql://user:password@host/name or sqlite:///path."
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError) as error:
        raise BadInput(expected) from error
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise BadInput(expected)
    return parsed


def _connect(url: URL) -> Engine:
    # Parameters are users' text, which must not reach a log by way of an error message.
    if url.get_backend_name() == "postgresql":
        return create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=10,
            # Behind PgBouncer, a prepared statement would be missing from the next transaction's connection.
            connect_args={"connect_timeout": 5, "prepare_threshold": None},
        )
    _create_private(Path(str(url.database)))
    engine = create_engine(url, hide_parameters=True, pool_size=10, max_overflow=-1, connect_args={"timeout": 120})
    event.listen(engine, "connect", _configure_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _hasty(engine: Engine) -> Engine:
    if engine.name != "sqlite":
        return engine
    hasty = create_engine(engine.url, hide_parameters=True, max_overflow=-1, connect_args={"timeout": 0.005})
    event.listen(hasty, "connect", _configure_sqlite)
    event.listen(hasty, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
    event.listen(hasty, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return hasty


def _create_private(file: Path) -> None:
    """Make the file in WAL mode before anyone can open it: changing mode later ignores the busy timeout."""
    import sqlite3
    import tempfile
    from contextlib import closing, suppress

    try:
        if file.exists():
            return
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:  # Windows cannot reopen a temporary file.
            (fresh := Path(folder, file.name)).touch(0o600)
            with closing(sqlite3.connect(fresh)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
            with suppress(OSError):  # Another process won, or links are not supported and SQLite makes it.
                file.hardlink_to(fresh)
    except OSError as error:
        raise BadInput(f"Cannot make the database {file}: {error.strerror}. Check DREAMING_HOME.") from error


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # We say BEGIN ourselves.
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")
