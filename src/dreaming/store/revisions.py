"""Changing one memory and its evidence, with a record of before and after. Only the ledger calls this."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, bindparam, distinct, func, select, update
from sqlalchemy.orm import Session

from dreaming.store.base import new_id
from dreaming.store.operations import Edit, Quote
from dreaming.store.tables.memory import EvidenceRow, MemoryRow, RevisionRow
from dreaming.text.anchors import anchors

VERSIONED = ("text", "status", "user", "agent", "pinned")
_WHEN = ("triggers", "trial", "recurring", "until", "branch", "folder")
LOGGED = (*VERSIONED, *_WHEN, "kind", "reason", "tier", "handwritten", "origin", "successor", "event_at", "support")
_MOMENTS = ("event_at", "until")
"""An edit and the log hold these as ISO text."""
_KNOWN = select(EvidenceRow.event, EvidenceRow.session_id, EvidenceRow.quote).where(
    EvidenceRow.memory_id == bindparam("memory"), EvidenceRow.live
)
_QUOTES = (
    select(*(getattr(EvidenceRow, name) for name in Quote.model_fields))
    .where(EvidenceRow.memory_id.in_(bindparam("memories")), EvidenceRow.live)
    .order_by(EvidenceRow.id)
)


def snapshot(memory: MemoryRow) -> dict[str, Any]:
    values = {name: getattr(memory, name) for name in (*LOGGED, "version")}
    return values | {name: values[name].astimezone(UTC).isoformat() for name in _MOMENTS if values[name]}


def quotes_of(db: Session, memory_ids: Sequence[str]) -> list[Quote]:
    rows = db.execute(_QUOTES, {"memories": memory_ids})
    return [Quote.model_validate(row._asdict()) for row in rows]


def beyond(known: Sequence[Row[str, str, str] | Quote], quotes: Iterable[Quote]) -> list[Quote]:
    """The quotes that are not a copy of known evidence."""
    events = {row.event for row in known}
    words = {(row.session_id, row.quote) for row in known}
    fresh = []
    for quote in quotes:
        if quote.event not in events and (quote.session_id, quote.quote) not in words:
            fresh.append(quote)
            events.add(quote.event)
            words.add((quote.session_id, quote.quote))
    return fresh


def revise(db: Session, edit: Edit) -> RevisionRow:
    memory, before = edit.memory, snapshot(edit.memory)
    quotes = [*edit.quotes, *(quotes_of(db, edit.absorbs) if edit.absorbs else ())]
    known = db.execute(_KNOWN, {"memory": memory.id}).all() if quotes else ()
    added = [
        EvidenceRow(id=new_id("e"), project=memory.project, memory_id=memory.id, **quote.model_dump())
        for quote in beyond(known, quotes)
    ]
    _assign(memory, edit.values)
    if any(getattr(memory, name) != before[name] for name in VERSIONED):
        memory.version = memory.top_version = memory.top_version + 1
    if added:
        db.add_all(added)
        memory.support = len({row.session_id for row in known} | {row.session_id for row in added})
    return _revision(memory, before, [row.id for row in added], [])


def revert(db: Session, memory: MemoryRow, done: RevisionRow) -> RevisionRow:
    before = snapshot(memory)
    _assign(memory, done.before)
    if done.added or done.removed:
        db.execute(update(EvidenceRow).where(EvidenceRow.id.in_(done.added)).values(live=False))
        db.execute(update(EvidenceRow).where(EvidenceRow.id.in_(done.removed)).values(live=True))
        recount(db, memory)
    return _revision(memory, before, done.removed, done.added)


def recount(db: Session, memory: MemoryRow) -> None:
    sessions = select(func.count(distinct(EvidenceRow.session_id)))
    memory.support = db.scalars(sessions.where(EvidenceRow.memory_id == memory.id, EvidenceRow.live)).one()


def anchor_lines(text: str) -> str:
    named = anchors(text)
    return "\n".join([*named.commands, *named.paths])


def _assign(memory: MemoryRow, values: dict[str, Any]) -> None:
    if values.get("text", memory.text) != memory.text:
        memory.anchors, memory.vector, memory.embedded = anchor_lines(values["text"]), None, False
    if any(values.get(name, getattr(memory, name)) != getattr(memory, name) for name in VERSIONED):
        memory.examined = False
    for name, value in values.items():
        setattr(memory, name, datetime.fromisoformat(value) if name in _MOMENTS and value else value)


def _revision(memory: MemoryRow, before: dict[str, Any], added: list[str], removed: list[str]) -> RevisionRow:
    after = snapshot(memory)
    changed = [name for name in after if after[name] != before[name] or name == "version"]
    return RevisionRow(
        id=new_id("v"),
        project=memory.project,
        memory_id=memory.id,
        before={name: before[name] for name in changed},
        after={name: after[name] for name in changed},
        added=added,
        removed=removed,
    )
