"""Alembic migrations. A file in versions/ is named `NNNN_what.py`, and NNNN is its revision."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from dreaming.errors import BadInput

FOLDER = Path(__file__).parent
REVISIONS = sorted(file.name[:4] for file in (FOLDER / "versions").glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def is_current(connection: Connection) -> bool:
    """Answers without importing Alembic, which would slow every command."""
    revision = revision_of(connection)
    if revision is not None and revision not in REVISIONS:
        raise BadInput(f"This store has format {revision}, from a newer Dreaming. Upgrade Dreaming to open it.")
    return revision == REVISIONS[-1]


def upgrade(connection: Connection, to: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, to)
