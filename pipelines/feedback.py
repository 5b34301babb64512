"""What an agent or a person says of an entry that they were given. It is counted, and changes no entry."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, NotFound
from dreaming.pipelines.claims import digest
from dreaming.recall.audience import Audience
from dreaming.recall.servings import Serving, record
from dreaming.records import Memory
from dreaming.runtime import Runtime
from dreaming.scope import Scope, check_name
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote, question
from dreaming.store.tables.loop import ServingRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.text.secrets import redact
from dreaming.vocabulary import Op, Origin, Verdict

_HOLD = "It may need clearer words. Approve it with new text, or reject this to leave it as it is."


def feedback(
    runtime: Runtime,
    audience: Audience,
    actor: str,
    memory_id: str,
    verdict: Verdict,
    session_id: str | None,
    note: str,
) -> Memory:
    """A session has one say on an entry: a repeat counts once, and another verdict replaces the first."""
    if verdict not in ("helped", "wrong"):
        raise BadInput(f"The verdict must be helped or wrong, not {verdict!r}.")
    scope = audience.scope
    with runtime.store.read() as db:
        found = audience.entries(db, [check_name("id", memory_id)])
    if not found:
        raise NotFound(f"Project {scope.project} has no active entry {memory_id!r}.")
    runtime.servings.flush()
    with runtime.ledger(found[0].project, "feedback", actor) as ledger:
        entry = ledger.entry(memory_id)
        before = None if session_id is None else _replace_verdict(ledger, scope, session_id, entry, verdict)
        if before != verdict:
            count(ledger.db, entry, **{verdict: 1}, **({before: -1} if before else {}))
        if verdict == "helped":
            entry.used_at = ledger.now
        else:
            # A note may tell of this project, so it does not follow a preference into another.
            quotes = _noted(ledger, scope, note) if entry.project == scope.project else ()
            ask_to_reword(ledger, entry, "It was reported as wrong.", "feedback", quotes)
        return views.memories(ledger.db, [entry])[0]


def count(db: Session, entry: MemoryRow, **steps: int) -> None:
    """Added up by the database, because recall counts without the project's lock."""
    totals = {name: getattr(MemoryRow, name) + step for name, step in steps.items()}
    db.execute(update(MemoryRow).filter_by(id=entry.id).values(totals))
    db.refresh(entry)


def ask_to_reword(ledger: Ledger, entry: MemoryRow, reason: str, signal: str, quotes: tuple[Quote, ...]) -> None:
    """Once for each wording."""
    if not ledger.asked(key := question("reword", entry)):
        ledger.submit(Operation(Op.EDIT, (Edit(entry),), reason, signal, _HOLD, (entry.id,), quotes, key))


def _replace_verdict(ledger: Ledger, scope: Scope, session_id: str, entry: MemoryRow, verdict: Verdict) -> str | None:
    check_name("session id", session_id)
    record(ledger.db, Serving(scope, session_id, {entry.id: entry.version}, ledger.now, searched=True))
    ledger.db.refresh(entry)
    serving = ledger.db.get_one(ServingRow, (scope.project, session_id, entry.id))
    before, serving.verdict = serving.verdict, verdict
    return before


def _noted(ledger: Ledger, scope: Scope, note: str) -> tuple[Quote, ...]:
    """As a quote, so that a purge of its user finds it."""
    if not (words := redact(note).strip()[:2000]):
        return ()
    said = {"quote": words, "at": ledger.now, "user": scope.user, "event": digest(words)}
    return (Quote.model_validate({"session_id": "feedback", "origin": Origin.ASSISTANT} | said),)
