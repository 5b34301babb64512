"""A throwaway store with a clock that can be set. The real pipeline runs on it, and the user's is never opened."""

import tempfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from dreaming.client.local import Local
from dreaming.llm.chat import Chat
from dreaming.records import Usage
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.settings import Settings
from dreaming.store import revisions, spend
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import CallRow
from dreaming.vocabulary import Status

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
"""Dates what has no date, so that a second run sends the same prompts."""


@dataclass(frozen=True)
class Offer:
    """A memory that is active, or waits for review."""

    text: str
    active: bool
    quotes: list[str]


class Scratch:
    def __init__(self, settings: Settings, chat: Chat | None) -> None:
        self.now = START
        self._folder = tempfile.TemporaryDirectory(prefix="dreaming-")
        self.runtime = Runtime.open(replace(settings, home=Path(self._folder.name), database_url=""))
        self.runtime.clock, self.runtime.chat = lambda: self.now, chat

    def memory(self, project: str) -> Local:
        return Local(self.runtime, Scope(project), "scratch")

    def offers(self, project: str) -> list[Offer]:
        live = MemoryRow.status.in_((Status.ACTIVE, Status.PROPOSED))
        with self.runtime.store.read() as db:
            rows = db.scalars(select(MemoryRow).filter_by(project=project).where(live).order_by(MemoryRow.text))
            return [
                Offer(row.text, row.status == Status.ACTIVE, [one.quote for one in revisions.quotes_of(db, [row.id])])
                for row in rows
            ]

    def usage(self) -> Usage:
        with self.runtime.store.read() as db:
            projects = db.scalars(select(CallRow.project).distinct().order_by(CallRow.project)).all()
            return sum((spend.usage(db, project) for project in projects), Usage())

    def close(self) -> None:
        self.runtime.store.close()
        self._folder.cleanup()
