"""What a session starts with. It is plain SQL, so that a start hook loads no ORM, no model and no index."""

from collections.abc import Sequence
from datetime import datetime

from dreaming.recall.notes import Note, ServedMemory, distinct, memory_note, unfinished_note
from dreaming.scope import Scope
from dreaming.sessions.unfinished import OURS, moment, unfinished
from dreaming.sessions.withheld import Ask

_HOT = "FROM memories WHERE status = 'active' AND tier = 'hot' AND NOT trial AND (agent IS NULL OR agent = :agent)"
_OWN = """"user" IS NOT NULL AND kind = 'preference'"""
_PROFILE = f"""{_HOT} AND "user" = :user AND kind = 'preference'"""
"""The user's own preferences, which follow them from other projects too."""
_LESSONS = f"{_HOT} AND {OURS} AND NOT ({_OWN})"
_COLUMNS = ", ".join(f'"{name}"' for name in ServedMemory._fields)
_RANKING = "project = :project DESC, pinned DESC, signal IN ('remember', 'file') DESC, support DESC, id"
_SHORTEST_NOTE = 10
_MOST = 1000


def brief(ask: Ask, scope: Scope, reach: Sequence[str], budget: int, now: datetime) -> tuple[list[Note], int]:
    """The notes, most important first, and how many more there are than could ever fit.

    `reach` limits the projects from which the user's preferences follow them.
    """
    most = min(budget // _SHORTEST_NOTE + 1, _MOST)
    lessons = _best(ask, _LESSONS, scope, most, now)
    beyond = ask(f"SELECT count(*) {_LESSONS}", vars(scope))[0][0] - most if len(lessons) == most else 0
    profile = _best(ask, _PROFILE, scope, _MOST, now) if scope.user else []
    profile = distinct([one for one in profile if not reach or one.project in (scope.project, *reach)])
    # However long the profile, the project's lessons get their turn.
    share = max(budget // 100, 1)
    notes = [memory_note(one, reason=False) for one in distinct(profile[:share] + lessons + profile[share:])]
    if left := unfinished(ask, scope, now):
        notes.insert(min(share, len(profile)), unfinished_note(left, budget // 4))
    return notes, beyond


def _best(ask: Ask, among: str, scope: Scope, most: int, now: datetime) -> list[ServedMemory]:
    rows = map(ServedMemory._make, ask(f"SELECT {_COLUMNS} {among} ORDER BY {_RANKING} LIMIT {most}", vars(scope)))
    return [row._replace(event_at=moment(row.event_at)) for row in rows if not row.until or moment(row.until) > now]
