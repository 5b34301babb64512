"""How rows are written in a backup, for any revision of the schema and either database."""

import base64
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import JSON, ColumnElement, DateTime, LargeBinary, MetaData, Table, Text, cast, create_engine, event
from sqlalchemy.types import UserDefinedType

from dreaming.store import migrations


class _JsonText(UserDefinedType[str]):
    """JSON moves as its text, which keeps a JSON null apart from an empty column."""

    cache_ok = True

    def column_expression(self, column: ColumnElement[str]) -> ColumnElement[str]:
        return cast(column, Text)


def tables_at(revision: str) -> list[Table]:
    """The tables as that revision's migration makes them, parents first. Today's classes may differ."""
    schema, scratch = MetaData(), create_engine("sqlite://")
    event.listen(schema, "column_reflect", _make_neutral)
    with scratch.begin() as connection:
        migrations.upgrade(connection, revision)
        schema.reflect(connection)
    scratch.dispose()
    return [table for table in schema.sorted_tables if table.name != "alembic_version"]


def line_of(row: dict[str, Any]) -> bytes:
    plain = {str(name): value for name, value in row.items()}
    return orjson.dumps(plain, default=lambda data: base64.b64encode(data).decode()) + b"\n"


def row_of(line: bytes, table: Table) -> dict[str, Any]:
    row = orjson.loads(line)
    return {column.name: _value(row[column.name], column.type) for column in table.columns}


def _value(written: Any, kind: object) -> Any:
    if written is not None and isinstance(kind, LargeBinary):
        return base64.b64decode(written)
    if written is not None and isinstance(kind, DateTime):
        return datetime.fromisoformat(written)
    return written


def _make_neutral(_inspector: object, _table: Table, column: dict[str, Any]) -> None:
    column["type"] = _JsonText() if isinstance(column["type"], JSON) else column["type"].as_generic()
