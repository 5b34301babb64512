"""Cursor's agent transcripts, which record calls but neither their results nor any time."""

from collections.abc import Iterator

from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.anthropic import add_assistant, add_user
from dreaming.transcripts.values import Record, blocks, first, mapping, string, word

_STATES = {"turn_ended", "metadata"}
_HIDDEN_REASONING = "[REDACTED]"


def matches(record: Record) -> bool:
    spoken = word(record.get("role")) in ("user", "assistant") and "content" not in record
    return spoken and "content" in mapping(record.get("message"))


def read(records: Iterator[Record]) -> list[Draft]:
    draft = Draft("cursor", agent="cursor")
    for record in records:
        role, content = word(first(record, "role", "type")), mapping(record.get("message")).get("content")
        if role == "user":
            add_user(draft, content, None)
        elif role == "assistant":
            add_assistant(draft, list(map(_shown, blocks(content))), None)
            draft.close_calls()
        elif role not in _STATES:
            draft.skip(role, record)
    return [draft]


def _shown(block: Record) -> Record:
    return {**block, "text": string(block["text"]).removesuffix(_HIDDEN_REASONING)} if "text" in block else block
