"""How much is read. docs/formats.md states these figures."""

MB = 1024 * 1024

FILE_BYTES = 8192 * MB
"""On disk, and again after decompression."""
DOCUMENT_BYTES = 512 * MB
"""Anything that must be held whole: one line, a JSON document, a Markdown file."""
FREE_BYTES = 256 * MB
EXPANSION = 200
"""Past FREE_BYTES, how many times its own size a compressed file may unpack to."""
BROKEN_LINES = 100_000
NESTING = 200
ARCHIVE_MEMBERS = 100_000

TOOL_CHARS = 64_000
"""Of one tool input, tool result or injected text. The middle of a longer one is left out."""
SPEECH_CHARS = 1_000_000
ROOMY_CHARS = 48_000_000
"""Once a session holds this much, tool text is clipped to TIGHT_CHARS."""
TIGHT_CHARS = 2_000
SESSION_CHARS = 400_000_000
