"""JSON objects out of lines or documents, losing as little as possible to damage."""

import json
import re
from collections.abc import Iterator
from itertools import islice

import orjson

from dreaming.errors import BadInput
from dreaming.transcripts import limits, source
from dreaming.transcripts.values import Record

_OPENING = re.compile(rb'\s{0,80}(?:\{\s{0,80}(?:"|$)|\[\s{0,80}(?:[{\[]|$))')
_VALUE = re.compile(r'\{\s*"|\[\s*[{\[]')
_RECORD = re.compile(r'\{\s?"')
_TOP_LEVEL = re.compile(r"^[{\[]", re.M)
_TRAILING_COMMA = re.compile(r",\s*[\]}]")
_DECODER = json.JSONDecoder(strict=False)
_NAMED_LINES = 20
_REPAIRS = 5


def opens_json(line: bytes) -> bool:
    return _OPENING.match(line) is not None


def one_to_a_line(head: list[bytes]) -> bool:
    """Whether these lines, the first of which opens JSON, each hold whole records."""
    opening = head[0].strip()
    if len(head) == 1 or _closes(opening):
        return True
    if opening.startswith(b"[") or opening.endswith((b"{", b"[")):
        return False
    return any(line.startswith(b"{") and _closes(line) for line in head[1:5])


def _closes(line: bytes) -> bool:
    return line[-80:].rstrip().endswith((b"}", b"]"))


def flatten(value: object) -> Iterator[Record]:
    """An array stands for its items. An array inside it is a conversation of its own."""
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                yield item
            elif _is_pair(item):
                yield {"role": item[0], "content": item[1]}
            elif isinstance(item, list):
                yield {"messages": item}


def _is_pair(item: object) -> bool:
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], str)


def from_lines(lines: Iterator[bytes], warnings: list[str]) -> Iterator[Record]:
    lists = 0
    for value in _line_values(lines, warnings):
        if type(value) is dict:
            yield value
        elif isinstance(value, list):
            if (lists := lists + 1) > 1:
                yield {"messages": []}  # A list to a line is a conversation to a line.
            yield from flatten(value)


def _line_values(lines: Iterator[bytes], warnings: list[str]) -> Iterator[object]:
    bad = lost_records = read = 0
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            values, whole = [orjson.loads(line)], True
        except orjson.JSONDecodeError:
            values, whole = _salvage(source.decode(line).strip("\ufeff\0 \t\r"))
        read, lost_records = read + bool(values), lost_records + (not values and opens_json(line))
        if not whole and (bad := bad + 1) <= _NAMED_LINES:
            lost = "part of it" if values else "it"
            warnings.append(f"line {number} is cut off or is not JSON; {lost} was skipped")
        if bad > limits.BROKEN_LINES:
            raise BadInput(f"over {limits.BROKEN_LINES:,} of its lines are not JSON")
        yield from values
    if read and lost_records > read + 1:
        raise BadInput(f"{lost_records:,} of its {lost_records + read:,} records are cut off or are not JSON")
    if bad > _NAMED_LINES:
        warnings.append(f"{bad - _NAMED_LINES:,} more broken lines were skipped")


def _salvage(line: str) -> tuple[list[object], bool]:
    """The values on a line that is not one strict JSON value, and whether that was all of it."""
    values: list[object] = []
    position, whole, repairs = 0, True, 0
    while found := _VALUE.search(line, position):
        whole = whole and not line[position : found.start()].strip(", \t\r\0\ufeff")
        try:
            value, position = _DECODER.raw_decode(line, found.start())
        except (ValueError, RecursionError) as error:
            if (repairs := repairs + 1) > _REPAIRS or not (repaired := _without_trailing_comma(error)):
                return values + _after_crash(line, found.end()), False
            line, position = repaired, found.start()
        else:
            values.append(value)
    return values, whole and not line[position:].strip(", \t")


def _without_trailing_comma(error: Exception) -> str | None:
    if not isinstance(error, json.JSONDecodeError):
        return None
    # Python 3.13 points at the comma, earlier versions at the bracket after it.
    comma = error.doc.rfind(",", 0, error.pos + 1)
    found = _TRAILING_COMMA.match(error.doc, comma) if comma >= 0 else None
    if not found or found.end() <= error.pos:
        return None
    return f"{error.doc[:comma]} {error.doc[comma + 1 :]}"


def _after_crash(line: str, start: int) -> list[object]:
    """A writer that died in mid-record leaves its successor's first record on the same line."""
    for found in islice(_RECORD.finditer(line, start), 20) if line.endswith("}") else ():
        try:
            value, end = _DECODER.raw_decode(line, found.start())
        except (ValueError, RecursionError):
            continue
        if end == len(line):
            return [value]
    return []


def from_document(data: bytearray, warnings: list[str]) -> Iterator[Record]:
    try:
        values = [orjson.loads(data)]
    except orjson.JSONDecodeError:
        values = list(_values(source.decode(data).rstrip("\0 \t\r\n"), warnings))
    data.clear()
    for value in values:
        yield from flatten(value)


def _values(text: str, warnings: list[str]) -> Iterator[object]:
    position = repairs = 0
    while found := _VALUE.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            if (repairs := repairs + 1) > _REPAIRS or _is_last_line(error):
                warnings.append(f"line {error.lineno} is cut off or is not JSON; read up to there")
                yield _partial(text[found.start() : error.pos])
                return
            text, position = _repaired(text, error, found.start(), warnings)
        except ValueError as error:
            raise BadInput("it holds a number with thousands of digits") from error
        else:
            yield value


def _is_last_line(error: json.JSONDecodeError) -> bool:
    return error.doc.find("\n", error.pos) < 0 and not _without_trailing_comma(error)


def _repaired(text: str, error: json.JSONDecodeError, start: int, warnings: list[str]) -> tuple[str, int]:
    """The text without the fault, and where to go on."""
    if repaired := _without_trailing_comma(error):
        return repaired, start
    warnings.append(f"line {error.lineno} is not JSON; it was skipped")
    line_start = text.rfind("\n", 0, error.pos) + 1
    if line_start > start and text[start] == "{" and _TOP_LEVEL.match(text, line_start):
        return text, line_start
    return text[:line_start] + text[text.find("\n", error.pos) :], min(start, line_start)


def _partial(text: str) -> object:
    from pydantic_core import from_json  # Slow to import, and only a damaged file needs it.

    try:
        return from_json(text.encode(errors="replace"), allow_partial=True)
    except ValueError:
        return None
