"""Files, folders and webhook bodies in; cleaned, redacted transcripts out."""

import io
import lzma
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import zstandard

from dreaming.errors import BadInput, NotATranscript, TooLarge
from dreaming.redaction import clean, redact
from dreaming.transcripts import detect, limits, opencode_db, records, source
from dreaming.transcripts.model import Role, Transcript
from dreaming.transcripts.values import embedded, mapping, string

_EXPECTED = (
    "Expected an agent's session file (such as Claude Code, Codex or Gemini CLI), a chat export, "
    'a JSON list of messages with "role" and "content", "User:" and "Assistant:" text, or a dated daily log'
)
_PASSED_OVER = {".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", "__MACOSX", ".DS_Store"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError, NotImplementedError, UnicodeError)


def read_file(path: Path) -> list[Transcript]:
    with _naming(str(path)):
        if path.parent.suffix == ".db" and path.parent.is_file():
            return detect.from_records(opencode_db.exports(path.parent, path.name), [])
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise OSError("it is a folder" if os.access(path, os.R_OK) else "the folder may not be listed")
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is not a regular file")
        source.check_size(status.st_size, "the file")
        with path.open("rb") as stream:
            if stream.peek(16).startswith(opencode_db.MAGIC):
                return detect.from_records(opencode_db.exports(path), [])
            found = _read_archive(stream) if source.is_zip(stream) else _read_stream(stream, status.st_size, path)
    return [_placed(one, path.absolute()) for one in found]


def saved_at(path: Path) -> datetime:
    """When the file, or the database that holds the session, was last written."""
    return datetime.fromtimestamp((path if path.exists() else path.parent).stat().st_mtime, UTC)


def read_payload(data: str | list[Any] | dict[str, Any], name: str = "transcript") -> list[Transcript]:
    """Read a message list, a parsed document, or the text of any supported file."""
    with _naming(name):
        if isinstance(data, str):
            raw = clean(data).encode()
            return _read_stream(io.BytesIO(raw), len(raw), Path(Path(name).name))
        return detect.from_records(records.flatten(data), [])


def files_under(folder: Path) -> list[Path]:
    found = []
    with _naming(str(folder)):
        os.scandir(folder).close()
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unreadable.append):
        folders[:] = [name for name in folders if name not in _PASSED_OVER]
        twins = {f"{name}.zst" for name in names}
        found += [Path(parent, name) for name in names if name not in twins and name not in _PASSED_OVER]
    # A folder that cannot be listed stays in, so that reading it reports the loss.
    return sorted([*found, *(Path(error.filename) for error in unreadable)])


def _placed(transcript: Transcript, path: Path) -> Transcript:
    """The transcript with what only its file's place tells."""
    if transcript.format == "cursor" and "agent-transcripts" in path.parts:
        transcript = replace(transcript, id=redact(clean(path.name.partition(".")[0])) or transcript.id, named=True)
    if transcript.format == "cursor" and path.parent.name == "subagents":
        turns = (turn.as_context() if turn.role is Role.HUMAN else turn for turn in transcript.turns)
        transcript = replace(transcript, turns=tuple(turns))
    return transcript if transcript.cwd else replace(transcript, cwd=_folder_of(path))


def _folder_of(path: Path) -> str | None:
    """The working folder of formats that record none, from where their agent keeps the file."""
    if path.name.startswith(".aider"):
        return redact(str(path.parent))
    if path.name.endswith(".messages.json"):
        with suppress(OSError):
            about = path.with_name(path.name.replace(".messages", "")).read_text("utf-8", "replace")
            return redact(clean(string(mapping(embedded(about)).get("cwd")))) or None
    for folder in path.parents[:2]:
        if folder.name == ".specstory":
            return redact(str(folder.parent))
        if folder.name == "chats":
            with suppress(OSError):
                return redact((folder.parent / ".project_root").read_text("utf-8", "replace")).strip() or None
    return None


def _read_stream(stream: IO[bytes], size: int, path: Path) -> list[Transcript]:
    warnings: list[str] = []
    return detect.from_lines(source.lines(stream, size, warnings), path, warnings)


def _read_archive(stream: IO[bytes]) -> list[Transcript]:
    found = []
    for entry, member in source.members(stream):
        try:
            found += _read_stream(member, entry.file_size, Path(entry.filename))
        except NotATranscript:
            continue  # Exports hold pictures and account data beside the conversations.
    if not found:
        raise NotATranscript("the archive holds none")
    return found


@contextmanager
def _naming(name: str) -> Iterator[None]:
    name = clean(name)
    try:
        yield
    except NotATranscript as error:
        raise NotATranscript(f"{name} is not a transcript: {error}. {_EXPECTED}.") from None
    except TooLarge as error:
        raise TooLarge(f"{name} is too large: {error}.") from None
    except BadInput as error:
        raise BadInput(f"{name} cannot be read: {error}.") from None
    except RecursionError:
        raise TooLarge(f"{name} is too large: its JSON is nested over {limits.NESTING} levels deep.") from None
    except (OSError, *_DAMAGE) as error:
        raise BadInput(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
