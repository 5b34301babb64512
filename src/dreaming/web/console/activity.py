"""Reading sessions, runs and jobs for the pages. A function that is named for a page returns its template's values."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.sessions.results import standing
from dreaming.store import dropped, sessions, views
from dreaming.store import jobs as queue
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, RunRow, StepRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.vocabulary import JobKind, JobStatus, Op
from dreaming.web.console import diffs, search
from dreaming.web.console.queries import PAGE, Values, cards, cursor_after, history
from dreaming.worklog import Worklog

RunKind = Literal[
    "", "nightly", "dream", "review", "edit", "remember", "sync", "feedback", "undo", "replay", "settings", "purge"
]
_TURNS = 40
_AROUND = 2
_WHOLE = 10**7
_UNFINISHED = (JobStatus.QUEUED, JobStatus.RUNNING)
_NIGHT_FAILED = "Part of the pass failed"


@dataclass(frozen=True)
class Outcome:
    """What has become of one run's work by now."""

    first: tuple[str, str] | None
    """The action of its first step, and the words of that step's change."""
    steps: int
    undone: int
    tally: Counter[str]
    failure: str | None


def session_list(db: Session, project: str, q: str, start: int) -> Values:
    query = select(SessionRow).filter_by(project=project).order_by(SessionRow.ended_at.desc(), SessionRow.id)
    if q.strip():
        query = query.where(search.matching(db, project, q, search.SESSIONS, SessionRow.id))
    rows = db.scalars(query.offset(start).limit(PAGE + 1)).all()
    dreams, tallies = _runs(db, project, [row.id for row in rows]), defaultdict[str | None, Counter[str]](Counter)
    for dream, outcome in zip(dreams, _outcomes(db, project, dreams), strict=True):
        tallies[dream.session_id].update(outcome.tally)
    listed = {"sessions": rows[:PAGE], "next": start + PAGE if len(rows) > PAGE else None, "q": q}
    return listed | {"tallies": tallies, "standings": _standings(db, project, rows)}


def session(db: Session, project: str, session_id: str) -> Values:
    row, dreams = _session(db, project, session_id), _runs(db, project, [session_id])
    ids = [one.id for one in dreams]
    touched = ChangeRow.id.in_(select(StepRow.change_id).where(StepRow.run_id.in_(ids), StepRow.action != "expire"))
    made = db.scalars(select(ChangeRow).where(touched).order_by(ChangeRow.id)).all()
    found: Values = {"session": row, "runs": dreams, "worklog": Worklog.model_validate(row.worklog or {})}
    found["dropped"] = dropped.of_runs(db, ids)
    return found | cards(db, project, views.changes(db, made)) | {"standing": _standings(db, project, [row])[row.id]}


def transcript(db: Session, project: str, id: str, turn: int | None, start: int, about: str, whole: bool) -> Values:
    row = _session(db, project, id)
    stored, quotes = sessions.transcript_of(row), _quotes(db, row, about)
    turns = stored.turns if stored else ()
    shown = range(start, start + _TURNS) if turn is None else range(turn - _AROUND, turn + _AROUND + 1)
    room = {turn: _WHOLE if whole else 600}
    excerpts = [
        diffs.excerpt(number, turns[number], quotes[number], room.get(number, 600 if turn is None else 200))
        for number in shown
        if 0 <= number < len(turns)
    ]
    return {"session": row, "excerpts": excerpts, "total": len(turns), "size": _TURNS}


def runs(db: Session, project: str, kind: RunKind, cursor: str | None) -> Values:
    query = select(RunRow).filter_by(project=project, **({"kind": kind} if kind else {}))
    query = query.where(RunRow.id < cursor) if cursor else query
    rows = db.scalars(query.order_by(RunRow.id.desc()).limit(PAGE + 1)).all()
    shown = list(zip(rows, _outcomes(db, project, rows[:PAGE]), strict=False))
    return {"runs": shown, "next": cursor_after(rows), "kind": kind, "kinds": get_args(RunKind)}


def run(db: Session, project: str, run_id: str, cursor: str | None) -> Values:
    row = db.get(RunRow, run_id)
    if row is None or row.project != project:
        raise NotFound(f"Project {project} has no run {run_id!r}.")
    return {"run": row, "outcome": _outcomes(db, project, [row])[0], **history(db, project, run_id, cursor)}


