"""What a session starts with. It is plain SQL, so that a start hook loads no model and no index."""

from datetime import datetime

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from dreaming.recall import checkpoints
from dreaming.recall.audience import ENTRIES, Audience, distinct
from dreaming.recall.notes import Entry, Note, checkpoint_note
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Origin, Tier

_RANKING = (
    MemoryRow.pinned,
    MemoryRow.origin == Origin.HUMAN,
    MemoryRow.support,
    MemoryRow.event_at,
    MemoryRow.id,
)
_SHORTEST_NOTE = 10
_MOST = 1000


def brief(db: Session, audience: Audience, budget: int, now: datetime) -> tuple[list[list[Note]], int]:
    """Groups of notes, most important first, and how many more there are than could ever fit."""
    limit = min(budget // _SHORTEST_NOTE + 1, _MOST)
    own = and_(MemoryRow.user.is_not(None), MemoryRow.kind == Kind.PREFERENCE)
    parts = [
        _hot(db, among, limit)
        for among in (audience.here() & own, audience.followed(), audience.here() & ~own)
    ]
    profile, lessons = distinct(parts[0][0] + parts[1][0]), parts[2][0]
    # However long the profile, the project's lessons get their turn.
    share = max(budget // 100, 1)
    groups = audience.notes(db, distinct(profile[:share] + lessons + profile[share:]))
    if unfinished := checkpoints.unfinished(db, audience.scope, now):
        groups.insert(min(share, len(profile)), [checkpoint_note(unfinished, budget // 4)])
    return groups, sum(beyond for _, beyond in parts)


def _hot(db: Session, among: ColumnElement[bool], limit: int) -> tuple[list[Entry], int]:
    hot = among & (MemoryRow.tier == Tier.HOT)
    best = ENTRIES.where(hot).order_by(*(one.desc() for one in _RANKING)).limit(limit)
    entries = [Entry(*row) for row in db.execute(best)]
    total = db.scalars(select(func.count()).where(hot)).one() if len(entries) == limit else len(entries)
    return entries, total - len(entries)
