"""Reading the store for the pages. A function that is named for a page returns the values of its template."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel
from sqlalchemy import and_, func, or_, select
from sqlalchemy.orm import Session

from dreaming.errors import NotFound
from dreaming.store import projects, sessions, views
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow, ProjectRow, RunRow, StepRow
from dreaming.store.tables.sessions import DroppedRow, SessionRow
from dreaming.vocabulary import LISTED, Kind, Op, State, Tier
from dreaming.web.access import Cursor
from dreaming.web.console import diffs, search
from dreaming.worklog import Worklog

Values = dict[str, Any]
RunKind = Literal[
    "", "nightly", "dream", "review", "edit", "remember", "sync", "feedback", "undo", "replay", "settings", "purge"
]
PAGE = 25
_COUNTED = 1000
_GENERATIONS = 10
_TURNS = 40
_AROUND = 2
_WHOLE = 10**7
OPS = (Op.ADD, Op.SUPERSEDE, Op.REFINE, Op.MERGE, Op.EDIT, Op.ARCHIVE, Op.FORGET, Op.RESTORE)
SIGNALS = {
    "model": ("model",),
    "rules": ("rule:",),
    "patterns": ("pattern:",),
    "agents": ("agent", "feedback"),
    "people": ("remember", "file"),
    "upkeep": ("nightly", "repository", "age", "prune", "missed"),
}
SCOPES = {
    "everyone": and_(MemoryRow.user.is_(None), MemoryRow.agent.is_(None)),
    "one_user": MemoryRow.user.is_not(None),
    "one_agent": MemoryRow.agent.is_not(None),
}


class InboxFilters(BaseModel):
    q: str = ""
    op: Op | Literal[""] = ""
    risk: Literal["", "high", "medium", "low"] = ""
    signal: Literal["", "model", "rules", "patterns", "agents", "people", "upkeep"] = ""
    run: str = ""
    cursor: Cursor = None


class MemoryFilters(BaseModel):
    q: str = ""
    status: Literal["active", "superseded", "archived", "retracted", "all"] = "active"
    kind: Kind | Literal[""] = ""
    tier: Tier | Literal["", "pinned"] = ""
    scope: Literal["", "everyone", "one_user", "one_agent"] = ""
    cursor: Cursor = None


def waiting(db: Session, project: str) -> str:
    """How many proposals wait. Counting stops early, so that a long queue costs no more to show than a short one."""
    pending = select(ChangeRow.id).filter_by(project=project, state=State.PENDING).limit(_COUNTED)
    found = db.scalars(select(func.count()).select_from(pending.subquery())).one()
    return f"{_COUNTED - 1}+" if found == _COUNTED else str(found)


def first_with_proposals(db: Session, names: list[str]) -> str:
    pending = select(ChangeRow.id).filter_by(state=State.PENDING).limit(1)
    return next((name for name in names if db.scalar(pending.filter_by(project=name))), names[0])


def inbox(db: Session, project: str, asked: InboxFilters) -> Values:
    filters = _proposal_filters(db, project, asked)
    page = views.proposal_page(db, project, *filters, limit=PAGE, cursor=asked.cursor)
    choices = {"ops": OPS, "risks": diffs.RISKS, "signals": SIGNALS, "asked": asked}
    return {"cards": diffs.of_changes(db, page.items), "next": page.next, "narrowed": bool(filters), **choices}


def change(db: Session, project: str, change_id: str, cursor: str | None) -> Values:
    row = db.get(ChangeRow, change_id)
    if row is None or row.project != project:
        raise NotFound(f"Project {project} has no change {change_id!r}.")
    return {"card": diffs.of_changes(db, views.changes(db, [row]))[0], **_history(db, project, change_id, cursor)}


def memories(db: Session, project: str, asked: MemoryFilters) -> Values:
    filters = _memory_filters(db, project, asked)
    rows = _newest(db, project, LISTED if asked.status == "all" else [asked.status], filters)
    choices = {"kinds": Kind, "tiers": [*Tier, "pinned"], "scopes": SCOPES, "statuses": [*LISTED, "all"]}
    return {"memories": rows[:PAGE], "next": _cursor(rows), "asked": asked, "narrowed": bool(filters), **choices}


def memory(db: Session, project: str, memory_id: str, cursor: str | None) -> Values:
    found = views.memory(db, project, memory_id)
    lineage = {"earlier": _earlier(db, memory_id), "later": _later(db, found.successor)}
    return {"memory": found, **lineage, **_history(db, project, memory_id, cursor)}


def proposal_of_draft(db: Session, project: str, memory_id: str) -> str | None:
    """A draft has no page of its own, so a link to one leads to its proposal."""
    draft = select(MemoryRow.id).filter_by(id=memory_id, project=project).where(MemoryRow.status.not_in(LISTED))
    return db.scalar(select(ChangeRow.id).where(ChangeRow.memory_id.in_(draft)).order_by(ChangeRow.id).limit(1))


def session_list(db: Session, project: str, q: str, start: int) -> Values:
    query = select(SessionRow).filter_by(project=project).order_by(SessionRow.ended_at.desc(), SessionRow.id)
    if q.strip():
        query = query.where(_session_filter(db, project, q.strip()))
    rows = db.scalars(query.offset(start).limit(PAGE + 1)).all()
    tallies = _tallies(_runs(db, project, [row.id for row in rows]))
    return {"sessions": rows[:PAGE], "tallies": tallies, "q": q, "next": start + PAGE if len(rows) > PAGE else None}


def session(db: Session, project: str, session_id: str) -> Values:
    row, dreams = _session(db, project, session_id), _runs(db, project, [session_id])
    ids = [one.id for one in dreams]
    made = db.scalars(select(ChangeRow).where(ChangeRow.run_id.in_(ids)).order_by(ChangeRow.id)).all()
    dropped = db.scalars(select(DroppedRow).where(DroppedRow.run_id.in_(ids)).order_by(DroppedRow.id)).all()
    worklog, cards = Worklog.model_validate(row.worklog or {}), diffs.of_changes(db, views.changes(db, made))
    return {"session": row, "runs": dreams, "worklog": worklog, "cards": cards, "dropped": dropped}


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
    gists = _gists(db, [row.id for row in rows])
    return {"runs": rows[:PAGE], "next": _cursor(rows), "gists": gists, "kind": kind, "kinds": get_args(RunKind)}


def run(db: Session, project: str, run_id: str, cursor: str | None) -> Values:
    row = db.get(RunRow, run_id)
    if row is None or row.project != project:
        raise NotFound(f"Project {project} has no run {run_id!r}.")
    stands = db.scalar(select(StepRow.id).filter_by(run_id=run_id, undone=False).limit(1))
    return {"run": row, "stands": stands, **_history(db, project, run_id, cursor)}


def own_settings(db: Session, project: str) -> dict[str, str]:
    """The project's own settings as a form shows them: empty where the server decides."""
    chosen = {name: getattr(db.get(ProjectRow, project), name, None) for name in projects.OVERRIDES}
    return {name: "" if value is None else str(value) for name, value in chosen.items()}