def jobs(db: Session, project: str, cursor: str | None, now: datetime) -> Values:
    failed = queue.failed(db, [project], limit=PAGE, cursor=cursor)
    unfinished = select(JobRow).filter_by(project=project).where(JobRow.status.in_(_UNFINISHED))
    queued = select(JobRow.id).filter_by(project=project, kind=JobKind.DREAM, key=SessionRow.id)
    by_hand = select(SessionRow).filter_by(project=project).where(SessionRow.error.is_not(None))
    return {
        "jobs": failed.items,
        "next": failed.next,
        "unfinished": db.scalars(unfinished.order_by(JobRow.due_at).limit(PAGE)).all(),
        "without_job": db.scalars(by_hand.where(~queued.exists()).limit(PAGE)).all(),
        "health": queue.health(db, project, now),
    }


def _session(db: Session, project: str, session_id: str) -> SessionRow:
    if row := db.get(SessionRow, (project, session_id)):
        return row
    raise NotFound(f"Project {project} has no session {session_id!r}; it may have been purged.")


def _runs(db: Session, project: str, session_ids: list[str]) -> Sequence[RunRow]:
    return db.scalars(select(RunRow).filter_by(project=project).where(RunRow.session_id.in_(session_ids))).all()


def _standings(db: Session, project: str, rows: Sequence[SessionRow]) -> dict[str, tuple[str, str | None]]:
    dreams = select(JobRow).filter_by(project=project, kind=JobKind.DREAM)
    job_of = {job.key: job for job in db.scalars(dreams.where(JobRow.key.in_([row.id for row in rows])))}
    return {row.id: standing(row, job_of.get(row.id)) for row in rows}


def _quotes(db: Session, session: SessionRow, about: str) -> dict[int | None, list[str]]:
    """The quotes of each turn. A change that archives has quotes of its own, which are no memory's evidence."""
    query = select(EvidenceRow.turn, EvidenceRow.quote).filter_by(project=session.project, session_id=session.id)
    change = db.get(ChangeRow, about)
    if change and change.project == session.project:
        cited = views.changes(db, [change])[0].evidence
        found = [(one.turn, one.quote) for one in cited if one.session_id == session.id]
    else:
        found = [(turn, quote) for turn, quote in db.execute(query.filter_by(memory_id=about) if about else query)]
    quotes = defaultdict(list)
    for turn, quote in found:
        quotes[turn].append(quote)
    return quotes


def _outcomes(db: Session, project: str, rows: Sequence[RunRow]) -> list[Outcome]:
    kinds = (StepRow.run_id, StepRow.action, StepRow.undone, ChangeRow.op, ChangeRow.state)
    counts = select(*kinds, func.count(), func.min(StepRow.id)).join(ChangeRow).group_by(*kinds)
    groups = db.execute(counts.where(StepRow.project == project, StepRow.run_id.in_([row.id for row in rows]))).all()
    steps, undone, tallies = Counter[str](), Counter[str](), defaultdict[str, Counter[str]](Counter)
    for run_id, action, is_undone, op, state, count, _ in groups:
        steps[run_id] += count
        undone[run_id] += count * is_undone
        if not is_undone and action in ("apply", "propose", "support"):
            tallies[run_id]["repeated" if action == "support" or op == Op.REINFORCE else state] += count
    firsts = _first_steps(db, [group[-1] for group in groups])
    return [
        Outcome(
            firsts.get(row.id),
            steps[row.id],
            undone[row.id],
            tallies[row.id] + Counter(dropped=row.counts.get("dropped", 0)),
            next((note for note in row.notes if note.startswith(_NIGHT_FAILED)), None),
        )
        for row in rows
    ]


def _first_steps(db: Session, step_ids: list[str]) -> dict[str, tuple[str, str]]:
    steps = db.scalars(select(StepRow).where(StepRow.id.in_(step_ids)).order_by(StepRow.id.desc()))
    firsts = {step.run_id: step for step in steps}
    return {step.run_id: (step.action, step.text) for step in views.steps(db, list(firsts.values()))}
