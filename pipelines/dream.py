"""A dream: one stored session in, verified changes to memory out. It was redacted when it was stored."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session, undefer

from dreaming import prompts
from dreaming.errors import ModelError, NotFound
from dreaming.llm.meter import Meter, release_answers
from dreaming.pipelines.extract import Extraction, extract
from dreaming.pipelines.outcomes import count_outcomes
from dreaming.pipelines.prune import prune
from dreaming.pipelines.reconcile import embedded, reconcile
from dreaming.pipelines.reconcile.apply import Applier
from dreaming.pipelines.reconcile.leftovers import keep_dropped, keep_observations
from dreaming.pipelines.signals.moments import Moment, find_moments
from dreaming.pipelines.signals.setbacks import setbacks
from dreaming.pipelines.signals.speech import on_the_record
from dreaming.pipelines.types import Dropped, Lesson
from dreaming.pipelines.verify import Verified, Verifier
from dreaming.pipelines.verify.triggers import with_tested_triggers
from dreaming.pipelines.verify.worklog import fit_to_serve
from dreaming.records import Change, Usage
from dreaming.runtime import Runtime
from dreaming.search.embeddings import episode_vector, fill_vectors
from dreaming.sessions.idle import close_checkpoint
from dreaming.store import projects, sessions, views
from dreaming.store.database import lock
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import EvidenceRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Transcript
from dreaming.worklog import Worklog

_SESSION = select(SessionRow).filter_by(project=bindparam("project"), id=bindparam("id"))
_WITH_TRANSCRIPT = _SESSION.options(undefer(SessionRow.transcript))
Guard = Callable[[Session], None]
"""Runs first in the transaction that commits the work, and raises to prevent it."""


@dataclass(frozen=True)
class Dream:
    id: str
    project: str
    status: Literal["dreamed", "skipped", "failed"]
    worklog: Worklog | None = None
    run_id: str | None = None
    changes: list[Change] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    error: ModelError | None = None


def dream(runtime: Runtime, project: str, session_id: str, guard: Guard | None = None) -> Dream:
    """Dream a stored session from where the last dream stopped. A model's failure is returned, not raised."""
    session, transcript = _read(runtime, project, session_id)
    if transcript is None:
        return Dream(session_id, project, "skipped", _worklog(session))
    meter, moments, start = runtime.meter(project, session_id), find_moments(transcript), session.dreamed_turns
    try:
        found = extract(meter, transcript, moments, start, _worklog(session) if start else None)  # It condenses too.
        verified = _verify(runtime, session, transcript, moments, found)
        judge = reconcile(runtime, meter, project, verified.lessons)
    except ModelError as error:
        return _failed(runtime, session, meter, error)
    episode = _episode(runtime, transcript, found)

    runtime.deliveries.flush()
    with runtime.ledger(project, "dream", "dream") as ledger:
        session = _locked(ledger.db, session, guard)
        if session.dreamed_turns != start:  # A second delivery got here first.
            return Dream(session_id, project, "skipped", _worklog(session), usage=meter.usage if meter else Usage())
        applier = Applier(runtime, ledger, judge)
        outcomes = [applier.place(lesson) for lesson in ledger.paced(verified.lessons)]  # Decided, then applied.
        verified.dropped += [outcome for outcome in outcomes if isinstance(outcome, Dropped)]
        prune(ledger, applier.index, transcript, session, setbacks(transcript, moments, start))
        keep_observations(ledger, session, verified.observations)
        count_outcomes(ledger, session, transcript, verified.lessons)
        _close_session(ledger, session, transcript, episode)
        return _close_run(ledger, meter, session, [*transcript.warnings, *found.left_out], verified)


def _read(runtime: Runtime, project: str, session_id: str) -> tuple[SessionRow, Transcript | None]:
    """No transcript if there is nothing new in it."""
    with runtime.store.read() as db:
        session = _session(db, project, session_id, whole=True)
        transcript = sessions.transcript_of(session) if session.dreamed_turns < session.turn_count else None
    return session, transcript and on_the_record(transcript)


