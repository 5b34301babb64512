"""Gemini CLI: one JSON document, or a log of changes to one."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice, zip_longest

from dreaming.transcripts.calls import exit_code, is_failure_code, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.speakers import without_spans
from dreaming.transcripts.values import Record, embedded, first, mapping, mappings, moment, output, prose, string, word

_NOTICES = {"info", "error", "warning"}
_UNFINISHED = {"scheduled", "validating", "executing", "awaiting_approval"}
_KEPT = ("type", "timestamp", "content", "displayContent", "toolCalls")
_COMMAND = re.compile(r"/[a-z][\w:-]{0,40}(?:\s|$)|\?")
_FILLER = re.compile(
    r"^(?:Directory: \(root\)|Error: \(none\)|Exit Code: 0|Signal: (?:0|\(none\))|Background PIDs: \(none\)"
    r"|Process Group PGID: (?:\d+|\(none\)))$\n?",
    re.M,
)
_WRAPPER = re.compile(r"^</?untrusted_context(?: [^<>\n]{0,200})?>$\n?", re.M)
_HOOK = "<hook_context>"
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
"""A compaction records its summary in the user's name, and then this reply."""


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
    prompts = _Prompts(draft)
    for message, following in zip_longest(messages.values(), islice(messages.values(), 1, None)):
        kind, at = word(message["type"]), moment(message["timestamp"])
        if kind == "user" and following and prose(following["content"]) == _AFTER_SUMMARY:
            draft.say(Role.INJECTED, prose(message["content"]), at)
        elif kind == "user":
            prompts.add(message, at)
        elif kind == "gemini":
            prompts.replied_at = at
            draft.say(Role.ASSISTANT, prose(message["content"]), at)
            for call in mappings(message["toolCalls"]):
                _add_call(draft, call, moment(call.get("timestamp")) or at)
        elif kind not in _NOTICES:
            draft.skip(kind, message)
    return draft


class _Prompts:
    """User messages, among which a hook's `reason` for sending the agent back to work stands with no mark."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._shown: str | None = None
        self._headless = self._displays = False
        self.replied_at: datetime | None = None

    def add(self, message: Record, at: datetime | None) -> None:
        sent = prose(message["content"])
        shown = None if message["displayContent"] is None else prose(message["displayContent"])
        if self._is_from_hook(sent, shown):
            self._draft.say(Role.INJECTED, sent, at)
        elif sent or shown:
            # Only `gemini -p` puts a start hook's context in front of the prompt.
            self._headless = bool(shown and shown.startswith(_HOOK))
            self._draft.automated = self._headless or (shown is None and self._is_instant(at))
            self._shown, self._displays = shown or sent, self._displays or shown is not None
            add_prompt(self._draft, self._shown, at)

    def _is_from_hook(self, sent: str, shown: str | None) -> bool:
        """On screen, a reason is shown as the request before it. Headless, it lacks the form shown on screen."""
        if shown is None:
            return self._headless or (_HOOK in sent and not sent.startswith(_HOOK) and self._displays)
        return shown in ("", self._shown) and not (shown and shown in sent)

    def _is_instant(self, at: datetime | None) -> bool:
        """Sent faster than anyone types: a reason, or a queued message that nothing tells from one."""
        return bool(at and self.replied_at and 0 < (at - self.replied_at).total_seconds() < 1)


def add_prompt(draft: Draft, text: str, at: datetime | None) -> None:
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
    answers = mapping(mapping(embedded(_result_text(responses))).get("answers")) if call.name == "ask_user" else {}
    if answers:
        asked = mappings(mapping(record.get("args")).get("questions"))
        questions = {str(number): string(question.get("question")) for number, question in enumerate(asked)}
        draft.tool(call, "The user answered.", at)
        draft.say(Role.HUMAN, ", ".join(f'"{questions.get(key, key)}"="{prose(answers[key])}"' for key in answers), at)
    elif status not in _UNFINISHED:
        add_result(draft, call, responses, status, at)


def add_result(draft: Draft, call: Call, responses: list[Record], status: str, at: datetime | None) -> None:
    text = _result_text(responses)
    failed = status == "error" or any(response.get("error") for response in responses)
    if call.action is Action.SHELL:
        failed = failed or is_failure_code(exit_code(text))
        text = _FILLER.sub("", text.removeprefix(f"Command: {call.input}\n")).removeprefix("Output: ")
    draft.tool(call, text, at, None if status == "cancelled" else failed)


def _result_text(responses: list[Record]) -> str:
    text = "\n".join(output(first(response, "error", "output")) for response in responses)
    return _WRAPPER.sub("", without_spans(text, _HOOK, "</hook_context>")).rstrip()
