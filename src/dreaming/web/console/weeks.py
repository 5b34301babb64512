"""What the memory did, week by week: the repeats that it met, its reminders and its stops."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dreaming.reminders.outcome import Outcome
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import EvidenceRow, MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import LISTED

WEEKS = 12
_ITS_SESSION = select(SessionRow.ended_at).filter_by(project=DeliveryRow.project, id=DeliveryRow.session_id)
_WHEN = func.coalesce(_ITS_SESSION.scalar_subquery(), DeliveryRow.at)
"""What a session was told counts in the week of that session, however late it was reported."""


@dataclass(frozen=True)
class Week:
    monday: date
    sessions: int
    repeats: int
    """How often a session met a memory's failure or request again, after the one that first showed it."""
    told: int
    """In how many of the repeats the session had been given the memory."""
    reminders: int
    worked: int
    stops: int


def weeks_of(db: Session, project: str, now: datetime) -> list[Week]:
    """Oldest first. They end with the project's latest work, so that an idle project still shows its last weeks."""
    ended = select(SessionRow.ended_at).filter_by(project=project).where(SessionRow.ended_at <= now)
    given = select(_WHEN).where(DeliveryRow.project == project, DeliveryRow.fired_on.is_not(None))
    ends = (
        ended.order_by(SessionRow.ended_at.desc()),
        given.where(now >= _WHEN).order_by(_WHEN.desc()),
    )
    last = _monday(max(filter(None, (db.scalar(one.limit(1)) for one in ends)), default=now))
    mondays = [last - timedelta(weeks=back) for back in reversed(range(WEEKS))]
    since = datetime.combine(mondays[0], time(), UTC)
    counts = Counter((_monday(at), "sessions") for at in db.scalars(ended.where(SessionRow.ended_at >= since)))
    for at, told in _repeats(db, project, since):
        counts.update({(_monday(at), "repeats"): 1, (_monday(at), "told"): told})
    reminded = given.add_columns(DeliveryRow.stopped, DeliveryRow.outcome).where(since <= _WHEN)
    for at, stopped, outcome in db.execute(reminded):
        happened = {"reminders": 1, "stops": stopped, "worked": outcome == Outcome.WORKED}
        counts.update({(_monday(at), name): int(count) for name, count in happened.items()})
    names = ("sessions", "repeats", "told", "reminders", "worked", "stops")
    return [Week(monday, **{name: int(counts[monday, name]) for name in names}) for monday in mondays]


def _repeats(db: Session, project: str, since: datetime) -> list[tuple[datetime, bool]]:
    """When each came, and whether it had been told. Evidence that a merge copied counts once."""
    first = func.min(EvidenceRow.at)
    place = func.row_number().over(partition_by=EvidenceRow.memory_id, order_by=(first, EvidenceRow.session_id))
    columns = (first.label("at"), func.min(EvidenceRow.event).label("event"), place.label("place"))
    met = (
        select(EvidenceRow.memory_id, EvidenceRow.session_id, *columns)
        .join(MemoryRow)
        .where(MemoryRow.project == project, MemoryRow.status.in_(LISTED), MemoryRow.support > 1)
        .where(EvidenceRow.live, EvidenceRow.turn.is_not(None))
        .group_by(EvidenceRow.memory_id, EvidenceRow.session_id)
        .subquery()
    )
    ours = select(DeliveryRow.at).filter_by(project=project)
    told = ours.where(DeliveryRow.session_id == met.c.session_id, DeliveryRow.memory_id == met.c.memory_id).exists()
    again = select(met.c.memory_id, met.c.session_id, met.c.event, met.c.at, told)
    rows = db.execute(again.where(met.c.place > 1, met.c.at >= since).order_by(told)).all()
    found = {event: (at, was_told) for _, _, event, at, was_told in rows}
    # A miss need not have left evidence, as when the error came back after its reminder.
    known = {(memory_id, session_id) for memory_id, session_id, *_ in rows}
    missed = select(_WHEN, DeliveryRow.memory_id, DeliveryRow.session_id).where(DeliveryRow.project == project)
    misses = db.execute(missed.where(DeliveryRow.missed, since <= _WHEN))
    return [*found.values(), *((at, True) for at, *key in misses if tuple(key) not in known)]


def _monday(moment: datetime) -> date:
    day = moment.astimezone(UTC).date()
    return day - timedelta(days=day.weekday())
