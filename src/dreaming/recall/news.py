"""What a person is told as a session starts. It is plain SQL, like the brief."""

from datetime import UTC, datetime, timedelta
from typing import Any

from dreaming.scope import Scope
from dreaming.sessions.unfinished import OURS
from dreaming.sessions.withheld import Ask

_LEARNED = f"SELECT count(*) FROM memories WHERE {OURS} AND status = 'active' AND created_at > :yesterday"
_WAITING = """SELECT count(*) FROM changes WHERE project = :project AND state = 'pending'
    AND NOT EXISTS (SELECT 1 FROM memories WHERE memories.id = memory_id AND "user" != :user)"""
_FAILED = f"SELECT error FROM sessions WHERE {OURS} AND ended_at > :last_week AND error != '' ORDER BY ended_at DESC"


def news(ask: Ask, scope: Scope, now: datetime) -> dict[str, Any]:
    """The fields of `records.News`."""
    values = vars(scope) | {"yesterday": _before(now, 1), "last_week": _before(now, 7)}
    errors = [error for (error,) in ask(_FAILED, values)]
    counts = {"learned": ask(_LEARNED, values)[0][0], "waiting": ask(_WAITING, values)[0][0]}
    return counts | {"failed": len(errors), "error": next(iter(errors), None)}


def _before(now: datetime, days: int) -> str:
    return f"{now.astimezone(UTC) - timedelta(days):%Y-%m-%d %H:%M:%S}"
