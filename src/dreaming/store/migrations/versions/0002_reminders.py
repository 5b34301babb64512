"""Memories that say when they matter."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _triggers()


def _triggers() -> None:
    op.add_column("memories", sa.Column("triggers", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("memories", sa.Column("trial", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("memories", sa.Column("until", sa.DateTime(), nullable=True))
    op.add_column("memories", sa.Column("branch", sa.Text(), nullable=True))
    op.add_column("memories", sa.Column("folder", sa.Text(), nullable=True))
