"""What model calls have cost."""

from datetime import UTC, datetime

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from dreaming.records import Usage
from dreaming.store.tables.sessions import CallRow

_SUMMED = ("prompt_chars", "prompt_tokens", "completion_tokens", "cost")


def usage(db: Session, project: str, *filters: ColumnElement[bool]) -> Usage:
    sums = [func.coalesce(func.sum(CallRow.__table__.c[name]), 0) for name in _SUMMED]
    totals = select(func.count(), func.count(CallRow.cost), *sums).where(CallRow.project == project, *filters)
    calls, priced, chars, prompt, completion, cost = list(db.execute(totals).one())
    return Usage(
        calls=calls,
        prompt_chars=chars,
        prompt_tokens=prompt,
        completion_tokens=completion,
        cost=cost if priced == calls else None,
    )


def today(db: Session, project: str, now: datetime) -> Usage:
    return usage(db, project, CallRow.at >= midnight(now))


def midnight(now: datetime) -> datetime:
    return now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
