"""Tables of the service: jobs and credentials."""

from datetime import datetime

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from dreaming.store.base import Row


class TokenRow(Row):
    __tablename__ = "tokens"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    projects: Mapped[list[str]]
    """Empty means every project."""
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]
    secret: Mapped[str | None]
    """Set for a webhook secret, which a hash could not check a signature with. It is no bearer token."""
    user: Mapped[str | None]
    """The only person for whom it may speak and ask."""


class JobRow(Row):
    __tablename__ = "jobs"
    __table_args__ = (
        UniqueConstraint("project", "kind", "key"),
        Index(None, "status", "due_at"),
        Index(None, "project", "status", "due_at"),
        Index(None, "project", "started_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    kind: Mapped[str]
    key: Mapped[str]
    """A dream's session, or a nightly pass's scheduled time in UTC."""
    session_id: Mapped[str | None]
    status: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    due_at: Mapped[datetime]
    """When a queued job may start, or a running job's lease ends."""
    lease: Mapped[str | None]
    """New for each attempt. Only its holder may commit."""
    paused_until: Mapped[datetime | None] = mapped_column(index=True)
    """Until then no job of the project starts, as each would be refused in the same way."""
    queued_at: Mapped[datetime]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
