"""Prompt text as files, with a loader."""
