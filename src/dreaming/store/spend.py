"""What model calls have cost."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select
from sqlalchemy.orm import Session

from dreaming.records import Usage
from dreaming.store.tables.sessions import CallRow

_SUMMED = ("prompt_chars", "prompt_tokens", "completion_tokens", "cost")
_TOTALS = select(
    func.count(), func.count(CallRow.cost), *(func.coalesce(func.sum(CallRow.__table__.c[name]), 0) for name in _SUMMED)
)
_SINCE = _TOTALS.where(CallRow.project == bindparam("project"), CallRow.at >= bindparam("since"))


def usage(db: Session, project: str, *filters: ColumnElement[bool]) -> Usage:
    return _usage(db.execute(_TOTALS.where(CallRow.project == project, *filters)).one())


def by_project(db: Session, within: Sequence[str], since: datetime | None = None) -> dict[str, Usage]:
    """Of the projects `within` that made a call; none means all."""
    filters = [*([CallRow.project.in_(within)] if within else []), *([CallRow.at >= since] if since else [])]
    rows = db.connection().execute(_TOTALS.add_columns(CallRow.project).where(*filters).group_by(CallRow.project))
    return {row[-1]: _usage(row[:-1]) for row in rows}


def _usage(totals: Sequence[Any]) -> Usage:
    calls, priced, chars, prompt, completion, cost = totals
    return Usage(
        calls=calls,
        prompt_chars=chars,
        prompt_tokens=prompt,
        completion_tokens=completion,
        cost=cost if priced == calls else None,
    )


def today(db: Session, project: str, now: datetime) -> Usage:
    return _usage(db.execute(_SINCE, {"project": project, "since": midnight(now)}).one())


def midnight(now: datetime) -> datetime:
    return now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
