"""What a session starts with. It is plain SQL, so that a start hook loads no model and no index."""

from datetime import datetime

from sqlalchemy import ColumnElement, Integer, and_, bindparam, func, select
from sqlalchemy.orm import Session

from dreaming.recall.audience import FOLLOWED, HERE, MEMORIES, Audience, distinct
from dreaming.recall.notes import Note, ServedMemory, checkpoint_note
from dreaming.sessions import checkpoints
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Origin, Tier

_RANKING = (MemoryRow.pinned, MemoryRow.origin == Origin.HUMAN, MemoryRow.support, MemoryRow.event_at, MemoryRow.id)
_OWN = and_(MemoryRow.user.is_not(None), MemoryRow.kind == Kind.PREFERENCE)
_SHORTEST_NOTE = 10
_MOST = 1000


class _Hot:
    def __init__(self, among: ColumnElement[bool]) -> None:
        hot = among & (MemoryRow.tier == Tier.HOT)
        ranked = MEMORIES.where(hot).order_by(*(one.desc() for one in _RANKING))
        self._best, self._count = (ranked.limit(bindparam("most", type_=Integer)), select(func.count()).where(hot))

    def best(self, db: Session, audience: Audience, most: int) -> tuple[list[ServedMemory], int]:
        """The best, and how many others there are."""
        memories = [ServedMemory._make(row) for row in audience.ask(db, self._best, most=most)]
        return memories, audience.ask(db, self._count).scalar_one() - most if len(memories) == most else 0


_PROFILE, _FOLLOWED, _LESSONS = _Hot(HERE & _OWN), _Hot(FOLLOWED), _Hot(HERE & ~_OWN)


def brief(db: Session, audience: Audience, budget: int, now: datetime) -> tuple[list[list[Note]], int]:
    """Groups of notes, most important first, and how many more there are than could ever fit."""
    most = min(budget // _SHORTEST_NOTE + 1, _MOST)
    lessons, beyond = _LESSONS.best(db, audience, most)
    own = [part.best(db, audience, most) for part in (_PROFILE, _FOLLOWED) if audience.scope.user]
    profile = distinct([memory for memories, _ in own for memory in memories])
    # However long the profile, the project's lessons get their turn.
    share = max(budget // 100, 1)
    groups = audience.notes(db, distinct(profile[:share] + lessons + profile[share:]))
    if unfinished := checkpoints.unfinished(db, audience.scope, now):
        groups.insert(min(share, len(profile)), [checkpoint_note(unfinished, budget // 4)])
    return groups, beyond + sum(others for _, others in own)
