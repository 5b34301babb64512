"""Agents' session hooks: installing them, answering them, and the work that follows in the background."""
