"""Factory Droid's session files: a header, then Anthropic messages."""

from collections.abc import Iterator

from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.anthropic import add_assistant, add_user
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, mapping, moment, prose, string, word

_BOOKKEEPING = {"todo_state", "compaction_state", "session_end", "agent_turn_outcome", "settings"}


def matches(record: Record) -> bool:
    return word(record.get("type")) == "session_start" and "id" in record


def read(records: Iterator[Record]) -> list[Draft]:
    drafts: list[Draft] = []
    for record in records:
        kind = word(record.get("type"))
        if matches(record):
            drafts.append(_opened(record))
        elif drafts and kind == "message":
            _add_message(drafts[-1], record)
        elif drafts and kind not in _BOOKKEEPING:
            drafts[-1].skip(kind, record)
    return drafts


def _opened(header: Record) -> Draft:
    draft = Draft("droid", header["id"], "droid")
    draft.cwd, draft.parent = string(header.get("cwd")), string(header.get("parent"))
    draft.delegated = bool(header.get("callingSessionId"))
    return draft


def _add_message(draft: Draft, record: Record) -> None:
    message, at = mapping(record.get("message")), moment(record.get("timestamp"))
    role, content = word(message.get("role")), message.get("content")
    if role == "assistant":
        add_assistant(draft, content, at)
    elif role == "user" and not _is_injected(message):
        add_user(draft, content, at)
    else:
        draft.say(Role.INJECTED, prose(content), at)


def _is_injected(message: Record) -> bool:
    hidden = message.get("isUserVisible") is False or word(message.get("visibility")) in ("llm_only", "user_only")
    return bool(hidden or message.get("hiddenFromUserViews") or message.get("hookEventName"))
