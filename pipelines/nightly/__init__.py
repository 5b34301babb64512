"""One project's night. It looks only at what changed, and calls the model only for doubts about that."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy import func, select, update

from dreaming import prompts
from dreaming.errors import BadInput, ModelError
from dreaming.llm.meter import Meter, release_answers
from dreaming.pipelines.compare.judge import MOST_PAIRS, Judge
from dreaming.pipelines.dream import Guard
from dreaming.pipelines.nightly.fading import expire_transcripts, fade, fit_hot_tier
from dreaming.pipelines.nightly.pairs import Changed, changed_memories, settle
from dreaming.pipelines.nightly.patterns import find_patterns
from dreaming.pipelines.nightly.report import report
from dreaming.pipelines.nightly.stale import check_repository
from dreaming.pipelines.reconcile.decide import Decider, redo_stale
from dreaming.records import RunResult
from dreaming.repo.facts import RepoFacts
from dreaming.repo.survey import survey
from dreaming.runtime import Runtime
from dreaming.search.embeddings import fill_episode_vectors, fill_vectors
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import ChangeRow, ProjectRow
from dreaming.store.tables.sessions import ObservationRow
from dreaming.vocabulary import State

MOST_CALLS = 5


@dataclass(frozen=True)
class Night:
    result: RunResult
    error: ModelError | BadInput | None
    """The model or the checkout failed. The rest was done, and what was not is picked up next time."""


def nightly(
    runtime: Runtime,
    project: str,
    *,
    facts: RepoFacts | None = None,
    as_of: datetime | None = None,
    guard: Guard | None = None,
) -> Night:
    now = as_of or runtime.clock()
    facts, unreadable = (facts, None) if facts else _registered(runtime, project, now)
    fill_vectors(runtime.store, runtime.embedder, project, limit=5000)
    fill_episode_vectors(runtime.store, runtime.embedder, project, limit=1000)
    patterns, observed = find_patterns(runtime, project)
    changed = changed_memories(runtime, project)
    meter = runtime.meter(project)
    judge, unjudged = _consult(meter, changed)
    with runtime.store.write() as db:
        ledger = Ledger(db, project, "nightly", "nightly", now)
        if guard:
            guard(db)
        decider = Decider(runtime, ledger, judge)
        settle(ledger, decider.trust, judge, [] if unjudged else changed)
        for claim in patterns:
            decider.place(claim)
        db.execute(update(ObservationRow).where(ObservationRow.id.in_(observed)).values(examined=True))
        if facts := _remembered(ledger, facts):
            check_repository(ledger, decider.trust, facts)
        fade(ledger, decider.trust)
        fit_hot_tier(ledger, runtime.settings.hot_tokens)
        redo_stale(ledger, decider)
        removed = expire_transcripts(ledger, runtime.settings.retention_days)
        counts = {"entries": len(changed), "observations": len(observed), "patterns": len(patterns), "expired": removed}
        error = unjudged or unreadable
        return Night(_close(ledger, meter, counts, facts, error), error)


def _registered(runtime: Runtime, project: str, now: datetime) -> tuple[RepoFacts | None, BadInput | None]:
    with runtime.store.read() as db:
        folder = db.scalar(select(ProjectRow.repo).filter_by(name=project))
    try:
        return survey(Path(folder), now) if folder else None, None
    except BadInput as error:
        return None, error


def _remembered(ledger: Ledger, facts: RepoFacts | None) -> RepoFacts | None:
    """Tonight's facts joined to the earlier ones. Old facts alone prove nothing: a file may have come back."""
    if facts is None:
        return None
    stored = ledger.project.repo_facts
    facts = facts.after(RepoFacts.model_validate(stored) if stored else None, ledger.now)
    ledger.project.repo_facts = None if facts.has_history else facts.model_dump(mode="json")
    return facts


def _consult(meter: Meter | None, changed: list[Changed]) -> tuple[Judge, ModelError | None]:
    judge = Judge()
    pairs = list(dict.fromkeys(couple.pair for item in changed for couple in item.couples))
    try:
        for start in range(0, min(len(pairs), MOST_PAIRS * MOST_CALLS), MOST_PAIRS):
            if meter:
                judge.consult(meter, pairs[start : start + MOST_PAIRS])
    except ModelError as error:
        return judge, error
    return judge, None


def _close(
    ledger: Ledger, meter: Meter | None, counts: dict[str, int], facts: RepoFacts | None, error: Exception | None
) -> RunResult:
    run, changes = ledger.run, views.changes(ledger.db, list(ledger.changes.values()))
    if meter and not error:
        run.model, run.prompt_version = meter.chat.model, prompts.version(meter.settings.prompts)
        release_answers(ledger.db, run.project, None)
    waiting = ledger.db.scalar(select(func.count(ChangeRow.id)).filter_by(project=run.project, state=State.PENDING))
    states = Counter(str(change.state) for change in changes)
    run.counts = {**counts, **states, "calls": meter.usage.calls if meter else 0, "waiting": waiting}
    notes = {
        "Memories were not checked against a repository, as none was given.": not facts and not error,
        f"Retention removed {counts['expired']} transcripts.": counts["expired"],
        f"Part of the pass failed and is left for the next: {error}": error,
    }
    run.notes = [note for note, applies in notes.items() if applies]
    text = report(run.counts, run.notes, changes)
    return RunResult(run_id=run.id, changes=changes, report=text, error=str(error) if error else None)
