"""Recording what recall served, without ever making it wait for a writer."""

import logging
import threading
from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import insert, or_, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from dreaming.errors import Unavailable
from dreaming.scope import Scope
from dreaming.store.database import Store
from dreaming.store.tables.loop import ServingRow
from dreaming.store.tables.memory import MemoryRow

log = logging.getLogger(__name__)
_FRESH = timedelta(hours=1)
"""Fading counts in days, so a use this recent need not be written again."""


@dataclass(frozen=True)
class Serving:
    scope: Scope
    session_id: str | None
    versions: dict[str, int]
    """Of each entry, by id."""
    at: datetime
    searched: bool
    """A query found them. Being in every brief says nothing about an entry's use."""


class Servings:
    """What finds the store busy stays here, and is written along with the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[Serving] = deque(maxlen=1000)
        self._writing = threading.Lock()

    def add(self, serving: Serving) -> None:
        self._waiting.append(serving)
        self.flush()

    def flush(self) -> None:
        if not self._waiting or not self._writing.acquire(blocking=False):
            return
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            with self._store.write_if_free() as db:
                for serving in batch:
                    record(db, serving)
        except (Unavailable, IntegrityError) as error:
            log.debug("What was recalled is not recorded yet: %s", error)
            self._waiting.extendleft(reversed(batch))
        finally:
            self._writing.release()


def record(db: Session, serving: Serving) -> None:
    if serving.searched:
        stale = or_(MemoryRow.used_at.is_(None), MemoryRow.used_at < serving.at - _FRESH)
        found = update(MemoryRow).where(MemoryRow.id.in_(serving.versions), stale)
        db.connection().execute(found.values(used_at=serving.at))
    if serving.session_id is None:
        return
    whose = {"project": serving.scope.project, "session_id": serving.session_id}
    known = select(ServingRow.memory_id).filter_by(**whose)
    fresh = update(MemoryRow).where(MemoryRow.id.in_(serving.versions), MemoryRow.id.not_in(known))
    counted = db.connection().scalars(fresh.values(given=MemoryRow.given + 1).returning(MemoryRow.id)).all()
    if counted:
        shared = whose | {"user": serving.scope.user, "at": serving.at, "searched": serving.searched}
        rows = [shared | {"memory_id": one, "version": serving.versions[one]} for one in counted]
        db.connection().execute(insert(ServingRow), rows)
