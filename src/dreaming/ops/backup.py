"""Backups: a zip archive with a manifest, and one file of JSON lines for each table."""

import base64
import os
import tempfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import orjson
import sqlalchemy as sql
from pydantic import BaseModel
from sqlalchemy import Table, insert, literal, select, text
from sqlalchemy.exc import DataError, IntegrityError
from sqlalchemy.orm import Session
from sqlalchemy.types import UserDefinedType

from dreaming.errors import BadInput
from dreaming.store import migrations
from dreaming.store.copying import batches
from dreaming.store.database import Store, lock

_MANIFEST = "manifest.json"
_BATCH_BYTES = 8 * 1024 * 1024
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, DataError, IntegrityError)


class Manifest(BaseModel):
    dreaming_backup: Literal[1]
    revision: str
    """The schema that the rows have. A later release loads them into that one, and then migrates."""
    created_at: datetime
    rows: dict[str, int]


def back_up(store: Store, path: Path, now: datetime) -> Manifest:
    """The file appears only when it is whole, and only its owner can read it."""
    if path.exists():
        raise BadInput(f"{path} exists already. Name a new file.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                manifest = _write(store, file, now)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from error
    return manifest


def restore(store: Store, path: Path) -> Manifest:
    """In one transaction, so a failure leaves the store as it was."""
    try:
        with ZipFile(path) as archive, store.write() as db:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
            _prepare(db, manifest.revision)
            for table in _tables_at(manifest.revision):
                _load(db, table, archive, manifest.rows[table.name])
            migrations.upgrade(db.connection())
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise BadInput(
            f"{path} is damaged, or is not a Dreaming backup ({type(error).__name__}). Nothing was restored."
        ) from error
    return manifest


def _write(store: Store, file: IO[bytes], now: datetime) -> Manifest:
    with store.snapshot() as db, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        revision = _revision(db)
        if revision is None:
            raise BadInput("There is no store to back up. Check DREAMING_DATABASE_URL and DREAMING_HOME.")
        rows = {table.name: _dump(db, table, archive) for table in _tables_at(revision)}
        manifest = Manifest(dreaming_backup=1, revision=revision, created_at=now, rows=rows)
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
    return manifest


def _dump(db: Session, table: Table, archive: ZipFile) -> int:
    count = 0
    with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as member:
        for batch in batches(db, table):
            member.writelines(map(_line_of, batch))
            count += len(batch)
    return count


def _revision(db: Session) -> str | None:
    migrations.is_current(db.connection())  # It refuses a store from a newer release.
    return migrations.revision_of(db.connection())


def _prepare(db: Session, revision: str) -> None:
    """Leave the store empty and at `revision`."""
    if revision not in migrations.REVISIONS:
        raise BadInput(f"This backup has format {revision}, from a newer Dreaming. Upgrade Dreaming first.")
    lock(db, "schema")
    present = _revision(db)
    tables = _tables_at(present) if present else []
    if used := [table.name for table in tables if db.scalar(select(literal(1)).select_from(table).limit(1))]:
        raise BadInput(
            f"The store is not empty (it has {', '.join(used)}), and a restore overwrites nothing. "
            "Point DREAMING_DATABASE_URL or DREAMING_HOME at a new one."
        )
    if present and present > revision:
        for table in reversed(tables):
            table.drop(db.connection())
        db.execute(text("DROP TABLE alembic_version"))
    migrations.upgrade(db.connection(), revision)


def _load(db: Session, table: Table, archive: ZipFile, expected: int) -> None:
    count = 0
    for batch in _stored_batches(archive, table):
        db.execute(insert(table), batch)
        count += len(batch)
    if count != expected:
        raise BadInput(f"The backup has {count} of its {expected} rows of {table.name}. Nothing was restored.")


def _stored_batches(archive: ZipFile, table: Table) -> Iterator[list[dict[str, Any]]]:
    with archive.open(f"{table.name}.jsonl") as member:
        while lines := member.readlines(_BATCH_BYTES):
            yield [_row_of(line, table) for line in lines]


class _JsonText(UserDefinedType[str]):
    """JSON moves as its text, which keeps a JSON null apart from an empty column."""

    cache_ok = True

    def column_expression(self, column: sql.ColumnElement[str]) -> sql.ColumnElement[str]:
        return sql.cast(column, sql.Text)


def _tables_at(revision: str) -> list[Table]:
    """The tables as that revision's migration makes them, parents first. Today's classes may differ."""
    schema, scratch = sql.MetaData(), sql.create_engine("sqlite://")
    sql.event.listen(schema, "column_reflect", _make_neutral)
    with scratch.begin() as connection:
        migrations.upgrade(connection, revision)
        schema.reflect(connection)
    scratch.dispose()
    return [table for table in schema.sorted_tables if table.name != "alembic_version"]


def _line_of(row: dict[str, Any]) -> bytes:
    plain = {str(name): value for name, value in row.items()}
    return orjson.dumps(plain, default=lambda data: base64.b64encode(data).decode()) + b"\n"


def _row_of(line: bytes, table: Table) -> dict[str, Any]:
    row = orjson.loads(line)
    return {column.name: _value(row[column.name], column.type) for column in table.columns}


def _value(written: Any, kind: object) -> Any:
    if written is not None and isinstance(kind, sql.LargeBinary):
        return base64.b64decode(written)
    if written is not None and isinstance(kind, sql.DateTime):
        return datetime.fromisoformat(written)
    return written


def _make_neutral(_inspector: object, _table: Table, column: dict[str, Any]) -> None:
    column["type"] = _JsonText() if isinstance(column["type"], sql.JSON) else column["type"].as_generic()
