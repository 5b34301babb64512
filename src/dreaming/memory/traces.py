"""What a purge must find in the rows that stay: the erased words, and the names of erased sessions and users."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update

from dreaming.pipelines.verify.worklog import fit_to_serve
from dreaming.store.base import Row
from dreaming.store.ledger import Ledger
from dreaming.store.sessions import CHECKPOINT
from dreaming.store.tables.loop import CheckpointRow, DeliveryRow
from dreaming.store.tables.memory import ChangeRow, EvidenceRow, MemoryRow, RevisionRow, RunRow, StepRow
from dreaming.store.tables.service import JobRow
from dreaming.store.tables.sessions import DroppedRow, ObservationRow, SessionRow
from dreaming.worklog import Worklog

ERASED, NOBODY = "[erased]", "purged"
Rewrite = Callable[[str, Any], Any]
"""Takes the name of a column or a JSON key with its value, and returns the value to keep."""

# A memory and its log are rewritten alike, or an undo would take the difference for later work.
_LOG: dict[type[Row], str] = {
    MemoryRow: "reason triggers",
    RevisionRow: "before after",
    ChangeRow: "reason note plan",
    StepRow: "before after",
}
_BESIDE: dict[type[Row], str] = {
    ChangeRow: "quotes",
    EvidenceRow: "quote",
    RunRow: "notes",
    JobRow: "error",
    SessionRow: "error",
    CheckpointRow: "worklog",
}
_PROSE = {"quote", "reason", "note", "notes", "error", *Worklog.model_fields}


class Words:
    """A memory's wordings, wherever they are, and the quotes that it rested on, in the turns that they are from."""

    def __init__(self, wordings: Iterable[str], quotes: Sequence[EvidenceRow]) -> None:
        self.wordings = {*wordings, *(one.quote for one in quotes if one.turn is None)}
        self.quotes = [one for one in quotes if one.turn is not None]
        self._pattern = _pattern_of(self.wordings)

    def are_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def said_in(self, session_id: str | None) -> list[str]:
        return [one.quote for one in self.quotes if one.session_id == session_id]

    def without(self, text: str, session_id: str | None = None) -> str:
        said = self.said_in(session_id)
        return (_pattern_of([*self.wordings, *said]) if said else self._pattern).sub(ERASED, text)


def _pattern_of(texts: Iterable[str]) -> re.Pattern[str]:
    """Whole words, whatever their case, spacing or final stop."""
    spelled = (text.rstrip(".!; \n").split() or text.split() for text in sorted(texts, key=len, reverse=True))
    either = "|".join(r"\s+".join(map(re.escape, words)) for words in spelled if words)
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.I)


def erase_words(ledger: Ledger, words: Words, doomed: Collection[str]) -> None:
    """Everywhere but in transcripts and in the text of other memories."""

    def blanked(name: str, value: Any) -> Any:
        if isinstance(value, dict) and "quote" in value:
            return value | {"quote": words.without(value["quote"], value.get("session_id"))}
        return words.without(value) if isinstance(value, str) and name in _PROSE else value

    _drop_leftovers(ledger, words, doomed)
    _clean_worklogs(ledger, words)
    for said in words.quotes:
        same_turn = select(EvidenceRow).filter_by(project=said.project, session_id=said.session_id, turn=said.turn)
        for row in ledger.db.scalars(same_turn.where(EvidenceRow.memory_id.not_in(doomed))):
            row.quote = words.without(row.quote, row.session_id)
    for table, columns in (*_LOG.items(), *_BESIDE.items()):
        only = [EvidenceRow.memory_id.not_in(doomed)] if table is EvidenceRow else []
        _rewrite(ledger, table, columns, blanked, *only)


def erase_names(ledger: Ledger, sessions: Collection[str], user: str | None) -> None:
    """From the places where a trigger would have fired, from the log, and from what the nights dropped."""

    def unnamed(name: str, value: Any) -> Any:
        if name == "examples" and isinstance(value, list):
            return [one for one in value if one["session_id"] not in sessions]
        return NOBODY if user and name in ("user", "decided_by") and value == user else value

    db, project = ledger.db, ledger.project.name
    nightly = select(DroppedRow).join(RunRow).where(DroppedRow.project == project, RunRow.session_id.is_(None))
    for row in db.scalars(nightly).all() if sessions else ():
        # Without a lesson, nothing says which sessions the sentence was drawn from.
        if not row.lesson or any(one["session_id"] in sessions for one in row.lesson["quotes"]):
            db.delete(row)
    for table, columns in (_LOG | {DroppedRow: "lesson"}).items():
        _rewrite(ledger, table, columns, unnamed)


