"""ChatGPT's conversations.json, where each conversation is a tree of edits and retries."""

from collections.abc import Iterator

from dreaming.transcripts.calls import looks_failed, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, first, lineage, mapping, moment, prose, string, word

_UNSPOKEN = {"thoughts", "reasoning_recap", "user_editable_context", "model_editable_context"}


def matches(record: Record) -> bool:
    nodes = mapping(record.get("mapping")).values()
    return any(isinstance(node, dict) and "message" in node for node in nodes)


def read(records: Iterator[Record]) -> Iterator[Draft]:
    return map(_draft, filter(matches, records))


def _draft(conversation: Record) -> Draft:
    draft = Draft("chatgpt", first(conversation, "conversation_id", "id"), "chatgpt")
    draft.started = moment(conversation.get("create_time"))
    nodes = {key: mapping(node) for key, node in conversation["mapping"].items()}
    parents = {key: string(node.get("parent")) for key, node in nodes.items()}
    leaf = string(conversation.get("current_node"))
    results: list[Record] = []
    for key in lineage(parents, leaf if leaf in nodes else next(reversed(nodes))):
        message = mapping(nodes[key].get("message"))
        if word(mapping(message.get("author")).get("role")) == "tool":
            results.append(message)
        else:
            _add_results(draft, results)
            _add_message(draft, message)
    _add_results(draft, results)
    return draft


def _text(message: Record) -> str:
    return prose(first(mapping(message.get("content")), "parts", "text", "result"))


def _add_message(draft: Draft, message: Record) -> None:
    role, at = word(mapping(message.get("author")).get("role")), moment(message.get("create_time"))
    hidden = mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if hidden or word(mapping(message.get("content")).get("content_type")) in _UNSPOKEN:
        return
    if role == "user":
        draft.user(_text(message), at)
    elif role == "assistant" and (recipient := word(message.get("recipient"))) not in ("", "all"):
        draft.ask("", make_call(recipient, _text(message)), at)
    else:
        draft.say(Role.ASSISTANT if role == "assistant" else Role.INJECTED, _text(message), at)


def _add_results(draft: Draft, results: list[Record]) -> None:
    """One call can be answered by several messages in a row."""
    text = "\n".join(filter(None, map(_text, results)))
    if results and (text or draft.expects("")):
        broke = any(mapping(result.get("content")).get("content_type") == "system_error" for result in results)
        draft.tool(draft.take(""), text, moment(results[-1].get("create_time")), broke or looks_failed(text))
    results.clear()
