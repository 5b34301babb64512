"""Background work. The database is its record; a message only names a job."""
