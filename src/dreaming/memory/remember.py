"""Remembering what a person or an agent says outright."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import update

from dreaming.errors import BadInput, ModelError, NotFound
from dreaming.pipelines.compare.judge import Judge
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.reconcile import embedded, reconcile
from dreaming.pipelines.reconcile.apply import Applier
from dreaming.pipelines.reconcile.leftovers import lesson_of
from dreaming.pipelines.types import Dropped, Lesson, digest, statement
from dreaming.pipelines.verify import dates
from dreaming.pipelines.verify.triggers import with_tested_triggers
from dreaming.records import Change, Trigger
from dreaming.reminders.given import checked
from dreaming.runtime import Runtime
from dreaming.scope import Scope, check_name
from dreaming.search.embeddings import fill_vectors
from dreaming.store import views
from dreaming.store.ledger import Ledger
from dreaming.store.operations import Edit, Operation, Quote
from dreaming.store.tables.memory import ChangeRow
from dreaming.store.tables.sessions import DroppedRow
from dreaming.vocabulary import Kind, Op, Origin

log = logging.getLogger(__name__)


def remember(
    runtime: Runtime,
    scope: Scope,
    text: str,
    actor: str,
    *,
    by_agent: bool = False,
    pin: bool = False,
    kind: Kind | None = None,
    personal: bool = False,
    private: bool = False,
    triggers: Sequence[Trigger] = (),
    until: date | None = None,
) -> Change:
    """What an agent says waits for a person, and is turned away if it is known or rejected."""
    if (personal and not scope.user) or (private and not scope.agent):
        raise BadInput("A personal memory needs a user, and a private one needs an agent.")
    text, now = statement(text), runtime.clock()
    origin, source = (Origin.ASSISTANT, "agent") if by_agent else (Origin.HUMAN, "remember")
    quote = Quote(session_id=source, quote=text, origin=origin, at=now, user=scope.user, event=digest(source + text))
    lesson = Lesson(
        text=text,
        kind=kind or (Kind.PREFERENCE if personal else Kind.CONVENTION),
        origin=origin,
        signal=source,
        at=now,
        scope=Scope(scope.project, scope.user if personal else None, scope.agent if private else None),
        quotes=(quote,),
        basis=Basis.AGENT if by_agent else Basis.STATED,
        always=not triggers,
        triggers=tuple(checked(triggers)),
        until=_end(text, until, ZoneInfo(runtime.settings_of(scope.project).timezone), now),
        explicit=not by_agent,
        pinned=pin and not by_agent,
    )
    return place(runtime, lesson, actor)


def _end(text: str, last_day: date | None, zone: ZoneInfo, now: datetime) -> datetime | None:
    if last_day and not (now.astimezone(zone).date() <= last_day and last_day.year < 9000):
        raise BadInput(f"The last day must be from today to the year 8999, and {last_day} is not.")
    return dates.end_of(text, str(last_day or ""), zone)


def take_up(runtime: Runtime, project: str, dropped_id: str, actor: str) -> Change:
    """Make a memory of a dropped lesson, on a person's word. It keeps its evidence if it had passed verification."""
    with runtime.store.read() as db:
        row = db.get(DroppedRow, check_name("id", dropped_id))
    if row is None or row.project != project:
        raise NotFound(f"Project {project} has no dropped lesson {dropped_id!r}.")
    if (lesson := lesson_of(row)) is None:
        change = remember(runtime, Scope(project), row.text, actor)
    else:
        vouched = replace(lesson, basis=Basis.STATED, hold="", repeats="", explicit=True, signal="remember")
        change = place(
            runtime, replace(vouched, at=runtime.clock(), scope=replace(lesson.scope, project=project)), actor
        )
    with runtime.store.write() as db:
        db.execute(update(DroppedRow).filter_by(id=row.id).values(memory_id=change.memory_id))
    return change


def place(runtime: Runtime, lesson: Lesson, actor: str) -> Change:
    project = lesson.scope.project
    with runtime.store.read() as db:
        [lesson] = with_tested_triggers(db, [lesson])
    [lesson] = embedded(runtime.embedder, [lesson])
    fill_vectors(runtime.store, runtime.embedder, project)
    judge = _consulted(runtime, lesson)
    with runtime.ledger(project, "remember", actor) as ledger:
        outcome = Applier(runtime, ledger, judge).place(lesson)
        change = _turned_away(ledger, lesson, outcome) if isinstance(outcome, Dropped) else outcome
        return views.changes(ledger.db, [change])[0]


def _turned_away(ledger: Ledger, lesson: Lesson, why: Dropped) -> ChangeRow:
    edits = (Edit(ledger.memory(why.memory_id), {"text": lesson.text}),)
    return ledger.refuse(Operation(Op.ADD, edits, why.reason, lesson.signal, "", (why.memory_id,), lesson.quotes))


def _consulted(runtime: Runtime, lesson: Lesson) -> Judge:
    """A person's words are not lost to a model's failure: the night compares them instead."""
    project = lesson.scope.project
    try:
        return reconcile(runtime, runtime.meter(project, saving=False), project, [lesson])
    except ModelError as error:
        log.warning("%s Similar memories were not judged, so the next night compares them.", error)
        return Judge()
