"""One module to a format. The first that matches reads the file, so the most general come last."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats import (
    aider,
    atif,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    copilot,
    cursor,
    daily_log,
    dialogue,
    droid,
    gemini,
    messages,
    native,
    opencode,
    openhands,
    pi,
    qwen,
    specstory,
    swe_agent,
)
from dreaming.transcripts.values import Record


class JsonFormat(Protocol):
    def matches(self, record: Record) -> bool: ...

    def read(self, records: Iterator[Record]) -> Iterable[Draft]: ...


class TextFormat(Protocol):
    def matches(self, head: str, path: Path) -> bool: ...

    def read(self, text: str, path: Path) -> Iterable[Draft]: ...


JSON_FORMATS: tuple[JsonFormat, ...] = (
    native,
    qwen,
    claude_code,
    codex,
    copilot,
    gemini,
    droid,
    pi,
    opencode,
    chatgpt,
    claude_ai,
    atif,
    swe_agent,
    openhands,
    cursor,
    messages,
)
TEXT_FORMATS: tuple[TextFormat, ...] = (aider, specstory, dialogue, daily_log)
