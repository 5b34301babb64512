"""The moments of a session that teach something."""
