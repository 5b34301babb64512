"""Recording what recall served, without ever making it wait for a writer."""

import logging
import threading
from collections import deque
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, insert, or_, select, update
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
_SERVED = update(MemoryRow).where(MemoryRow.id.in_(bindparam("ids")))
_STALE = or_(MemoryRow.used_at.is_(None), MemoryRow.used_at < bindparam("lately"))
_USE = _SERVED.where(_STALE).values(used_at=bindparam("now"))
_KNOWN = select(ServingRow.memory_id).filter_by(project=bindparam("place"), session_id=bindparam("to"))
_GIVE = _SERVED.where(MemoryRow.id.not_in(_KNOWN)).values(given=MemoryRow.given + 1).returning(MemoryRow.id)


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
    connection, scope, ids = db.connection(), serving.scope, list(serving.versions)
    if serving.searched:
        connection.execute(_USE, {"ids": ids, "now": serving.at, "lately": serving.at - _FRESH})
    if serving.session_id is None:
        return
    counted = connection.scalars(_GIVE, {"ids": ids, "place": scope.project, "to": serving.session_id}).all()
    whose = {"project": scope.project, "session_id": serving.session_id, "user": scope.user}
    shared = whose | {"at": serving.at, "searched": serving.searched}
    if rows := [shared | {"memory_id": one, "version": serving.versions[one]} for one in counted]:
        connection.execute(insert(ServingRow), rows)
