"""What syncs have read and written. The rows hold digests and ids, never text."""

from sqlalchemy.orm import Mapped, mapped_column

from dreaming.store.base import Row


class FileRow(Row):
    """One file's own text, as the last sync of one checkout found it."""

    __tablename__ = "files"

    project: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    checkout: Mapped[str] = mapped_column(primary_key=True)
    by_agent: Mapped[bool] = mapped_column(primary_key=True)
    passages: Mapped[list[str]]
    commits: Mapped[list[str]]
    states: Mapped[list[str]]
    """A digest of each recent reading, by which an old copy is known."""


class LineRow(Row):
    """A line that has been dealt with. It outlives a purge, so that an old file cannot bring the memory back."""

    __tablename__ = "file_lines"

    project: Mapped[str] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    by_agent: Mapped[bool] = mapped_column(primary_key=True)
    """What an agent's token read settles nothing for a person's sync."""
    memory_id: Mapped[str]
    typed_in: Mapped[str] = mapped_column(default="")
    removed_in: Mapped[str] = mapped_column(default="")
    """The checkout in which a person took it out of their own text."""
