"""One reminder from the store: what fires, less what the session has been told, and a record of it."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from dreaming.errors import BadInput
from dreaming.records import Reminder, Told
from dreaming.reminders.armed import armed_for, triggered
from dreaming.reminders.wording import text_of
from dreaming.runtime import Runtime
from dreaming.scope import Scope, check_name
from dreaming.store import views
from dreaming.store.database import lock
from dreaming.store.deliveries import record_compaction, record_reminders
from dreaming.store.tables.loop import DeliveryRow
from dreaming.triggers import WATCHES, Event, Place, telling
from dreaming.triggers.types import Armed

COMPACTION = "compact"
_KNOWN = (
    select(DeliveryRow.memory_id, DeliveryRow.stop_spent)
    .filter_by(project=bindparam("project"), session_id=bindparam("session"))
    .where(DeliveryRow.in_context)
)


def remind(
    runtime: Runtime, scope: Scope, reach: tuple[str, ...], session_id: str, event: Event, place: Place
) -> Reminder:
    """Silence, the usual answer, writes nothing and waits for no writer."""
    check_name("session id", session_id)
    if event.kind == COMPACTION:
        runtime.deliveries.flush()
        with runtime.store.write() as db:
            record_compaction(db, scope.project, session_id)
        return Reminder()
    if event.kind not in WATCHES.values():
        raise BadInput(f"The event must be prompt, command, edit, result or compact, not {event.kind!r}.")
    now, unwritten = runtime.clock(), runtime.deliveries.waiting_for(scope.project, session_id)
    with runtime.store.read() as db:
        fired = telling.firing(armed_for(db, scope, reach)[event.kind], event, now.timestamp(), lambda: place)
        if not (fired and _due(db, scope, session_id, fired, unwritten)):
            return Reminder()
    with runtime.store.write() as db:
        lock(db, f"told:{scope.project}:{session_id}")
        due = _due(db, scope, session_id, fired, unwritten)
        record_reminders(db, scope, session_id, [Told(**one._asdict(), at=now) for one in due])
        memories = views.memories_named(db, [one.memory_id for one in due])
    return Reminder(text=text_of(due), stop=any(one.stop for one in due), memories=memories)


def record_told(
    runtime: Runtime, scope: Scope, reach: tuple[str, ...], session_id: str, told: Sequence[Told]
) -> list[Told]:
    """Count the reminders that hooks gave. Only a trigger that this scope has, and not any text, is taken in."""
    check_name("session id", session_id)
    with runtime.store.write() as db:
        ours = {(one.id, given.on, given.text) for one in triggered(db, scope, reach) for given in one.triggers}
        taken = [one for one in told if (one.memory_id, one.on, one.text) in ours]
        record_reminders(db, scope, session_id, taken)
    return taken


def _due(db: Session, scope: Scope, session_id: str, fired: list[Armed], unwritten: set[str]) -> list[Armed]:
    rows = db.connection().execute(_KNOWN, {"project": scope.project, "session": session_id})
    spent = dict.fromkeys(unwritten, False) | {row.memory_id: row.stop_spent for row in rows}
    return telling.due(fired, lambda one: one.memory_id not in spent or (one.stop and not spent[one.memory_id]))
