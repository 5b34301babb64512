"""Tables of the service: jobs and credentials."""

from datetime import datetime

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
