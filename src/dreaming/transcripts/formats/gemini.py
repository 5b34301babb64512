"""Gemini CLI: one JSON document, or a log of changes to one."""

import re
from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import exit_code, is_failure_code, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Role
from dreaming.transcripts.values import Record, embedded, first, mapping, mappings, moment, output, prose, string, word

_NOTICES = {"info", "error", "warning"}
_KEPT = ("type", "timestamp", "content", "displayContent", "toolCalls")
_COMMAND = re.compile(r"/[a-z][\w:-]{0,40}(?:\s|$)|\?")
_FILLER = re.compile(
    r"^(?:Directory: \(root\)|Error: \(none\)|Exit Code: 0|Signal: (?:0|\(none\))|Background PIDs: \(none\)"
    r"|Process Group PGID: \d+)$\n?",
    re.M,
)


def matches(record: Record) -> bool:
    return _is_header(record) or word(record.get("type")) == "gemini" or "$set" in record


def _is_header(record: Record) -> bool:
    return "sessionId" in record and ("projectHash" in record or ("startTime" in record and "lastUpdated" in record))


def read(records: Iterator[Record]) -> Iterator[Draft]:
    header: Record = {}
    messages: dict[str, Record] = {}
    for record in records:
        if _is_header(record) and record["sessionId"] != header.get("sessionId"):
            if header:
                yield _draft(header, messages)
                messages = {}
            header = record
        _apply(record, messages)
    if header or messages:
        yield _draft(header, messages)


def _apply(record: Record, messages: dict[str, Record]) -> None:
    changes = record if _is_header(record) else mapping(record.get("$set"))
    if "messages" in changes:
        messages.clear()
        for message in mappings(changes["messages"]):
            _put(message, messages)
    elif "$rewindTo" in record:
        target = string(record["$rewindTo"])
        while target in messages:
            messages.popitem()
    elif not changes:
        _put(record, messages)


def _put(message: Record, messages: dict[str, Record]) -> None:
    messages[string(message.get("id")) or f"#{len(messages)}"] = {key: message.get(key) for key in _KEPT}


def _draft(header: Record, messages: dict[str, Record]) -> Draft:
    draft = Draft("gemini-cli", header.get("sessionId"), "gemini-cli")
    draft.started = moment(header.get("startTime"))
    draft.delegated = header.get("kind") == "subagent"
    if draft.delegated and draft.started:  # Some versions give a sub-agent its parent's id.
        draft.id += f":agent-{draft.started.timestamp():.3f}"
    for message in messages.values():
        kind, at = word(message["type"]), moment(message["timestamp"])
        if kind == "user":
            _add_user(draft, prose(first(message, "displayContent", "content")), at)
        elif kind == "gemini":
            draft.say(Role.ASSISTANT, prose(message["content"]), at)
            for call in mappings(message["toolCalls"]):
                _add_call(draft, call, moment(call.get("timestamp")) or at)
        elif kind not in _NOTICES:
            draft.skip(kind)
    return draft


def _add_user(draft: Draft, text: str, at: datetime | None) -> None:
    typed, _, attached = text.partition("--- Content from referenced files ---")
    if _COMMAND.match(typed) or typed.startswith("I ran the following shell command:"):
        draft.say(Role.INJECTED, typed, at)
    else:
        draft.user(typed, at)
    draft.say(Role.INJECTED, attached, at)


def _add_call(draft: Draft, record: Record, at: datetime | None) -> None:
    call, status = make_call(record.get("name"), record.get("args")), word(record.get("status"))
    responses = [
        mapping(mapping(part.get("functionResponse")).get("response")) for part in mappings(record.get("result"))
    ]
    text = "\n".join(output(first(response, "error", "output")) for response in responses)
    failed = status == "error" or any(response.get("error") for response in responses)
    if call.action is Action.SHELL:
        failed = failed or is_failure_code(exit_code(text))
        text = _FILLER.sub("", text.removeprefix(f"Command: {call.input}\n")).removeprefix("Output: ")
    answers = mapping(mapping(embedded(text)).get("answers")) if call.name == "ask_user" else {}
    draft.tool(call, "The user answered." if answers else text, at, None if status == "cancelled" else failed)
    asked = [string(question.get("question")) for question in mappings(mapping(record.get("args")).get("questions"))]
    questions = {str(number): question for number, question in enumerate(asked)}
    draft.say(Role.HUMAN, ", ".join(f'"{questions.get(key, key)}"="{prose(answers[key])}"' for key in answers), at)
