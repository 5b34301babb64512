"""Long-term memory, and the log of every change to it."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from dreaming.store.base import Row


class ProjectRow(Row):
    __tablename__ = "projects"

    name: Mapped[str] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(default=0)
    """Counts writes. Rows carry the revision that wrote them, so a search index loads only the news."""
    epoch: Mapped[str]
    """Changes when rows are erased, which makes a search index start again."""
    # Where these are null, the settings decide.
    policy: Mapped[str | None]
    daily_tokens: Mapped[int | None]
    schedule: Mapped[str | None]
    timezone: Mapped[str | None]
    repo: Mapped[str | None]
    """A checkout on the machine that runs the nightly pass."""
    repo_facts: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """What the last night saw of a folder that has no git history to ask."""


class AliasRow(Row):
    """The name of a project that was merged into another. Whoever still uses it reaches that one."""

    __tablename__ = "project_aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]


class MemoryRow(Row):
    __tablename__ = "memories"
    __table_args__ = (
        # The columns after the id let the console filter without reading the rows.
        Index(None, "project", "status", "id", "kind", "tier", "user", "agent", "pinned"),
        Index(None, "project", "status", "kind", "id"),
        Index(None, "project", "status", "pinned", "id"),
        Index(None, "project", "status", "tier", "event_at"),
        Index(None, "project", "revision"),
        Index(None, "project", "examined"),
        Index(None, "project", "embedded"),
        Index(None, "user", "status"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    user: Mapped[str | None]
    agent: Mapped[str | None]
    text: Mapped[str]
    kind: Mapped[str]
    reason: Mapped[str] = mapped_column(default="")
    status: Mapped[str]
    tier: Mapped[str]
    pinned: Mapped[bool] = mapped_column(default=False)
    handwritten: Mapped[bool] = mapped_column(default=False)
    origin: Mapped[str]
    signal: Mapped[str]
    support: Mapped[int] = mapped_column(default=0)
    successor: Mapped[str | None] = mapped_column(index=True)
    event_at: Mapped[datetime]
    triggers: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    """Each has the fields of `records.Trigger`."""
    trial: Mapped[bool] = mapped_column(default=False)
    """It is unconfirmed, so it is told only when a trigger fires, and marked."""
    recurring: Mapped[bool] = mapped_column(default=False)
    """It is in the brief only because it keeps coming back, and not because it bears on most tasks."""
    until: Mapped[datetime | None]
    branch: Mapped[str | None]
    folder: Mapped[str | None]
    version: Mapped[int] = mapped_column(default=0)
    """Changes with wording, status, scope or pin. An undo puts it back."""
    top_version: Mapped[int] = mapped_column(default=0)
    """The highest version ever, so that no number is given to two different states."""

    # Bookkeeping: derived or counted, so neither logged nor undone.
    created_at: Mapped[datetime]
    changed_at: Mapped[datetime]
    used_at: Mapped[datetime | None]
    """When a query last recalled it, or an agent said that it helped."""
    given: Mapped[int] = mapped_column(default=0)
    missed: Mapped[int] = mapped_column(default=0)
    helped: Mapped[int] = mapped_column(default=0)
    wrong: Mapped[int] = mapped_column(default=0)
    reminded: Mapped[int] = mapped_column(default=0)
    stopped: Mapped[int] = mapped_column(default=0)
    worked: Mapped[int] = mapped_column(default=0)
    untold: Mapped[int] = mapped_column(default=0)
    revision: Mapped[int] = mapped_column(default=0)
    examined: Mapped[bool] = mapped_column(default=False)
    """Whether the nightly pass has compared this version with its neighbours."""
    anchors: Mapped[str] = mapped_column(default="")
    """The commands and paths that it names, one to a line."""
    embedded: Mapped[bool] = mapped_column(default=False)
    vector: Mapped[bytes | None]


class EvidenceRow(Row):
    __tablename__ = "evidence"
    __table_args__ = (Index(None, "project", "session_id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    memory_id: Mapped[str] = mapped_column(ForeignKey("memories.id", ondelete="CASCADE"), index=True)
    session_id: Mapped[str]
    turn: Mapped[int | None]
    quote: Mapped[str]
    origin: Mapped[str]
    user: Mapped[str | None]
    at: Mapped[datetime]
    event: Mapped[str]
    """Equal for the same turn in a fork, a resumed copy or a re-sent prompt."""
    live: Mapped[bool] = mapped_column(default=True)


class RunRow(Row):
    __tablename__ = "runs"
    __table_args__ = (
        Index(None, "project", "id"),
        Index(None, "project", "kind", "id"),
        Index(None, "project", "session_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    kind: Mapped[str]
    """`dream`, `nightly`, `remember`, `review`, `edit`, `sync`, `undo` or `purge`."""
    actor: Mapped[str]
    at: Mapped[datetime]
    session_id: Mapped[str | None]
    model: Mapped[str | None]
    prompt_version: Mapped[str | None]
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """How many things passed each stage."""
    notes: Mapped[list[str]] = mapped_column(default=list)


class ChangeRow(Row):
    __tablename__ = "changes"
    __table_args__ = (
        Index(None, "project", "state", "risk", "id", "op", "signal", "memory_id"),
        Index(None, "project", "key"),
        Index(None, "project", "loss", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), index=True)
    op: Mapped[str]
    state: Mapped[str]
    memory_id: Mapped[str] = mapped_column(index=True)
    text: Mapped[str]
    reason: Mapped[str]
    hold: Mapped[str]
    signal: Mapped[str]
    risk: Mapped[int]
    targets: Mapped[list[str]]
    quotes: Mapped[list[dict[str, Any]]]
    plan: Mapped[list[dict[str, Any]]]
    """The edits that approval would make, each bound to its memory's version."""
    key: Mapped[str | None]
    """Names the question that it asks, so that a person is asked once."""
    weak: Mapped[bool] = mapped_column(default=False)
    """It waits for better evidence, which a later session may bring."""
    loss: Mapped[bool] = mapped_column(default=False)
    """An automatic removal, which counts against the loss cap."""
    created_at: Mapped[datetime]
    decided_by: Mapped[str | None]
    note: Mapped[str] = mapped_column(default="")


class StepRow(Row):
    __tablename__ = "steps"
    __table_args__ = (Index(None, "project", "id"), Index(None, "project", "run_id", "id"))

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    revision: Mapped[int]
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"), index=True)
    change_id: Mapped[str] = mapped_column(ForeignKey("changes.id", ondelete="CASCADE"), index=True)
    action: Mapped[str]
    actor: Mapped[str]
    at: Mapped[datetime]
    before: Mapped[dict[str, Any]]
    after: Mapped[dict[str, Any]]
    """`before` and `after` hold the fields of the change itself."""
    reverts: Mapped[str | None]
    undone: Mapped[bool] = mapped_column(default=False)


class RevisionRow(Row):
    """What one step did to one memory."""

    __tablename__ = "revisions"

    id: Mapped[str] = mapped_column(primary_key=True)
    project: Mapped[str]
    step_id: Mapped[str] = mapped_column(ForeignKey("steps.id", ondelete="CASCADE"), index=True)
    memory_id: Mapped[str] = mapped_column(ForeignKey("memories.id", ondelete="CASCADE"), index=True)
    before: Mapped[dict[str, Any]]
    after: Mapped[dict[str, Any]]
    added: Mapped[list[str]]
    removed: Mapped[list[str]]
    """`added` and `removed` are ids of evidence."""
