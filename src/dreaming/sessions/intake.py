"""Accepting sessions: each is stored together with its job."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from dreaming.errors import Throttled
from dreaming.runtime import Runtime
from dreaming.scope import NAME_LIMIT, Scope
from dreaming.store import sessions
from dreaming.store.jobs import enqueue_dream, has_room
from dreaming.transcripts.model import Transcript


def accept(
    runtime: Runtime, scope: Scope, name: str, transcripts: Sequence[Transcript], ended_at: datetime | None
) -> dict[str, str]:
    """Each session's id with its job's, the one called `name` first. All are stored, or none."""
    jobs = {}
    with runtime.store.write(urgent=True) as db:
        if not has_room(db, scope.project, name, limit := runtime.settings.queue_limit):
            raise Throttled(
                f"Project {scope.project} has {limit:,} jobs waiting (DREAMING_QUEUE_LIMIT). Send it later."
            )
        now = runtime.clock()
        for transcript in _named(name, transcripts):
            session = sessions.receive(db, scope, transcript, now, ended_at)
            jobs[session.id] = enqueue_dream(db, session, now)
    return jobs


def _named(name: str, transcripts: Sequence[Transcript]) -> list[Transcript]:
    """`name` goes to the session that calls itself so, else to the first. The others are named after it."""
    main = next((one for one in transcripts if one.id == name), transcripts[0])
    others = [replace(one, id=_beside(name, one.id)) for one in transcripts if one is not main]
    return [main if main.id == name else replace(main, id=name, named=main.named or main.id != name), *others]


def _beside(name: str, own: str) -> str:
    whole = f"{name}:{own}"
    if len(whole) <= NAME_LIMIT - 20 and whole.isprintable():
        return whole
    return f"{name[: NAME_LIMIT - 40]}:{hashlib.sha256(whole.encode()).hexdigest()[:16]}"
