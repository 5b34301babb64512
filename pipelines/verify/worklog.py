"""A WORKLOG made fit to serve. It is shown with nobody reviewing, so no lesson may travel in it."""

import re
from collections.abc import Sequence
from functools import cache

from rapidfuzz import fuzz
from sqlalchemy import select

from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.signals.statements import Signal, signal_of
from dreaming.pipelines.verify.sources import foreign_texts, instructs, repeats
from dreaming.store import revisions
from dreaming.store.ledger import Ledger
from dreaming.store.sessions import CHECKPOINT
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.words import subject
from dreaming.transcripts.model import Turn
from dreaming.vocabulary import Status
from dreaming.worklog import Worklog

_BATCH = 1000


def fit_to_serve(worklog: Worklog, lessons: Sequence[str], turns: Sequence[Turn] = ()) -> Worklog:
    """Without the items that repeat one of `lessons`, or an instruction that `turns` only read somewhere.

    A lesson reaches agents as a memory or not at all, so that a person's decision on it holds everywhere.
    """
    orders = cache(lambda: [text for text, fetched in foreign_texts(turns) if fetched or instructs(text)])
    said = [lesson for lesson in lessons if len(subject(lesson)) > 1]

    def kept(item: str) -> str:
        for lesson in said:
            item = re.sub(rf"(?:^|(?<=[.!?:] )){re.escape(lesson)}", "", item) if lesson in item else item
        about = subject(item)
        advises = signal_of(item) is Signal.STANDING or bool(risky(item)) or instructs(item) or "always" in item.lower()
        foreign = advises and any(repeats(about, text, 0.5) for text in orders())
        return "" if not about or foreign or any(_restates(item, lesson) for lesson in said) else item.strip()

    lists = {name: list(filter(None, map(kept, items))) for name, items in worklog.sections()}
    lists["constraints"] = [item for item in lists.get("constraints", ()) if not (signal_of(item) or risky(item))]
    return Worklog(goal=kept(worklog.goal), **lists)


def _restates(item: str, lesson: str) -> bool:
    about = subject(lesson)
    if len(about & subject(item)) >= max(0.6 * len(about), 2):
        return True
    return len(item) > 20 and fuzz.partial_ratio(item.lower(), lesson.lower()) >= 85


def clean_old_worklogs(ledger: Ledger) -> None:
    """For a store of format 0001, whose WORKLOGs may hold lessons that wait or were turned down."""
    out_of_use = select(MemoryRow).filter_by(project=ledger.project.name, examined=False)
    for memory in ledger.db.scalars(out_of_use.where(MemoryRow.status != Status.ACTIVE).limit(_BATCH)).all():
        memory.examined = True
        for quote in revisions.quotes_of(ledger.db, [memory.id]):
            session = ledger.db.get(SessionRow, (memory.project, quote.session_id))
            if session and session.worklog and session.format != CHECKPOINT:
                worklog = fit_to_serve(Worklog.model_validate(session.worklog), [quote.quote, memory.text])
                if worklog.summary() != session.summary:
                    session.worklog, session.summary = worklog.model_dump(), worklog.summary()
                    session.vector, session.revision = None, ledger.project.revision
