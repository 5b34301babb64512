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
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow

log = logging.getLogger(__name__)
_FRESH = timedelta(hours=1)
"""Fading counts in days, so a use this recent need not be written again."""
_SERVED = update(MemoryRow).where(MemoryRow.id.in_(bindparam("ids")))
_STALE = or_(MemoryRow.used_at.is_(None), MemoryRow.used_at < bindparam("lately"))
_USE = _SERVED.where(_STALE).values(used_at=bindparam("now"))
_KNOWN = select(DeliveryRow.memory_id).filter_by(project=bindparam("place"), session_id=bindparam("to"))
_GIVE = _SERVED.where(MemoryRow.id.not_in(_KNOWN)).values(given=MemoryRow.given + 1).returning(MemoryRow.id)


@dataclass(frozen=True)
class Delivery:
    scope: Scope
    session_id: str | None
    versions: dict[str, int]
    """Of each memory, by id."""
    at: datetime
    searched: bool
    """A query found them. Being in every brief says nothing about a memory's use."""


class Deliveries:
    """What finds the store busy stays here, and is written along with the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[Delivery] = deque(maxlen=1000)
        self._writing = threading.Lock()

    def add(self, delivery: Delivery) -> None:
        self._waiting.append(delivery)
        self.flush()

    def flush(self) -> None:
        if not self._waiting or not self._writing.acquire(blocking=False):
            return
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        try:
            with self._store.write_if_free() as db:
                for delivery in batch:
                    record(db, delivery)
        except (Unavailable, IntegrityError) as error:
            log.debug("What was recalled is not recorded yet: %s", error)
            self._waiting.extendleft(reversed(batch))
        finally:
            self._writing.release()


def record(db: Session, delivery: Delivery) -> None:
    connection, scope, ids = db.connection(), delivery.scope, list(delivery.versions)
    if delivery.searched:
        connection.execute(_USE, {"ids": ids, "now": delivery.at, "lately": delivery.at - _FRESH})
    if delivery.session_id is None:
        return
    counted = connection.scalars(_GIVE, {"ids": ids, "place": scope.project, "to": delivery.session_id}).all()
    whose = {"project": scope.project, "session_id": delivery.session_id, "user": scope.user}
    shared = whose | {"at": delivery.at, "searched": delivery.searched}
    if rows := [shared | {"memory_id": one, "version": delivery.versions[one]} for one in counted]:
        connection.execute(insert(DeliveryRow), rows)
