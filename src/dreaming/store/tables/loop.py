"""Tables for work in progress, and for what each session was given."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from dreaming.store.base import Row


class CheckpointRow(Row):
    """The latest WORKLOG of a session that is under way."""

    __tablename__ = "checkpoints"
    __table_args__ = (Index(None, "closed_at", "saved_at"),)

    project: Mapped[str] = mapped_column(primary_key=True)
    session_id: Mapped[str] = mapped_column(primary_key=True)
    user: Mapped[str | None]
    agent: Mapped[str | None]
    handed_over: Mapped[bool]
    worklog: Mapped[dict[str, Any]]
    saved_at: Mapped[datetime]
    closed_at: Mapped[datetime | None]


class DeliveryRow(Row):
    """One memory in one session, and what came of it. The totals are on the memory."""

    __tablename__ = "servings"

    project: Mapped[str] = mapped_column(primary_key=True)
    session_id: Mapped[str] = mapped_column(primary_key=True)
    memory_id: Mapped[str] = mapped_column(ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True, index=True)
    user: Mapped[str | None]
    version: Mapped[int]
    at: Mapped[datetime]
    """When the session first got it."""
    searched: Mapped[bool]
    """By a query or a trigger, and not in the brief."""
    missed: Mapped[bool] = mapped_column(default=False)
    verdict: Mapped[str | None]
    fired_on: Mapped[str | None]
    fired_text: Mapped[str | None]
    """`fired_on` and `fired_text` are those of the trigger, if one told it."""
    stopped: Mapped[bool] = mapped_column(default=False)
    outcome: Mapped[str | None]
    """What the session's dream found of the reminder: `worked`, `returned`, `needless` or `unknown`."""
    in_context: Mapped[bool] = mapped_column(default=True)
    stop_spent: Mapped[bool] = mapped_column(default=False)
    """A compaction clears `in_context` and `stop_spent`."""
