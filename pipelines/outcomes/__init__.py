"""Did it help? A memory missed if a session was given it, and its failure or correction came back.

A reminder worked if the command then did, or if its stop was heeded.
"""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import bindparam, select

from dreaming.pipelines.outcomes.reminders import judge_reminder
from dreaming.pipelines.outcomes.signs import returns_of, signs_of
from dreaming.pipelines.outcomes.tally import count_miss
from dreaming.pipelines.outcomes.untold import count_untold
from dreaming.pipelines.types import Lesson
from dreaming.reminders.outcome import Course, Outcome
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Quote
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts import codec
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Origin, Status

_LATE_SESSIONS = 20
_GIVEN = (
    select(DeliveryRow, MemoryRow)
    .join(MemoryRow)
    .where(DeliveryRow.project == bindparam("project"), DeliveryRow.session_id == bindparam("session"))
)


def count_outcomes(ledger: Ledger, session: SessionRow, transcript: Transcript, lessons: Sequence[Lesson]) -> None:
    """Call it once the session's lessons are placed and its observations stored, before it is marked as dreamed."""
    rows = ledger.db.execute(_GIVEN, {"project": session.project, "session": session.id}).all()
    signs = signs_of(ledger.db, session, lessons)
    count_untold(ledger, session, signs, {memory.id for _, memory in rows})
    course = Course(transcript) if any(delivery.fired_on for delivery, _ in rows) else None
    opening = min((delivery.at for delivery, _ in rows), default=None)
    for delivery, memory in rows:
        turn = judge_reminder(ledger, delivery, memory, course) if course and delivery.fired_on else None
        if delivery.missed or memory.status != Status.ACTIVE:
            continue
        returns = returns_of(ledger, memory, signs)
        if delivery.fired_on and delivery.searched:
            since = [quote for quote in returns if _follows(quote, turn)]
        else:
            since = [quote for quote in returns if _after(delivery, quote, transcript, delivery.at == opening)]
        if since or delivery.outcome == Outcome.RETURNED:
            count_miss(ledger, delivery, memory, tuple(since[:1]))


def judge_late_reminders(ledger: Ledger) -> None:
    """Those that a hook reported only after their session had been dreamed."""
    waiting = select(DeliveryRow.session_id).filter_by(project=ledger.project.name, outcome=None)
    waiting = waiting.where(DeliveryRow.fired_on.is_not(None), DeliveryRow.at > ledger.now - timedelta(days=30))
    dreamed = select(SessionRow).filter_by(project=ledger.project.name, dreamed_turns=SessionRow.turn_count)
    late = dreamed.where(SessionRow.id.in_(waiting), SessionRow.transcript.is_not(None)).limit(_LATE_SESSIONS)
    for session in ledger.db.scalars(late).all():
        course = Course(codec.decode(session.transcript or b""))
        for delivery, memory in ledger.db.execute(_GIVEN, {"project": session.project, "session": session.id}).all():
            if delivery.fired_on and delivery.outcome is None:
                judge_reminder(ledger, delivery, memory, course)
                if delivery.outcome == Outcome.RETURNED and not delivery.missed:
                    count_miss(ledger, delivery, memory, ())


def _follows(quote: Quote, turn: int | None) -> bool:
    """Whether a person repeated themselves after a reminder. A failure that came back is in the reminder's outcome."""
    return quote.origin is Origin.HUMAN and turn is not None and quote.turn is not None and quote.turn > turn


def _after(delivery: DeliveryRow, quote: Quote, transcript: Transcript, first: bool) -> bool:
    """A memory that was looked up because of the failure did not miss it.

    The brief comes before the work. Where turns have no time, so does the session's first recall.
    """
    at = transcript.turns[quote.turn].at if quote.turn is not None else None
    return not delivery.searched or (first if at is None else at > delivery.at)
