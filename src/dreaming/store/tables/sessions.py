"""Sessions, and what dreaming them left behind besides memory."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from dreaming.store.base import Row


class SessionRow(Row):
    __tablename__ = "sessions"
    __table_args__ = (
        Index(None, "project", "ended_at"),
        Index(None, "project", "revision"),
        Index(None, "project", "parent_id"),
    )

    project: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    agent: Mapped[str | None]
    user: Mapped[str | None]
    format: Mapped[str]
    parent_id: Mapped[str | None]
    """The session that this one was forked from, which we may never have seen."""
    ended_at: Mapped[datetime]
    received_at: Mapped[datetime]
    turn_count: Mapped[int]
    dreamed_turns: Mapped[int] = mapped_column(default=0)
    dreamed_at: Mapped[datetime | None]
    error: Mapped[str | None]
    """Why the last attempt failed; null once one has worked."""
    worklog: Mapped[dict[str, Any] | None]
    summary: Mapped[str] = mapped_column(default="")
    revision: Mapped[int] = mapped_column(default=0)
    vector: Mapped[bytes | None] = mapped_column(deferred=True)
    marks: Mapped[bytes] = mapped_column(deferred=True)
    """A short digest of each turn. It outlives the transcript, so a repeat is still known as one."""
    transcript: Mapped[bytes | None] = mapped_column(deferred=True)
    """Redacted and compressed; null once retention has removed it."""


class DroppedRow(Row):
    __tablename__ = "dropped"
    __table_args__ = (Index(None, "project", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), index=True)
    text: Mapped[str]
    quote: Mapped[str]
    reason: Mapped[str]
    lesson: Mapped[dict[str, Any] | None]
    """What was verified of it, so that a person can take it up whole."""
    memory_id: Mapped[str | None]
    """The memory that made it needless or unwelcome, or that a person made of it."""


class ObservationRow(Row):
    __tablename__ = "observations"
    __table_args__ = (Index(None, "project", "key"), Index(None, "project", "examined"))

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    session_id: Mapped[str]
    sighting: Mapped[str]
    key: Mapped[str]
    text: Mapped[str]
    hold: Mapped[str]
    quote: Mapped[dict[str, Any]]
    basis: Mapped[str] = mapped_column(default="content")
    vector: Mapped[bytes | None]
    examined: Mapped[bool] = mapped_column(default=False)


class CallRow(Row):
    """One paid request to the model, usable or not."""

    __tablename__ = "calls"
    __table_args__ = (Index(None, "project", "at"), Index(None, "project", "session_id", "digest"))

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    session_id: Mapped[str | None]
    purpose: Mapped[str]
    model: Mapped[str]
    at: Mapped[datetime]
    prompt_chars: Mapped[int]
    prompt_tokens: Mapped[int]
    completion_tokens: Mapped[int]
    cost: Mapped[float | None]
    digest: Mapped[str]
    answer: Mapped[str | None]
    """Kept until its dream commits, so that a retry does not buy it again."""
