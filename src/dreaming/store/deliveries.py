"""Recording what each session was given. Recall never waits for a writer to do so."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, insert, or_, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from dreaming.errors import Unavailable
from dreaming.records import Told
from dreaming.scope import Scope
from dreaming.store.database import Store, lock
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow

log = logging.getLogger(__name__)
_FRESH = timedelta(hours=1)
"""Fading counts in days, so a use this recent need not be written again."""
_SERVED = update(MemoryRow).where(MemoryRow.id.in_(bindparam("ids")))
_STALE = or_(MemoryRow.used_at.is_(None), MemoryRow.used_at < bindparam("lately"))
_USE = _SERVED.where(_STALE).values(used_at=bindparam("now"))
_KNOWN = select(DeliveryRow.memory_id).filter_by(project=bindparam("place"), session_id=bindparam("to"))
_NEW = select(MemoryRow.id).where(MemoryRow.id.in_(bindparam("ids")), MemoryRow.id.not_in(_KNOWN)).with_for_update()
_GIVE = _SERVED.values(given=MemoryRow.given + 1)
_OF_SESSION = update(DeliveryRow).filter_by(project=bindparam("place"), session_id=bindparam("to"))
_AGAIN = _OF_SESSION.where(DeliveryRow.memory_id.in_(bindparam("ids")), ~DeliveryRow.in_context).values(in_context=True)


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

    def waiting_for(self, project: str, session_id: str) -> set[str]:
        """The memories that a session was given, and that the store does not know of yet."""
        ours = (one for one in self._waiting.copy() if (one.scope.project, one.session_id) == (project, session_id))
        return {memory_id for one in ours for memory_id in one.versions}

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
    given = {"ids": ids, "place": scope.project, "to": delivery.session_id}
    counted = connection.scalars(_NEW, given).all()
    if len(counted) < len(ids):
        connection.execute(_AGAIN, given)
    whose = {"project": scope.project, "session_id": delivery.session_id, "user": scope.user}
    shared = whose | {"at": delivery.at, "searched": delivery.searched}
    if rows := [shared | {"memory_id": one, "version": delivery.versions[one]} for one in counted]:
        connection.execute(_GIVE, {"ids": counted})
        connection.execute(insert(DeliveryRow), rows)


def record_reminders(db: Session, scope: Scope, session_id: str, told: Sequence[Told]) -> None:
    """A session counts once for a memory, however often this is called. A memory that is gone is passed over."""
    lock(db, f"told:{scope.project}:{session_id}")
    for one in told:
        record(db, Delivery(scope, session_id, {one.memory_id: one.version}, one.at, searched=True))
        row = db.get(DeliveryRow, (scope.project, session_id, one.memory_id), populate_existing=True)
        if row is None:
            continue
        first, first_stop = row.fired_on is None, one.stop and not row.stopped
        if first or first_stop:
            row.fired_on, row.fired_text = one.on, one.text
            totals = {"reminded": MemoryRow.reminded + int(first), "stopped": MemoryRow.stopped + int(first_stop)}
            db.connection().execute(_SERVED.values(totals), {"ids": [one.memory_id]})
        row.stopped, row.stop_spent = row.stopped or one.stop, row.stop_spent or one.stop
        db.flush()


def record_compaction(db: Session, project: str, session_id: str) -> None:
    """The session has lost what it was told, so each memory may be told, and may stop a call, once more."""
    cleared = _OF_SESSION.values(in_context=False, stop_spent=False)
    db.connection().execute(cleared, {"place": project, "to": session_id})
