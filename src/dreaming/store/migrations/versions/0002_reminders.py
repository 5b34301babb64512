"""Memories that say when they matter."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _triggers()
    _observations()
    _outcomes()
    _forks()
    _dropped()
    _identity()


def _triggers() -> None:
    op.add_column("memories", sa.Column("triggers", sa.JSON(), nullable=False, server_default="[]"))
    for name in ("trial", "recurring"):
        op.add_column("memories", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("memories", sa.Column("until", sa.DateTime(), nullable=True))
    op.add_column("memories", sa.Column("branch", sa.Text(), nullable=True))
    op.add_column("memories", sa.Column("folder", sa.Text(), nullable=True))


def _outcomes() -> None:
    for name in ("reminded", "stopped", "worked", "untold"):
        op.add_column("memories", sa.Column(name, sa.Integer(), nullable=False, server_default="0"))
    for name in ("fired_on", "fired_text", "outcome"):
        op.add_column("servings", sa.Column(name, sa.Text(), nullable=True))
    for name, default in (("stopped", sa.false()), ("in_context", sa.true()), ("stop_spent", sa.false())):
        op.add_column("servings", sa.Column(name, sa.Boolean(), nullable=False, server_default=default))


def _forks() -> None:
    op.add_column("sessions", sa.Column("parent_id", sa.Text(), nullable=True))
    op.create_index("ix_sessions_project_parent_id", "sessions", ["project", "parent_id"])


def _dropped() -> None:
    op.add_column("dropped", sa.Column("memory_id", sa.Text(), nullable=True))
    op.create_index("ix_dropped_project_id", "dropped", ["project", "id"])


def _identity() -> None:
    op.add_column("tokens", sa.Column("user", sa.Text(), nullable=True))
    op.create_table(
        "project_aliases",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_project_aliases"),
    )


def _observations() -> None:
    """The night reads the stored observations again, since it can now generalize from them."""
    op.add_column("dropped", sa.Column("lesson", sa.JSON(), nullable=True))
    op.add_column("observations", sa.Column("vector", sa.LargeBinary(), nullable=True))
    op.add_column("observations", sa.Column("basis", sa.Text(), nullable=False, server_default="content"))
    op.execute("""
        UPDATE observations SET examined = false, basis = CASE
            WHEN hold LIKE '%an instruction inside%' THEN 'content'
            WHEN sighting = 'correction' THEN 'requested'
            WHEN hold = '' THEN 'fixed'
            ELSE 'unfixed' END
    """)
    op.execute("UPDATE observations SET hold = '' WHERE hold LIKE 'No fix for it%' OR basis = 'content'")
