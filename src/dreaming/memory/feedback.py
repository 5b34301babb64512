"""What an agent or a person says of a memory that they were given. It is counted, and changes no memory."""

from dreaming.errors import BadInput, NotFound
from dreaming.pipelines.outcomes.tally import ask_to_reword, count
from dreaming.pipelines.types import digest
from dreaming.recall.audience import Audience
from dreaming.records import Memory
from dreaming.redaction import redact_start
from dreaming.runtime import Runtime
from dreaming.scope import Scope, check_name
from dreaming.store import views
from dreaming.store.deliveries import Delivery, record
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Quote
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Origin, Verdict


def feedback(
    runtime: Runtime,
    audience: Audience,
    actor: str,
    memory_id: str,
    verdict: Verdict,
    session_id: str | None,
    note: str,
) -> Memory:
    """A session has one say on a memory: a repeat counts once, and another verdict replaces the first."""
    if verdict not in ("helped", "wrong"):
        raise BadInput(f"The verdict must be helped or wrong, not {verdict!r}.")
    scope = audience.scope
    with runtime.store.read() as db:
        found = audience.memories(db, [check_name("id", memory_id)])
    if not found:
        raise NotFound(f"Project {scope.project} has no active memory {memory_id!r}.")
    runtime.deliveries.flush()
    with runtime.ledger(found[0].project, "feedback", actor) as ledger:
        memory = ledger.memory(memory_id)
        before = None if session_id is None else _replace_verdict(ledger, scope, session_id, memory, verdict)
        if before != verdict:
            count(ledger.db, memory, **{verdict: 1}, **({before: -1} if before else {}))
        if verdict == "helped":
            memory.used_at = ledger.now
        else:
            # A note may tell of this project, so it does not follow a preference into another.
            quotes = _noted(ledger, scope, note) if memory.project == scope.project else ()
            ask_to_reword(ledger, memory, "It was reported as wrong.", "feedback", quotes)
        return views.memories(ledger.db, [memory])[0]


def _replace_verdict(ledger: Ledger, scope: Scope, session_id: str, memory: MemoryRow, verdict: Verdict) -> str | None:
    check_name("session id", session_id)
    record(ledger.db, Delivery(scope, session_id, {memory.id: memory.version}, ledger.now, searched=True))
    ledger.db.refresh(memory)
    delivery = ledger.db.get_one(DeliveryRow, (scope.project, session_id, memory.id))
    before, delivery.verdict = delivery.verdict, verdict
    return before


def _noted(ledger: Ledger, scope: Scope, note: str) -> tuple[Quote, ...]:
    """As a quote, so that a purge of its user finds it."""
    if not (words := redact_start(note, 2000)):
        return ()
    said = {"quote": words, "at": ledger.now, "user": scope.user, "event": digest(words)}
    return (Quote.model_validate({"session_id": "feedback", "origin": Origin.ASSISTANT} | said),)
