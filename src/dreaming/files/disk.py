"""A person's file, read so that it can be written back with every byte that we did not change."""

import codecs
import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from dreaming.errors import BadInput, Conflict, TooLarge

SIZE_LIMIT = 1_000_000
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    data: bytes | None
    """None when there is no such file."""
    text: str = ""
    bom: bytes = b""

    @classmethod
    def read(cls, path: Path, limit: int = SIZE_LIMIT) -> "TextFile":
        if (data := _bytes_of(path, limit)) is None:
            return cls(path, None)
        bom = next((mark for mark in (codecs.BOM_UTF8, *_WIDE) if data.startswith(mark)), b"")
        try:
            text = data[len(bom) :].decode(*_codec(bom))
        except UnicodeError as error:
            raise BadInput(f"{path} is damaged UTF-16. Save it as UTF-8.") from error
        if text.count("\0") * 10 > len(text):
            raise BadInput(f"{path} is not text. Save it as UTF-8.")
        return cls(path, data, text, bom)

    def encoded(self, text: str) -> bytes:
        return self.bom + text.encode(*_codec(self.bom))

    def write(self, text: str) -> bool:
        """Returns whether anything changed. With no text left, the file goes, unless it is a link."""
        if text == self.text:
            return False
        target = Path(os.path.realpath(self.path))
        try:
            if text or self.path.is_symlink():
                self._replace(target, self.encoded(text))
            else:
                self._check_unchanged()
                target.unlink()
        except OSError as error:
            raise BadInput(f"{self.path} cannot be written: {error.strerror}.") from error
        return True

    def _replace(self, target: Path, data: bytes) -> None:
        if self.data is not None and not os.access(target, os.W_OK):
            raise BadInput(f"{self.path} is read-only, so it was not written.")
        target.parent.mkdir(parents=True, exist_ok=True)
        fresh = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
        try:
            with fresh.open("xb") as stream:
                if self.data is not None and target.exists():
                    shutil.copymode(target, fresh)
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            self._check_unchanged()
            fresh.replace(target)
        finally:
            fresh.unlink(missing_ok=True)

    def _check_unchanged(self) -> None:
        if _bytes_of(self.path, len(self.data or b"") + SIZE_LIMIT) != self.data:
            raise Conflict(f"{self.path} changed meanwhile, so it was left alone. Run the command again.")


def _codec(bom: bytes) -> tuple[str, str]:
    return (_WIDE[bom], "surrogatepass") if bom in _WIDE else ("utf-8", "surrogateescape")


def _bytes_of(path: Path, limit: int) -> bytes | None:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise BadInput(f"{path} is not a regular file.")
        if size > limit:
            raise TooLarge(f"{path} has {size:,} bytes, and the limit is {limit:,}. Split it.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