def _verify(
    runtime: Runtime, session: SessionRow, transcript: Transcript, moments: list[Moment], found: Extraction
) -> Verified:
    with runtime.store.read() as db:
        zone = ZoneInfo(projects.settings_of(db, session.project, runtime.settings).timezone)
        verified = Verifier(session, transcript, moments, zone, runtime.clock()).verify(found.candidates, found.noticed)
        lessons = with_tested_triggers(db, verified.lessons)
        if session.dreamed_at and not session.dreamed_turns:
            lessons = [replace(lesson, repeats=_learned_before(db, lesson)) for lesson in lessons]
    fill_vectors(runtime.store, runtime.embedder, session.project)
    return Verified(embedded(runtime.embedder, lessons), found.dropped + verified.dropped, verified.observations)


def _learned_before(db: Session, lesson: Lesson) -> str:
    """The memory that an earlier dream made of the same words, whatever a person has done to it since."""
    said = lesson.quotes[0]
    cited = select(EvidenceRow).filter_by(project=lesson.scope.project, session_id=said.session_id, turn=said.turn)
    rows = db.scalars(cited.order_by(EvidenceRow.id.desc()))
    return next((row.memory_id for row in rows if row.quote in said.quote or said.quote in row.quote), "")


def _failed(runtime: Runtime, session: SessionRow, meter: Meter | None, error: ModelError) -> Dream:
    with runtime.store.write() as db:
        db.execute(update(SessionRow).filter_by(project=session.project, id=session.id).values(error=str(error)))
    return Dream(session.id, session.project, "failed", usage=meter.usage if meter else Usage(), error=error)


def _episode(runtime: Runtime, transcript: Transcript, found: Extraction) -> tuple[Worklog, bytes | None]:
    offered = [words for one in found.candidates for words in (one.quote, one.text)]
    worklog = fit_to_serve(found.worklog, offered, transcript.turns)
    return worklog, episode_vector(runtime.embedder, worklog.summary())


def _locked(db: Session, seen: SessionRow, guard: Guard | None) -> SessionRow:
    if guard:
        guard(db)
    lock(db, f"session:{seen.project}:{seen.id}")
    return _session(db, seen.project, seen.id)


def _close_session(
    ledger: Ledger, session: SessionRow, transcript: Transcript, episode: tuple[Worklog, bytes | None]
) -> None:
    worklog, session.vector = episode
    session.worklog, session.summary, session.revision = (
        worklog.model_dump(),
        worklog.summary(),
        ledger.project.revision,
    )
    session.dreamed_turns, session.dreamed_at, session.error = len(transcript.turns), ledger.now, None
    close_checkpoint(ledger.db, session, transcript, ledger.now)


def _close_run(ledger: Ledger, meter: Meter | None, session: SessionRow, notes: list[str], found: Verified) -> Dream:
    run, changes = ledger.run, views.changes(ledger.db, list(ledger.changes.values()))
    run.session_id, run.notes = session.id, notes
    if meter:
        release_answers(ledger.db, session.project, session.id)
        run.model, run.prompt_version = meter.chat.model, prompts.version(meter.settings.prompts)
    verified = {lesson.text for lesson in found.lessons}
    run.counts = {
        "candidates": len(found.lessons) + sum(one.text not in verified for one in found.dropped),
        "verified": len(found.lessons),
        "dropped": len(found.dropped),
        **Counter(str(change.state) for change in changes),
    }
    keep_dropped(ledger, found.dropped, found.lessons)
    usage = meter.usage if meter else Usage()
    return Dream(
        session.id, session.project, "dreamed", _worklog(session), run.id, changes, found.dropped, notes, usage
    )


def _session(db: Session, project: str, session_id: str, *, whole: bool = False) -> SessionRow:
    session = db.scalar(_WITH_TRANSCRIPT if whole else _SESSION, {"project": project, "id": session_id})
    if session is None:
        raise NotFound(f"Project {project} has no session {session_id!r}; it may have been purged.")
    return session


def _worklog(session: SessionRow) -> Worklog | None:
    return Worklog.model_validate(session.worklog) if session.worklog else None