def _history(db: Session, project: str, about: str, cursor: str | None) -> Values:
    page = views.history_page(db, project, about, limit=PAGE, cursor=cursor)
    return {"lines": diffs.of_steps(db, page.items), "next": page.next}


def _cursor(rows: Sequence[MemoryRow | RunRow]) -> str | None:
    return rows[PAGE - 1].id if len(rows) > PAGE else None


def _proposal_filters(db: Session, project: str, asked: InboxFilters) -> list[views.Filter]:
    filters = [column == value for column, value in ((ChangeRow.op, asked.op), (ChangeRow.run_id, asked.run)) if value]
    if band := diffs.RISKS.get(asked.risk):
        filters.append(ChangeRow.risk.between(band[0], band[-1]))
    if signals := SIGNALS.get(asked.signal):
        filters.append(or_(*map(_found_by, signals)))
    if asked.q.strip():
        filters.append(search.matching(db, project, asked.q, search.MEMORIES, ChangeRow.memory_id, ChangeRow.text))
    return filters


def _found_by(signal: str) -> views.Filter:
    return ChangeRow.signal.startswith(signal) if signal.endswith(":") else ChangeRow.signal == signal


def _memory_filters(db: Session, project: str, asked: MemoryFilters) -> list[views.Filter]:
    filters = [SCOPES[asked.scope]] if asked.scope else []
    if asked.kind:
        filters.append(MemoryRow.kind == asked.kind)
    if asked.tier:
        filters.append(MemoryRow.pinned.is_(True) if asked.tier == "pinned" else MemoryRow.tier == asked.tier)
    if asked.q.strip():
        filters.append(search.matching(db, project, asked.q, search.MEMORIES, MemoryRow.id, MemoryRow.text))
    if asked.cursor:
        filters.append(MemoryRow.id < asked.cursor)
    return filters


