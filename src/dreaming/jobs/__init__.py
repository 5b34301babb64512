"""Background work. The database is its record; a message only wakes a worker."""
