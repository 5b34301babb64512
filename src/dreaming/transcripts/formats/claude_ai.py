"""Conversations exported from Claude.ai."""

from collections.abc import Iterator

from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.anthropic import add_assistant, add_user
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, lineage, mappings, moment, string, word


def matches(record: Record) -> bool:
    return isinstance(record.get("chat_messages"), list)


def read(records: Iterator[Record]) -> Iterator[Draft]:
    return map(_draft, filter(matches, records))


def _draft(conversation: Record) -> Draft:
    draft = Draft("claude-ai", conversation.get("uuid"), "claude-ai")
    for message in _live(
        mappings(conversation["chat_messages"]), string(conversation.get("current_leaf_message_uuid"))
    ):
        content, at = message.get("content") or message.get("text"), moment(message.get("created_at"))
        for attachment in mappings(message.get("attachments")):
            draft.say(Role.INJECTED, string(attachment.get("extracted_content")), at)
        add = add_user if word(message.get("sender")) in ("human", "user") else add_assistant
        add(draft, content, at)
    draft.close_calls()
    return draft


def _live(messages: list[Record], leaf: str) -> list[Record]:
    if not messages or not all(message.get("uuid") for message in messages):
        return messages
    by_id = {string(message["uuid"]): message for message in messages}
    parents, previous = {}, ""
    for key, message in by_id.items():
        parents[key], previous = string(message.get("parent_message_uuid")) or previous, key
    return [by_id[key] for key in lineage(parents, leaf if leaf in by_id else previous)]
