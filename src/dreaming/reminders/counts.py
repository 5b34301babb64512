"""How many reminders a project's sessions were given in each week, and what came of them."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from dreaming.reminders.outcome import Outcome
from dreaming.store.tables.loop import DeliveryRow


@dataclass
class Week:
    """A memory counts once in a session. What came of it is known only when that session has been dreamed."""

    monday: date
    reminded: int = 0
    stopped: int = 0
    worked: int = 0
    returned: int = 0


def by_week(db: Session, project: str, now: datetime, weeks: int = 8) -> list[Week]:
    """Oldest first, up to the week of `now`. Days are in UTC."""
    today = now.astimezone(UTC).date()
    mondays = [today - timedelta(days=today.weekday(), weeks=back) for back in reversed(range(weeks))]
    starts = [datetime.combine(monday, time(), UTC) for monday in mondays]
    row = DeliveryRow
    week = case(*((row.at >= start, place) for place, start in reversed(list(enumerate(starts))))).label("week")
    told = select(week, row.stopped, row.outcome, func.count()).where(row.project == project, row.at >= starts[0])
    found = [Week(monday) for monday in mondays]
    for place, stopped, outcome, count in db.execute(
        told.where(row.fired_on.is_not(None)).group_by("week", row.stopped, row.outcome)
    ):
        found[place].reminded += count
        found[place].stopped += count * stopped
        found[place].worked += count * (outcome == Outcome.WORKED)
        found[place].returned += count * (outcome == Outcome.RETURNED)
    return found
