"""A dream: one stored session in, verified changes to memory out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import update
from sqlalchemy.orm import Session

from dreaming import prompts
from dreaming.errors import ModelError, NotFound
from dreaming.llm.meter import Meter, release_answers
from dreaming.pipelines.compare.judge import Judge
from dreaming.pipelines.extract import Extraction, extract
from dreaming.pipelines.extract.observations import Setback, observe, setbacks
from dreaming.pipelines.extract.offline import extract_offline, summarize_offline
from dreaming.pipelines.outcomes import count_misses
from dreaming.pipelines.prune import prune
from dreaming.pipelines.reconcile import reconcile
from dreaming.pipelines.reconcile.claims import Claim, cite, claim_of, embedded
from dreaming.pipelines.reconcile.decide import Decider
from dreaming.pipelines.signals.moments import Moment, find_moments
from dreaming.pipelines.types import Dropped, Observation, Sighting
from dreaming.pipelines.verify import verify
from dreaming.records import Change, Usage
from dreaming.runtime import Runtime
from dreaming.search.embeddings import episode_vector, fill_vectors
from dreaming.sessions.idle import close_checkpoint
from dreaming.store import sessions, views
from dreaming.store.base import new_id
from dreaming.store.database import lock
from dreaming.store.ledger import Ledger
from dreaming.store.tables.sessions import DroppedRow, ObservationRow, SessionRow
from dreaming.transcripts.model import Transcript
from dreaming.vocabulary import Origin
from dreaming.worklog import Worklog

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


@dataclass(frozen=True)
class _Findings:
    """Everything that is worked out before the transaction opens."""

    extraction: Extraction
    claims: list[Claim]
    dropped: list[Dropped]
    judge: Judge
    observations: list[Observation]
    setbacks: list[Setback]
    episode: bytes | None


def dream(runtime: Runtime, project: str, session_id: str, guard: Guard | None = None) -> Dream:
    """Dream a stored session from where the last dream stopped. A model's failure is returned, not raised."""
    with runtime.store.read() as db:
        session = _session(db, project, session_id)
        transcript = sessions.transcript_of(session) if session.dreamed_turns < session.turn_count else None
    if transcript is None:
        return Dream(session_id, project, "skipped", _worklog(session))
    meter = runtime.meter(project, session_id)
    try:
        findings = _think(runtime, meter, session, transcript)
    except ModelError as error:
        with runtime.store.write() as db:
            db.execute(update(SessionRow).filter_by(project=project, id=session_id).values(error=str(error)))
        return Dream(session_id, project, "failed", usage=meter.usage if meter else Usage(), error=error)
    runtime.deliveries.flush()
    with runtime.ledger(project, "dream", "dream") as ledger:
        if guard:
            guard(ledger.db)
        return _commit(runtime, ledger, meter, session, transcript, findings)


def _think(runtime: Runtime, meter: Meter | None, session: SessionRow, transcript: Transcript) -> _Findings:
    moments = find_moments(transcript, session.dreamed_turns)
    extraction = _extract(meter, session, transcript, moments)
    lessons, dropped = verify(transcript, extraction.candidates)
    in_order = sorted(lessons, key=lambda lesson: lesson.turn)
    claims = embedded(runtime.embedder, [claim_of(lesson, transcript, session) for lesson in in_order])
    fill_vectors(runtime.store, runtime.embedder, session.project)
    judge = reconcile(runtime, meter, session.project, claims)
    return _Findings(
        extraction=extraction,
        claims=claims,
        dropped=extraction.dropped + dropped,
        judge=judge,
        observations=observe(transcript, moments),
        setbacks=setbacks(transcript, moments),
        episode=episode_vector(runtime.embedder, extraction.worklog.summary()),
    )


def _extract(meter: Meter | None, session: SessionRow, transcript: Transcript, moments: list[Moment]) -> Extraction:
    if meter is None:
        return Extraction(summarize_offline(transcript), extract_offline(transcript, moments))
    return extract(meter, transcript, moments, session.dreamed_turns, _worklog(session) or Worklog())


def _commit(
    runtime: Runtime, ledger: Ledger, meter: Meter | None, seen: SessionRow, transcript: Transcript, found: _Findings
) -> Dream:
    db, usage = ledger.db, meter.usage if meter else Usage()
    lock(db, f"session:{seen.project}:{seen.id}")
    session = _session(db, seen.project, seen.id)
    if session.dreamed_turns != seen.dreamed_turns:  # A second delivery got here first.
        return Dream(session.id, session.project, "skipped", _worklog(session), usage=usage)
    decider = Decider(runtime, ledger, found.judge)
    outcomes = [decider.place(claim) for claim in found.claims]
    dropped = found.dropped + [outcome for outcome in outcomes if isinstance(outcome, Dropped)]
    prune(ledger, decider.index, transcript, session, found.setbacks)
    _keep_episode(ledger, session, transcript, found)
    count_misses(ledger, session, transcript, found.claims)
    close_checkpoint(db, session, transcript, ledger.now)
    _keep_run(ledger, meter, session, transcript, found, dropped)
    changes = views.changes(db, list(ledger.changes.values()))
    worklog, run = _worklog(session), ledger.run
    return Dream(session.id, session.project, "dreamed", worklog, run.id, changes, dropped, run.notes, usage)


def _keep_episode(ledger: Ledger, session: SessionRow, transcript: Transcript, found: _Findings) -> None:
    worklog = found.extraction.worklog
    session.worklog, session.summary, session.vector = worklog.model_dump(), worklog.summary(), found.episode
    session.dreamed_turns, session.dreamed_at, session.error = len(transcript.turns), ledger.now, None
    session.revision = ledger.project.revision
    for seen in found.observations:
        origin = Origin.HUMAN if seen.sighting is Sighting.CORRECTION else Origin.TOOL
        quote = cite(transcript, session, seen.turn, seen.quote, origin).model_dump(mode="json")
        row = ObservationRow(id=new_id("o"), project=session.project, session_id=session.id, quote=quote)
        row.sighting, row.key, row.text, row.hold = seen.sighting, seen.key, seen.text, seen.hold
        ledger.db.add(row)


def _keep_run(
    ledger: Ledger,
    meter: Meter | None,
    session: SessionRow,
    transcript: Transcript,
    found: _Findings,
    dropped: list[Dropped],
) -> None:
    if meter:
        release_answers(ledger.db, session.project, session.id)
    run = ledger.run
    run.session_id, run.notes = session.id, [*transcript.warnings, *found.extraction.left_out]
    if meter:
        run.model, run.prompt_version = meter.chat.model, prompts.version(meter.settings.prompts)
    run.counts = {
        "candidates": len(found.extraction.candidates) + len(found.extraction.dropped),
        "verified": len(found.claims),
        "dropped": len(dropped),
        **Counter(str(change.state) for change in ledger.changes.values()),
    }
    ledger.db.add_all(
        DroppedRow(
            id=new_id("d"), project=run.project, run_id=run.id, text=one.text, quote=one.quote, reason=one.reason
        )
        for one in dropped
    )


def _session(db: Session, project: str, session_id: str) -> SessionRow:
    session = db.get(SessionRow, (project, session_id))
    if session is None:
        raise NotFound(f"Project {project} has no session {session_id!r}; it may have been purged.")
    return session


def _worklog(session: SessionRow) -> Worklog | None:
    return Worklog.model_validate(session.worklog) if session.worklog else None
