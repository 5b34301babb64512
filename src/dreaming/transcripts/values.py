"""Forgiving access to parsed JSON, where any field can be missing or of another type."""

import json
import re
import unicodedata
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

Record = dict[str, Any]

_ATTACHMENTS = {"image", "image_url", "input_image", "input_audio", "document", "file", "input_file"}
_UNSPOKEN = {"thinking", "reasoning", "redacted_thinking"}
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_ZONE_NAME = re.compile(r" ?(?:UTC|GMT|z)$")
_TIME_LAYOUTS = ("%Y/%m/%d %H:%M:%S", "%Y/%m/%d %H:%M", "%Y/%m/%d", "%d.%m.%Y %H:%M:%S", "%d.%m.%Y %H:%M")


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    if isinstance(value, str):
        return value
    return str(value) if type(value) in (int, float) else ""


def word(value: object) -> str:
    """A role or a type, in whatever letter case it was saved."""
    if not isinstance(value, str):
        return ""
    return (value if value.isascii() else unicodedata.normalize("NFKC", value)).strip(" \t\r\n.:").lower()


def without_colours(text: str) -> str:
    return _COLOURS.sub("", text) if "\x1b" in text else text


def first(record: Record, *keys: str) -> Any:
    for key in keys:
        if key in record and record[key] not in (None, ""):
            return record[key]
    return None


def lineage(parents: dict[str, str], leaf: str) -> list[str]:
    """The ids from the root of a tree down to `leaf`: the live branch of an edited chat."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def embedded(value: object) -> object:
    """The object that a JSON string holds, else the value itself."""
    if not isinstance(value, str) or not value.lstrip().startswith("{"):
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value


def blocks(content: object) -> list[Record]:
    """Message content as a list of blocks, however it was spelled."""
    items = content if isinstance(content, list) else [content]
    return [item if isinstance(item, dict) else {"type": "text", "text": string(item)} for item in items if item]


def block_text(block: Record) -> str:
    if block.get("thought") is True or word(block.get("type")) in _UNSPOKEN:
        return ""
    text = block.get("text") or block.get("refusal")
    return string(text.get("value") if isinstance(text, dict) else text)


def prose(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, map(block_text, blocks(content))))


def output(content: object) -> str:
    """A tool's result as text. Structured results stay JSON; pictures are only named."""
    if isinstance(content, str):
        return content
    return "\n".join(map(_output_block, blocks(content)))


def is_attachment(block: Record) -> bool:
    return word(block.get("type")) in _ATTACHMENTS


def _output_block(block: Record) -> str:
    kind = word(block.get("type"))
    if kind in _ATTACHMENTS:
        return f"[{kind}]"
    if "text" in block and (kind.endswith("text") or len(block) == 1):
        return block_text(block)
    return compact(block)


def holds_text(value: object, depth: int = 5) -> bool:
    """Whether a record or block that we cannot read has words in it, and not just ids and figures."""
    if isinstance(value, str):
        return " " in value.strip() or not value.isascii()
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > 0 and any(holds_text(item, depth - 1) for item in inner)


def compact(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def moment(value: object) -> datetime | None:
    """A time from ISO 8601, RFC 2822 or an epoch count, in the zone it was written in. No zone means UTC."""
    text = string(value).strip()
    if not text:
        return None
    try:
        found = _epoch(float(text)) if text[:9].isdigit() and "T" not in text else _written(text)
        return found.astimezone(UTC).astimezone(found.tzinfo) if found.tzinfo else found.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def _epoch(count: float) -> datetime:
    unit = next((unit for unit in (1, 1e3, 1e6) if count / unit < 1e11), 1e9)
    return datetime.fromtimestamp(count / unit, UTC)


def _written(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        bare = _ZONE_NAME.sub("", text[:80])
    for layout in _TIME_LAYOUTS:
        try:
            return datetime.strptime(bare, layout).replace(tzinfo=UTC)
        except ValueError:
            continue
    return datetime.fromisoformat(bare) if bare[:4].isdigit() else parsedate_to_datetime(text[:80])
