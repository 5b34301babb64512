"""Reminders on the store's side: what is due, what came of it, and where a trigger would have fired."""
