"""Changing one entry and its evidence, with a record of before and after. Only the ledger calls this."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Row, bindparam, distinct, func, select, update
from sqlalchemy.orm import Session

from dreaming.store.base import new_id
from dreaming.store.operations import Edit, Quote
from dreaming.store.tables.memory import EvidenceRow, MemoryRow, RevisionRow
from dreaming.text.anchors import anchors

VERSIONED = ("text", "status", "user", "agent", "pinned")
LOGGED = (*VERSIONED, "kind", "reason", "tier", "handwritten", "origin", "successor", "event_at", "support")
_KNOWN = select(EvidenceRow.event, EvidenceRow.session_id, EvidenceRow.quote).where(
    EvidenceRow.memory_id == bindparam("entry"), EvidenceRow.live
)


def snapshot(entry: MemoryRow) -> dict[str, Any]:
    values = {name: getattr(entry, name) for name in (*LOGGED, "version")}
    return values | {"event_at": entry.event_at.isoformat()}


def quotes_of(db: Session, memory_ids: Sequence[str]) -> list[Quote]:
    rows = db.scalars(
        select(EvidenceRow).where(EvidenceRow.memory_id.in_(memory_ids), EvidenceRow.live).order_by(EvidenceRow.id)
    )
    return [Quote.model_validate(row) for row in rows]


def unseen(db: Session, entry: MemoryRow, quotes: Iterable[Quote]) -> list[Quote]:
    """The quotes that are not a copy of evidence that the entry has."""
    return _beyond(db.execute(_KNOWN, {"entry": entry.id}).all(), quotes)


def _beyond(known: Sequence[Row[str, str, str]], quotes: Iterable[Quote]) -> list[Quote]:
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
    entry, before = edit.entry, snapshot(edit.entry)
    quotes = [*edit.quotes, *(quotes_of(db, edit.absorbs) if edit.absorbs else ())]
    known = db.execute(_KNOWN, {"entry": entry.id}).all() if quotes else ()
    added = [
        EvidenceRow(id=new_id("e"), project=entry.project, memory_id=entry.id, **quote.model_dump())
        for quote in _beyond(known, quotes)
    ]
    _assign(entry, edit.values)
    if any(getattr(entry, name) != before[name] for name in VERSIONED):
        entry.version = entry.top_version = entry.top_version + 1
    if added:
        db.add_all(added)
        entry.support = len({row.session_id for row in known} | {row.session_id for row in added})
    return _revision(entry, before, [row.id for row in added], [])


def revert(db: Session, entry: MemoryRow, done: RevisionRow) -> RevisionRow:
    before = snapshot(entry)
    _assign(entry, done.before)
    if done.added or done.removed:
        db.execute(update(EvidenceRow).where(EvidenceRow.id.in_(done.added)).values(live=False))
        db.execute(update(EvidenceRow).where(EvidenceRow.id.in_(done.removed)).values(live=True))
        recount(db, entry)
    return _revision(entry, before, done.removed, done.added)


def recount(db: Session, entry: MemoryRow) -> None:
    sessions = select(func.count(distinct(EvidenceRow.session_id)))
    entry.support = db.scalars(sessions.where(EvidenceRow.memory_id == entry.id, EvidenceRow.live)).one()


def anchor_lines(text: str) -> str:
    named = anchors(text)
    return "\n".join([*named.commands, *named.paths])


def _assign(entry: MemoryRow, values: dict[str, Any]) -> None:
    if values.get("text", entry.text) != entry.text:
        entry.anchors, entry.vector, entry.embedded = anchor_lines(values["text"]), None, False
    if any(values.get(name, getattr(entry, name)) != getattr(entry, name) for name in VERSIONED):
        entry.examined = False
    for name, value in values.items():
        setattr(entry, name, datetime.fromisoformat(value) if name == "event_at" else value)


def _revision(entry: MemoryRow, before: dict[str, Any], added: list[str], removed: list[str]) -> RevisionRow:
    after = snapshot(entry)
    changed = [name for name in after if after[name] != before[name] or name == "version"]
    return RevisionRow(
        id=new_id("v"),
        project=entry.project,
        memory_id=entry.id,
        before={name: before[name] for name in changed},
        after={name: after[name] for name in changed},
        added=added,
        removed=removed,
    )
