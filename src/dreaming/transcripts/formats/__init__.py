"""One module to a format. The first that matches reads the file, so the most general come last."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats import claude_code, codex, messages, native
from dreaming.transcripts.values import Record


class JsonFormat(Protocol):
    def matches(self, record: Record) -> bool: ...

    def read(self, records: Iterator[Record]) -> Iterable[Draft]: ...


class TextFormat(Protocol):
    def matches(self, head: str, path: Path) -> bool: ...

    def read(self, text: str, path: Path) -> Iterable[Draft]: ...


JSON_FORMATS: tuple[JsonFormat, ...] = (native, claude_code, codex, messages)
TEXT_FORMATS: tuple[TextFormat, ...] = ()
