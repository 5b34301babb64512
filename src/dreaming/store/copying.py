"""Copying rows between stores, whichever databases they are on."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Table, insert, select
from sqlalchemy.orm import Session

from dreaming.store.tables import TABLES


def copy_project(source: Session, target: Session, project: str) -> None:
    for table in TABLES:
        if (owner := table.c.name if table.name == "projects" else table.c.get("project")) is not None:
            for batch in batches(source, table, owner == project):
                target.execute(insert(table), batch)


def batches(db: Session, table: Table, *filters: Any) -> Iterator[list[dict[str, Any]]]:
    """Small enough that a batch of transcripts fits in memory."""
    size = 20 if table.name == "sessions" else 2000
    for rows in db.execute(select(table).where(*filters).execution_options(yield_per=size)).mappings().partitions():
        yield [dict(row) for row in rows]
