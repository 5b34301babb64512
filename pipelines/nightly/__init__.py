"""One project's night. It looks only at what is new and its neighbours, so its cost does not grow with history."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import Path

from sqlalchemy import func, select, update

from dreaming import prompts
from dreaming.errors import BadInput, ModelError
from dreaming.llm.meter import Meter, release_answers
from dreaming.pipelines.compare.judge import Judge
from dreaming.pipelines.dream import Guard
from dreaming.pipelines.nightly.brief import compose_brief
from dreaming.pipelines.nightly.fading import expire_rules, expire_transcripts, fade
from dreaming.pipelines.nightly.gather import BATCH, Gathered, batches, gather
from dreaming.pipelines.nightly.generalize import TOKENS_PER_NOTE, Group, generalize, same_again
from dreaming.pipelines.nightly.overlap import take_in
from dreaming.pipelines.nightly.pairs import changed_memories, settle
from dreaming.pipelines.nightly.recurrence import verify_group
from dreaming.pipelines.nightly.report import report
from dreaming.pipelines.nightly.stale import check_repository
from dreaming.pipelines.nightly.stops import rearm, retest_commands
from dreaming.pipelines.nightly.triggers import quieten
from dreaming.pipelines.outcomes import judge_late_reminders
from dreaming.pipelines.reconcile import embedded, reconcile
from dreaming.pipelines.reconcile.apply import Applier
from dreaming.pipelines.reconcile.leftovers import keep_dropped
from dreaming.pipelines.types import Dropped, Lesson
from dreaming.pipelines.verify.triggers import with_tested_triggers
from dreaming.pipelines.verify.worklog import clean_old_worklogs
from dreaming.records import RunResult
from dreaming.repo.facts import RepoFacts
from dreaming.repo.survey import survey
from dreaming.runtime import Runtime
from dreaming.search.embeddings import fill_episode_vectors, fill_vectors
from dreaming.store import projects, views
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import ChangeRow, ProjectRow
from dreaming.store.tables.sessions import ObservationRow, SessionRow
from dreaming.vocabulary import State

MOST_BATCHES = 4
"""Of new observations in one pass. A backfill takes several passes."""


@dataclass(frozen=True)
class Night:
    result: RunResult
    error: ModelError | BadInput | None
    """The model or the checkout failed. The rest was done, and what was not is picked up next time."""


@dataclass
class _Learned:
    examined: list[str] = field(default_factory=list)
    """The ids of the observations that have been dealt with."""
    lessons: list[Lesson] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)


def nightly(
    runtime: Runtime,
    project: str,
    *,
    facts: RepoFacts | None = None,
    as_of: datetime | None = None,
    guard: Guard | None = None,
) -> Night:
    now, meter, judge = as_of or runtime.clock(), runtime.meter(project), Judge()
    facts, error = (facts, None) if facts else _registered(runtime, project, now)
    fill_vectors(runtime.store, runtime.embedder, project, limit=5000)
    fill_episode_vectors(runtime.store, runtime.embedder, project, limit=1000)
    with runtime.store.read() as db:
        epoch = projects.epoch_of(db, project)
    gathered, changed = gather(runtime, project), changed_memories(runtime, project)
    try:
        learned = _learn(runtime, meter, project, gathered)  # Generalize, verify, and test the triggers.
        reconcile(runtime, meter, project, learned.lessons, judge)
        if meter:
            judge.consult(meter, runtime.embedder, (couple.pair for item in changed for couple in item.couples))
    except ModelError as failure:
        learned, changed, error = _Learned(), [], failure
    with runtime.store.read() as db:
        retested = retest_commands(db, project) if learned.examined else {}

    with runtime.store.write() as db:
        ledger = Ledger(db, project, "nightly", "nightly", now)
        if guard:
            guard(db)
        if ledger.project.epoch != epoch:  # What was read may have been purged since. The next pass reads again.
            learned, changed, retested = _Learned(), [], {}
        applier = Applier(runtime, ledger, judge)
        settle(applier, judge, changed)
        rearm(ledger, retested)
        judge_late_reminders(ledger)
        quieten(ledger)
        _apply(applier, learned)
        if facts := _remembered(ledger, facts):
            check_repository(ledger, applier, facts)
        expire_rules(ledger)
        fade(ledger, applier)
        compose_brief(ledger, runtime.settings.hot_tokens)
        applier.redo_stale()
        clean_old_worklogs(ledger)
        counts = {"entries": len(changed), "observations": len(learned.examined), "patterns": len(learned.lessons)}
        counts["expired"] = expire_transcripts(ledger, runtime.settings.retention_days)
        more = 0 < len(learned.examined) < len(gathered.unexamined)
        return Night(_close(ledger, meter, counts, facts, error).model_copy(update={"more": more}), error)


def _learn(runtime: Runtime, meter: Meter | None, project: str, gathered: Gathered) -> _Learned:
    """With no model, observations that proved nothing are not lost: they stay as neighbours for later ones."""
    groups: list[Group] = []
    unread = {note.id for note in gathered.notes if note.new} if meter else set()
    if meter is None:
        groups = same_again(gathered.notes)
    elif unread:
        size = max(min(BATCH, (meter.chat.window - meter.answer_tokens) // TOKENS_PER_NOTE - 2), 1)
        with runtime.store.read() as db:
            chosen = list(
                islice(batches(db, runtime.catalog.memories(db, project), gathered.notes, size), MOST_BATCHES)
            )
        for batch in chosen:
            groups += generalize(meter, batch) if batch.may_recur else []
            unread -= {note.id for note in batch.notes if note.new}
    with runtime.store.read() as db:
        outcomes = [verify_group(db, project, group) for group in groups if group.text]
        lessons = with_tested_triggers(db, [one for one in outcomes if isinstance(one, Lesson)])
    examined = [one for one in gathered.unexamined if one not in unread]
    return _Learned(
        examined, embedded(runtime.embedder, lessons), [one for one in outcomes if isinstance(one, Dropped)]
    )


def _apply(applier: Applier, learned: _Learned) -> None:
    """A lesson whose session was purged while the model answered goes with it."""
    db, project = applier.ledger.db, applier.ledger.project.name
    cited = {session for lesson in learned.lessons for session in lesson.sessions}
    kept = set(db.scalars(select(SessionRow.id).filter_by(project=project).where(SessionRow.id.in_(cited))))
    marked = update(ObservationRow).where(ObservationRow.id.in_(learned.examined)).values(examined=True)
    whole = db.connection().execute(marked).rowcount == len(learned.examined) and cited == kept
    lessons = [lesson for lesson in learned.lessons if lesson.sessions <= kept]
    outcomes = [applier.place(lesson) for lesson in lessons]
    for lesson in lessons:
        take_in(applier, lesson)
    dropped = [one for one in outcomes if isinstance(one, Dropped) and not one.memory_id]
    if whole and (learned.dropped or dropped):
        keep_dropped(applier.ledger, learned.dropped + dropped, learned.lessons)


def _registered(runtime: Runtime, project: str, now: datetime) -> tuple[RepoFacts | None, ModelError | BadInput | None]:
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
