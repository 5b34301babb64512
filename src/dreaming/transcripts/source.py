"""From a file as it was saved (compressed, zipped, in any encoding) to lines of UTF-8."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Iterator
from typing import IO, Any, cast

import zstandard

from dreaming.errors import NotATranscript, TooLarge
from dreaming.transcripts import limits

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK = 1 << 18


def is_zip(stream: io.BufferedReader) -> bool:
    return stream.peek(4).startswith((b"PK\x03\x04", b"PK\x05\x06"))


def members(stream: IO[bytes]) -> Iterator[tuple[zipfile.ZipInfo, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if len(entries) > limits.ARCHIVE_MEMBERS:
            raise TooLarge(f"the archive has over {limits.ARCHIVE_MEMBERS:,} files; unpack it first")
        packed = sum(entry.compress_size for entry in entries)
        check_size(sum(entry.file_size for entry in entries), "the unpacked archive", _room(packed))
        for entry in sorted(entries, key=lambda entry: entry.filename):
            if entry.flag_bits & 1:
                raise zipfile.BadZipFile("the archive is encrypted; unpack it first")
            if not entry.filename.startswith("__MACOSX/"):
                with archive.open(entry) as member:
                    yield entry, member


def check_size(size: int, what: str, limit: int | None = None) -> None:
    limit = limit or limits.FILE_BYTES
    if size > limit:
        raise TooLarge(f"{what} is over the limit of {limit // limits.MB:,} MB; split it")


def _room(packed: int) -> int:
    return min(limits.FILE_BYTES, max(limits.FREE_BYTES, packed * limits.EXPANSION))


def lines(stream: IO[bytes], size: int, warnings: list[str]) -> Iterator[bytes]:
    """Each line without its line feed."""
    unfinished: list[bytes] = []
    length = 0
    for chunk in _utf8(_chunks(_decompressed(stream), _room(size), warnings)):
        *whole, rest = chunk.split(b"\n")
        if whole:
            whole[0] = b"".join([*unfinished, whole[0]])
            unfinished, length = [], 0
            yield from whole
        unfinished.append(rest)
        length += len(rest)
        check_size(length, "one line", limits.DOCUMENT_BYTES)
    last = b"".join(unfinished)
    unfinished.clear()
    yield last


def _decompressed(stream: IO[bytes]) -> Any:
    magic = stream.read(4)
    stream.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)
    if magic == _ZSTD:
        return zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
    return stream


def _chunks(stream: io.BufferedIOBase, room: int, warnings: list[str]) -> Iterator[bytes]:
    size = 0
    try:
        while chunk := stream.read1(_CHUNK):
            size += len(chunk)
            check_size(size, "the decompressed content", room)
            yield chunk
    except EOFError:
        warnings.append("the compressed data is cut off; read up to there")


def _utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head = next(chunks, b"")
    encoding = _wide_encoding(head)
    if encoding is None:
        if head[:2048].count(0) > 8 and b'{"' not in head[:8192] and b": " not in head[:64]:
            raise NotATranscript("it is binary data")
        yield head.removeprefix(codecs.BOM_UTF8)
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    yield decoder.decode(head).encode()
    for chunk in chunks:
        yield decoder.decode(chunk).encode()


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:16:2], head[1:16:2]
    if odd and not any(odd) and all(even):
        return "utf-16-le"
    return "utf-16-be" if odd and not any(even) and all(odd) else None


def _windows_byte(error: UnicodeError) -> tuple[str, int]:
    bad = cast(UnicodeDecodeError, error)
    return bad.object[bad.start : bad.end].decode("cp1252", "replace"), bad.end


codecs.register_error("dreaming-cp1252", _windows_byte)


def decode(data: bytes | bytearray) -> str:
    """UTF-8, with stray bytes taken as Windows-1252, which is where they mostly come from."""
    return data.decode("utf-8", "dreaming-cp1252")


def joined(parts: Iterator[bytes]) -> bytearray:
    whole = bytearray()
    for line in parts:
        whole += line
        whole += b"\n"
        check_size(len(whole), "a document that is not one record to a line", limits.DOCUMENT_BYTES)
    return whole