def erase_triggers(ledger: Ledger, memory_id: str, triggers: Collection[tuple[str, str]]) -> None:
    """From one memory, its history and the record of its reminders. Each is given by its `on` and its `text`."""

    def kept(name: str, value: Any) -> Any:
        if name == "reason" and isinstance(value, str):
            return reduce(lambda said, one: said.replace(f'"{one[1]}"', ERASED), triggers, value)
        is_list = name == "triggers" and isinstance(value, list)
        return [one for one in value if (one["on"], one["text"]) not in triggers] if is_list else value

    _rewrite(ledger, MemoryRow, "triggers", kept, MemoryRow.id == memory_id)
    for table in (RevisionRow, ChangeRow):
        _rewrite(ledger, table, _LOG[table], kept, table.memory_id == memory_id)
    for on, text in triggers:
        fired = update(DeliveryRow).filter_by(memory_id=memory_id, fired_on=on, fired_text=text)
        ledger.db.execute(fired.values(fired_text=ERASED))


def _drop_leftovers(ledger: Ledger, words: Words, doomed: Collection[str]) -> None:
    """Or a night would learn the memory again from them."""
    db, project = ledger.db, ledger.project.name
    turns = {(one.session_id, one.turn) for one in words.quotes}

    def holds(session_id: str | None, *texts: str) -> bool:
        return any(words.without(text, session_id) != text for text in texts)

    def overlaps(session_id: str | None, quote: str) -> bool:
        return bool(quote) and any(quote in said for said in words.said_in(session_id))

    seen = select(ObservationRow.id, ObservationRow.session_id, ObservationRow.text, ObservationRow.quote)
    for name, session_id, text, quote in ledger.paced(db.execute(seen.filter_by(project=project)).all()):
        same = (session_id, quote["turn"]) in turns and overlaps(session_id, quote["quote"])
        if same or holds(session_id, text, quote["quote"]):
            db.execute(delete(ObservationRow).filter_by(id=name))
    dropped = select(DroppedRow, RunRow.session_id).join(RunRow).where(DroppedRow.project == project)
    for row, source in ledger.paced(db.execute(dropped).all()):
        lesson = row.lesson or {"reason": "", "quotes": []}
        cites = any(holds(one["session_id"], one["quote"]) for one in lesson["quotes"])
        about = any(one in row.reason for one in doomed) or overlaps(source, row.quote)
        if cites or about or holds(source, row.text, row.quote, row.reason, lesson["reason"]):
            db.delete(row)


def _clean_worklogs(ledger: Ledger, words: Words) -> None:
    """In a session that taught the memory, an item that restates it goes too."""
    db, project = ledger.db, ledger.project.name
    summaries = select(SessionRow.id, SessionRow.summary).filter_by(project=project)
    for name, summary in ledger.paced(db.execute(summaries).all()):
        if summary and ((said := words.said_in(name)) or words.are_in(summary)):
            session = db.get_one(SessionRow, (project, name))
            worklog = Worklog.model_validate(session.worklog)
            if said and session.format != CHECKPOINT:
                worklog = fit_to_serve(worklog, [*said, *words.wordings])
            lists = {key: [words.without(item, name) for item in items] for key, items in worklog.sections()}
            worklog = Worklog(goal=words.without(worklog.goal, name), **lists)
            if worklog.summary() != summary:
                session.worklog, session.summary, session.vector = worklog.model_dump(), worklog.summary(), None


def _rewrite(ledger: Ledger, row: type[Row], columns: str, rewrite: Rewrite, *only: ColumnElement[bool]) -> None:
    db, table = ledger.db, row.metadata.tables[row.__tablename__]
    names, keys = columns.split(), table.primary_key.columns.keys()
    found = select(*(getattr(row, name) for name in (*keys, *names)))
    for values in ledger.paced(db.execute(found.where(table.c.project == ledger.project.name, *only)).mappings().all()):
        if changed := {name: new for name in names if (new := _walk(name, values[name], rewrite)) != values[name]}:
            db.execute(update(row).filter_by(**{key: values[key] for key in keys}).values(changed))


def _walk(name: str, value: Any, rewrite: Rewrite) -> Any:
    value = rewrite(name, value)
    if isinstance(value, dict):
        return {key: _walk(key, item, rewrite) for key, item in value.items()}
    return [_walk(name, item, rewrite) for item in value] if isinstance(value, list) else value
