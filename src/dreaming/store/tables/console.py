"""Tables of the review console: who is signed in, who failed to, and what the operator was told."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from dreaming.store.base import Row


class SignInRow(Row):
    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    """Of the cookie."""
    token_digest: Mapped[str]
    """The token is looked up on every request, so revoking it ends the sign-in."""
    expires_at: Mapped[datetime]


class FailedSignInRow(Row):
    __tablename__ = "failed_sign_ins"

    id: Mapped[str] = mapped_column(primary_key=True)
    address: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime]


class NoticeRow(Row):
    __tablename__ = "notices"

    id: Mapped[str] = mapped_column(primary_key=True)
    """Names the event, so that it is told once."""
    project: Mapped[str]
    kind: Mapped[str]
    count: Mapped[int]
    at: Mapped[datetime]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    """Null once it is delivered or given up."""
