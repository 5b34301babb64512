"""The schema. Importing this package registers every table."""

from dreaming.store.base import Row
from dreaming.store.tables import console, loop, memory, service, sessions

TABLES = Row.metadata.sorted_tables
"""Parents before children."""

__all__ = ["TABLES", "console", "loop", "memory", "service", "sessions"]
