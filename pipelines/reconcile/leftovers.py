"""Keeping what fell short of memory: dropped lessons for a person to take up, and observations for the night."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import delete

from dreaming.pipelines.types import Dropped, Lesson, Observation
from dreaming.store.base import new_id
from dreaming.store.ledger import Ledger
from dreaming.store.tables.sessions import DroppedRow, ObservationRow, SessionRow

_LESSON = TypeAdapter(Lesson)


def keep_dropped(ledger: Ledger, dropped: Sequence[Dropped], lessons: Sequence[Lesson]) -> None:
    verified = {lesson.text: lesson for lesson in lessons}
    for one in dropped:
        row = DroppedRow(id=new_id("d"), project=ledger.project.name, run_id=ledger.run.id)
        row.text, row.quote, row.reason, row.memory_id = one.text, one.quote, one.reason, one.memory_id or None
        if lesson := verified.get(one.text):
            row.lesson = _LESSON.dump_python(replace(lesson, vector=None), mode="json")
        ledger.db.add(row)


def lesson_of(row: DroppedRow) -> Lesson | None:
    """None for a candidate that did not pass verification."""
    return _LESSON.validate_python(row.lesson) if row.lesson else None


def keep_observations(ledger: Ledger, session: SessionRow, observations: Sequence[Observation]) -> None:
    """A session that is dreamed afresh loses those of its earlier dream."""
    if session.dreamed_at and not session.dreamed_turns:
        ledger.db.execute(delete(ObservationRow).filter_by(project=session.project, session_id=session.id))
    for one in observations:
        row = ObservationRow(id=new_id("o"), project=session.project, session_id=session.id)
        row.sighting, row.key, row.text, row.basis, row.hold = one.sighting, one.key, one.text, one.basis, one.hold
        row.quote = one.quote.model_dump(mode="json")
        ledger.db.add(row)
