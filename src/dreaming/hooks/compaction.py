"""Noticing that Gemini CLI has compacted a session. No hook says so, but its transcript shows it."""

import os

from dreaming.hooks.context import Context

_MARK = b'"content":[{"text":"Got it. Thanks for the additional context!"}]'
"""The reply that it records after each summary. In a message or a tool's output, the quotes would be escaped."""


def is_newly_compacted(context: Context, transcript: object) -> bool:
    """Reads only what was added since the last call. After a compaction, the context holds nothing."""
    if not (isinstance(transcript, str) and os.path.isfile(transcript)):
        return False
    start = context.bytes_read()
    with open(transcript, "rb") as stream:
        stream.seek(start)
        added = stream.read().rpartition(b"\n")[0]
    if compacted := _MARK in added:
        context.clear()
    context.note_read(start + len(added))
    return compacted
