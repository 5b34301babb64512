"""The work that a person's agent left unfinished. It is plain SQL, since a start hook has no time to load the ORM."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from dreaming.scope import Scope
from dreaming.sessions.withheld import Ask, withheld, without

OURS = 'project = :project AND ("user" IS NULL OR "user" = :user)'
_STILL_CURRENT = timedelta(days=7)
_OPEN = f"""SELECT session_id, agent, CAST(worklog AS TEXT), saved_at, NULL, handed_over FROM checkpoints
    WHERE {OURS} AND closed_at IS NULL AND (agent IS NULL OR agent = :agent OR handed_over)
    ORDER BY saved_at DESC LIMIT 1"""
_LAST = f"""SELECT id, agent, CAST(worklog AS TEXT), ended_at, dreamed_at, 0 FROM sessions
    WHERE {OURS} AND summary != '' AND (agent IS NULL OR {{shown}}) ORDER BY ended_at DESC LIMIT 1"""


class Unfinished(NamedTuple):
    session_id: str
    agent: str | None
    worklog: dict[str, Any]
    saved_at: datetime
    closed_at: datetime | None
    handed_over: bool


def unfinished(ask: Ask, scope: Scope, now: datetime) -> Unfinished | None:
    """The newest open checkpoint, or else the last session, if it was lately and left something to do."""
    if rows := ask(_OPEN, vars(scope)):
        return _served(ask, scope, _read(*rows[0]))
    rows = ask(_LAST.format(shown="agent = :agent" if scope.agent else "format != 'checkpoint'"), vars(scope))
    last = _read(*rows[0]) if rows else None
    last = _served(ask, scope, last) if last and last.saved_at > now - _STILL_CURRENT else None
    return last if last and last.worklog.get("next") else None


def _served(ask: Ask, scope: Scope, left: Unfinished) -> Unfinished:
    return left._replace(worklog=without(left.worklog, withheld(ask, scope.project)))


def moment(stored: datetime | str) -> datetime:
    return datetime.fromisoformat(str(stored)).replace(tzinfo=UTC)


def _read(name: str, agent: str | None, worklog: str, saved: str, closed: str | None, handed_over: int) -> Unfinished:
    return Unfinished(
        name, agent, json.loads(worklog), moment(saved), moment(closed) if closed else None, bool(handed_over)
    )
