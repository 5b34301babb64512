"""Keeping users' text as text: in a terminal, and in the block that an agent reads."""

import re

BULLETS = "•◦▪▫‣⁃●○■·\uf0b7"
"""What word processors put before an item. Markdown knows none of them."""
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Readers of transcripts take these marks for our own in any escaping, so no part of one may pass.
_MARK = re.compile(r"(dreaming)(?:-(memory)|:(begin|end))", re.IGNORECASE)


def harmless(text: str) -> str:
    """The text with each control character spelled out."""
    return UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def wrap(body: str) -> str:
    body = _MARK.sub(lambda mark: f"{mark[1]} {mark[2] or mark[3]}", body)
    return f"<dreaming-memory>\n{body}\n</dreaming-memory>"


def bullet(text: str) -> str:
    """Later lines are indented, so that none can pass for a note of its own."""
    return "- " + "\n  ".join(line.rstrip() for line in text.strip().splitlines() if line.strip())
