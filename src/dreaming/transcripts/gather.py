"""The sessions in the files and folders that a person names. One bad file never stops the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from dreaming.errors import BadInput, NotATranscript
from dreaming.transcripts.model import Transcript
from dreaming.transcripts.read import files_under, read_file, saved_at


@dataclass(frozen=True)
class Found:
    path: Path
    transcript: Transcript
    saved_at: datetime
    """The file's time, which dates the turns that have none."""


@dataclass(frozen=True)
class Unread:
    path: Path
    error: BadInput
    passed_over: bool = False
    """Some other kind of file in a folder, which is no failure."""


def gather(paths: Iterable[Path]) -> Iterator[Found | Unread]:
    """One file in memory at a time."""
    for path in paths:
        yield from _in_folder(path) if path.is_dir() else _in_file(path, named=True)


def _in_folder(folder: Path) -> Iterator[Found | Unread]:
    empty = True
    try:
        for file in files_under(folder):
            for item in _in_file(file, named=False):
                empty = empty and isinstance(item, Unread) and item.passed_over
                yield item
        if empty:
            raise NotATranscript(f"{folder} holds no transcripts.")
    except BadInput as error:
        yield Unread(folder, error)


def _in_file(file: Path, *, named: bool) -> Iterator[Found | Unread]:
    try:
        transcripts = read_file(file)
    except BadInput as error:
        yield Unread(file, error, passed_over=not named and isinstance(error, NotATranscript))
        return
    saved = saved_at(file)
    yield from (Found(file, transcript, saved) for transcript in transcripts)
