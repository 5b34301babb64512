"""The schema. Importing this package registers every table."""

from dreaming.store.base import Row
from dreaming.store.tables import console, files, loop, memory, service, sessions

TABLES = Row.metadata.sorted_tables
"""Parents before children."""

__all__ = ["TABLES", "console", "files", "loop", "memory", "service", "sessions"]