def _newest(db: Session, project: str, statuses: Sequence[str], filters: list[views.Filter]) -> list[MemoryRow]:
    """Each status has its own query, because the index is in order only within one."""
    query = select(MemoryRow).filter_by(project=project).where(*filters).order_by(MemoryRow.id.desc())
    rows = [row for status in statuses for row in db.scalars(query.filter_by(status=status).limit(PAGE + 1))]
    return sorted(rows, key=lambda row: row.id, reverse=True)


def _earlier(db: Session, memory_id: str) -> list[MemoryRow]:
    """The memories that this one replaced, and those that they replaced, oldest first."""
    found: dict[str, MemoryRow] = {}
    heirs = [memory_id]
    while heirs and len(found) < PAGE:
        rows = db.scalars(select(MemoryRow).where(MemoryRow.successor.in_(heirs)).limit(PAGE)).all()
        heirs = [row.id for row in rows if row.id not in found]
        found |= {row.id: row for row in rows}
    return sorted((row for row in found.values() if row.status in LISTED), key=lambda row: row.event_at)


def _later(db: Session, successor: str | None) -> list[MemoryRow]:
    found: list[MemoryRow] = []
    while successor and len(found) < _GENERATIONS and (row := db.get(MemoryRow, successor)):
        found.append(row)
        successor = row.successor
    return found


def _session_filter(db: Session, project: str, query: str) -> views.Filter:
    if db.get(SessionRow, (project, query)):
        return SessionRow.id == query
    return search.matching(db, project, query, search.SESSIONS, SessionRow.id, SessionRow.summary)


def _session(db: Session, project: str, session_id: str) -> SessionRow:
    if row := db.get(SessionRow, (project, session_id)):
        return row
    raise NotFound(f"Project {project} has no session {session_id!r}; it may have been purged.")


def _runs(db: Session, project: str, session_ids: list[str]) -> Sequence[RunRow]:
    return db.scalars(select(RunRow).filter_by(project=project).where(RunRow.session_id.in_(session_ids))).all()


def _tallies(runs: Sequence[RunRow]) -> dict[str | None, Counter[str]]:
    tallies: dict[str | None, Counter[str]] = defaultdict(Counter)
    for run in runs:
        tallies[run.session_id].update(run.counts)
    return tallies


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


def _gists(db: Session, run_ids: list[str]) -> dict[str, tuple[str, str, bool]]:
    """Each run's first step: its action, its change's text, and whether it was undone."""
    theirs = select(func.min(StepRow.id)).where(StepRow.project == RunRow.project, StepRow.run_id == RunRow.id)
    firsts = select(theirs.scalar_subquery()).select_from(RunRow).where(RunRow.id.in_(run_ids))
    steps = select(StepRow.run_id, StepRow.action, ChangeRow.text, StepRow.undone).join(ChangeRow)
    found = db.execute(steps.where(StepRow.id.in_(db.scalars(firsts).all())))
    return {run_id: (action, text, undone) for run_id, action, text, undone in found}
