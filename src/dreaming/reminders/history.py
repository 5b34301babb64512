"""Trying triggers on a project's stored sessions, to see where they would have fired."""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from dreaming import records
from dreaming.records import Firing, Tried
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts import codec
from dreaming.transcripts.model import Action, Role, Transcript, Turn
from dreaming.triggers import WATCHES, Event, Trigger, fires

SESSIONS = 60
"""How many of the latest sessions are looked at."""
_EVENTS = 3000
"""How many of a session's last events are looked at."""
_TEXT = 8000
_EXAMPLES = 5
_CACHED_CHARACTERS = 60_000_000
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.M)

Events = list[tuple[int, Event]]


def events_of(transcript: Transcript) -> Iterator[tuple[int, Event]]:
    """What the hooks would have seen, each with the number of its turn."""
    for number, turn in enumerate(transcript.turns):
        for event in _events_in(turn):
            yield number, event


def try_triggers(
    db: Session,
    project: str,
    triggers: Sequence[Trigger | records.Trigger],
    *,
    agent: str | None = None,
    user: str | None = None,
) -> list[Tried]:
    """One result for each of a memory's triggers, in order. A trigger that is off is tried as if it were on."""
    sessions = _latest(db, project, agent, user) if triggers else {}
    wanted = [Trigger(trigger.on, trigger.text) for trigger in triggers]
    return [_try(trigger, [one for one in wanted if one.on == "error"], sessions) for trigger in wanted]


def with_tried(db: Session, project: str, triggers: Sequence[records.Trigger]) -> list[records.Trigger]:
    results = try_triggers(db, project, triggers)
    return [one.model_copy(update={"tried": tried}) for one, tried in zip(triggers, results, strict=True)]


def _events_in(turn: Turn) -> Iterator[Event]:
    if turn.role is Role.HUMAN:
        yield Event("prompt", turn.text[:_TEXT])
    elif turn.call and turn.call.action is Action.SHELL:
        line = turn.call.input[:_TEXT]
        yield Event("command", line)
        yield Event("result", line, _ends(turn.text), turn.failed)
    elif turn.call:
        if turn.call.action is Action.EDIT:
            paths = dict.fromkeys([turn.call.input.partition("\n")[0], *_PATCHED.findall(turn.call.input)])
            yield from (Event("edit", path) for path in paths)
        if turn.failed:
            yield Event("result", "", _ends(turn.text), failed=True)


def _ends(output: str) -> str:
    return output if len(output) <= _TEXT else f"{output[: _TEXT // 4]}\n{output[-_TEXT * 3 // 4 :]}"


def _try(trigger: Trigger, errors: list[Trigger], sessions: dict[str, Events]) -> Tried:
    """`errors` are how the memory's own trouble is known, also where a pipe hid the exit code."""
    calls = fired = failed = failed_first = 0
    first: dict[str, int] = {}
    for session_id, events in sessions.items():
        for place, (turn, event) in enumerate(events):
            if event.kind != WATCHES.get(trigger.on):
                continue
            calls += 1
            if fires(trigger, event):
                result = events[place + (event.kind == "command")][1]
                met = any(fires(error, result) for error in errors)
                fired, failed = fired + 1, failed + bool(result.failed or met)
                failed_first += session_id not in first and (met if errors else bool(result.failed))
                first.setdefault(session_id, turn)
    examples = [Firing(session_id=session_id, turn=turn) for session_id, turn in first.items()][:_EXAMPLES]
    return Tried(
        sessions=len(sessions),
        fired_sessions=len(first),
        calls=calls,
        fired=fired,
        failed=failed,
        failed_first=failed_first,
        examples=examples,
    )


def _latest(db: Session, project: str, agent: str | None, user: str | None) -> dict[str, Events]:
    whose = {name: value for name, value in (("project", project), ("agent", agent), ("user", user)) if value}
    return {row.id: _cache.events(db, (project, *row)) for row in db.execute(_latest_by(*whose), whose).all()}


@cache
def _latest_by(*columns: str) -> Select[str, int, datetime]:
    stored = select(SessionRow.id, SessionRow.turn_count, SessionRow.received_at)
    theirs = stored.filter_by(**{name: bindparam(name) for name in columns}).where(SessionRow.transcript.is_not(None))
    return theirs.order_by(SessionRow.ended_at.desc(), SessionRow.id).limit(SESSIONS)


class _Cache:
    """The events of the sessions that were tried last, up to a total size."""

    def __init__(self) -> None:
        self._held: OrderedDict[tuple[str, str, int, datetime], tuple[Events, int]] = OrderedDict()
        self._lock = threading.Lock()

    def events(self, db: Session, key: tuple[str, str, int, datetime]) -> Events:
        with self._lock:
            if key in self._held:
                self._held.move_to_end(key)
                return self._held[key][0]
        stored = db.scalar(select(SessionRow.transcript).filter_by(project=key[0], id=key[1]))
        events = list(events_of(codec.decode(stored)))[-_EVENTS:] if stored else []
        with self._lock:
            self._held[key] = events, sum(len(event.text) + len(event.output) + 200 for _, event in events)
            while sum(size for _, size in self._held.values()) > _CACHED_CHARACTERS:
                self._held.popitem(last=False)
        return events


_cache = _Cache()
