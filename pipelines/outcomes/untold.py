"""The failures that came back in a session that was not told of them."""

from collections.abc import Iterator, Sequence

from sqlalchemy.orm import Session

from dreaming.pipelines.outcomes.signs import Sign
from dreaming.pipelines.outcomes.tally import count
from dreaming.reminders.armed import triggered
from dreaming.scope import Scope
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Quote
from dreaming.store.tables.sessions import SessionRow
from dreaming.triggers.errors import plain
from dreaming.vocabulary import Op, Origin, Status


def count_untold(ledger: Ledger, session: SessionRow, signs: Sequence[Sign], given: set[str]) -> None:
    """Count the memories whose failure this session met without being told. A session counts once."""
    if session.dreamed_at and not session.dreamed_turns:
        return
    met = [*_failures_known(ledger.db, session, signs), *_failures_relearned(ledger)]
    earlier = {memory_id for memory_id, quote in met if (quote.turn or 0) < session.dreamed_turns}
    scope = Scope(session.project, session.user, session.agent)
    for memory_id in {memory_id for memory_id, _ in met} - earlier - given:
        memory = ledger.memory(memory_id)
        quotes = revisions.quotes_of(ledger.db, [memory_id])
        counted = any(one.session_id == session.id and (one.turn or 0) < session.dreamed_turns for one in quotes)
        older = any(one.session_id != session.id and one.at <= session.ended_at for one in quotes)
        if memory.status == Status.ACTIVE and scope.sees(memory.user, memory.agent) and older and not counted:
            count(ledger.db, memory, untold=1)


def _failures_known(db: Session, session: SessionRow, signs: Sequence[Sign]) -> Iterator[tuple[str, Quote]]:
    """Each failure with the memories that have a trigger on its error."""
    if failures := [sign.quote for sign in signs if sign.quote.origin is Origin.TOOL]:
        for memory in triggered(db, Scope(session.project, session.user, session.agent), (session.project,)):
            errors = [plain(one.text) for one in memory.triggers if one.on == "error"]
            yield from ((memory.id, quote) for quote in failures if any(one in plain(quote.quote) for one in errors))


def _failures_relearned(ledger: Ledger) -> Iterator[tuple[str, Quote]]:
    for change in ledger.changes.values():
        quotes = map(Quote.model_validate, change.quotes if change.op == Op.REINFORCE else ())
        yield from ((change.memory_id, quote) for quote in quotes if quote.origin is Origin.TOOL)
