"""Message lists: OpenAI chat and Responses, Anthropic, LangChain, and agents that save one of these."""

import re
from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import exit_code, is_failure_code, looks_failed, make_call, reports_failure
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats import cline
from dreaming.transcripts.formats.anthropic import add_assistant, add_user
from dreaming.transcripts.formats.responses import ToolItems, is_tool_item
from dreaming.transcripts.model import Role
from dreaming.transcripts.records import flatten
from dreaming.transcripts.speakers import between, is_bot_name
from dreaming.transcripts.values import Record, first, mapping, mappings, moment, output, prose, string, word

_ROLES = {
    **dict.fromkeys(("user", "human"), Role.HUMAN),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), Role.ASSISTANT),
    **dict.fromkeys(("tool", "function", "ipython", "observation"), Role.TOOL),
    **dict.fromkeys(("system", "developer"), Role.INJECTED),
}
_LIST_KEYS = (
    "messages",
    "traj",
    "conversation",
    "conversations",
    "history",
    "chat_history",
    "items",
    "input",
    "contents",
    "transcript",
    "turns",
)
_CONTENT_KEYS = ("content", "text", "parts", "value", "message")
_TIME_KEYS = ("timestamp", "created_at", "createdAt", "created", "time", "ts", "date")
_SESSION_KEYS = ("session_id", "sessionId", "conversation_id", "thread_id")
_COMMAND = re.compile(r"```(?:bash|sh|mswea_bash_command)\n")
_SHELL_HARNESS = "You are a helpful assistant that can interact"
"""mini-swe-agent: a task template speaks first, and every later user message is a command's output."""
_TOOL_OUTPUT = re.compile(
    r"\s{0,9}(?:<returncode>|<tool_response>|<tool_result>|<function_results>|OBSERVATION:"
    r"|EXECUTION RESULT of|exitcode: -?\d|Tool (?:output|result):)"
)


def matches(record: Record) -> bool:
    return _is_message(record) or any(map(_is_message, _listed(record)[:20]))


def _is_message(record: Record) -> bool:
    message = _unboxed(record)
    if is_tool_item(message):
        return "call_id" in message
    return _role(message) is not None and any(key in message for key in (*_CONTENT_KEYS, "tool_calls"))


def _listed(record: Record) -> list[Record]:
    return next((list(flatten(record[key])) for key in _LIST_KEYS if isinstance(record.get(key), list)), [])


def _unboxed(record: Record) -> Record:
    """LangChain keeps a message's fields under `data` or `kwargs`, and its role in a type or class name."""
    if "role" in record:
        return record
    if "lc" in record and isinstance(path := record.get("id"), list) and path:
        return {"type": path[-1], **mapping(record.get("kwargs"))}
    return {"type": record.get("type"), **record["data"]} if isinstance(record.get("data"), dict) else record


def _role(message: Record) -> Role | None:
    name = word(first(message, "role", "from", "speaker", "sender", "author", "type"))
    return _ROLES.get(name.removesuffix("chunk").removesuffix("message"))


def read(records: Iterator[Record]) -> Iterator[Draft]:
    loose: dict[str, _Conversation] = {}
    key = ""
    for record in records:
        if _is_message(record) or not any(isinstance(record.get(name), list) for name in _LIST_KEYS):
            key = string(first(record, *_SESSION_KEYS)) or key
            if key not in loose:
                loose[key] = _Conversation({"session_id": key})
            loose[key].add(record)
            continue
        yield from _drafts(loose)
        loose = {}
        yield from _drafts({"": _whole(record)})
    yield from _drafts(loose)


def _drafts(conversations: dict[str, "_Conversation"]) -> list[Draft]:
    return [conversation.draft for conversation in conversations.values() if conversation.recognised]


def _whole(record: Record) -> "_Conversation":
    conversation = _Conversation(record)
    conversation.draft.say(Role.INJECTED, prose(first(record, "system", "instructions")), None)
    replies = [mapping(choice.get("message")) for choice in mappings(record.get("choices"))[:1]]
    for message in [*_listed(record), *replies, *mappings(record.get("output"))]:
        conversation.add(message)
    return conversation


class _Conversation:
    def __init__(self, header: Record) -> None:
        self.draft = draft = Draft("messages", first(header, *_SESSION_KEYS), string(header.get("agent")) or None)
        draft.cwd, draft.branch = string(header.get("cwd")), string(first(header, "branch", "git_branch"))
        draft.started = moment(first(header, *_TIME_KEYS))
        # Benchmark runs: a harness or a simulated customer writes the user's side.
        draft.delegated = ("traj" in header and "reward" in header) or "trajectory_format" in header
        # Cline's command line says who started the session. Its `agent` is a place in a team, such as "lead".
        if mode := word(mapping(header.get("origin")).get("mode")):
            draft.agent, draft.delegated = None, mode in ("automation", "subagent")
        self.recognised = False
        self._tools = ToolItems(draft)
        self._reply = ""
        self._in_shell = False

    def add(self, record: Record) -> None:
        message = _unboxed(record)
        role, content = _role(message), first(message, *_CONTENT_KEYS)
        at = moment(first(message, *_TIME_KEYS) or mapping(message.get("extra")).get("timestamp"))
        if role is None and not (is_tool_item(message) and first(message, "call_id", "id")):
            if message.get("type") != "reasoning":
                self.draft.skip(first(message, "role", "type"), message)
            return
        self.recognised = self.recognised or role is not Role.INJECTED or "role" in message
        if role is Role.HUMAN:
            self.draft.automated = is_bot_name(string(message.get("name")))
            self._add_user(content, at)
        elif role is Role.ASSISTANT:
            self._add_assistant(message, content, at)
        elif role is Role.TOOL:
            self._add_result(message, output(content), at)
        elif role is Role.INJECTED:
            self._in_shell = self._in_shell or _SHELL_HARNESS in prose(content)
            self.draft.delegated = self.draft.delegated or self._in_shell
            self.draft.say(role, prose(content), at)
        else:
            self._tools.add(message, at)

    def _add_user(self, content: object, at: datetime | None) -> None:
        if cline.is_cline(content):
            cline.add_message(self.draft, content, at)
            return
        text = prose(content)
        fence = _COMMAND.search(self._reply)
        observed = text.startswith("Observation:") and ("Action:" in self._reply or "```" in self._reply)
        if not (observed or _TOOL_OUTPUT.match(text) or (fence and self._in_shell)):
            add_user(self.draft, content, at)
            return
        call = make_call("bash", between(self._reply, fence[0], "```").strip()) if fence else self.draft.take("")
        self.draft.tool(call, text, at, is_failure_code(exit_code(text)) or looks_failed(text.partition(":")[2]))

    def _add_assistant(self, message: Record, content: object, at: datetime | None) -> None:
        self._reply = prose(content)
        add_reply = cline.add_reply if self.draft.format == "cline" else add_assistant
        add_reply(self.draft, content or message.get("refusal"), at)
        extra = mapping(message.get("additional_kwargs"))
        calls = mappings(message.get("tool_calls") or extra.get("tool_calls") or [message.get("function_call")])
        in_content = {string(block.get("id")) for block in mappings(content)} - {""}
        for call in calls:
            function = mapping(call.get("function")) or call
            if string(call.get("id")) not in in_content:
                self.draft.ask(
                    call.get("id"), make_call(function.get("name"), first(function, "arguments", "args")), at
                )

    def _add_result(self, message: Record, text: str, at: datetime | None) -> None:
        call = self.draft.take(message.get("tool_call_id"))
        if not call.input and call.name == "tool":
            call = make_call(message.get("name"), "")
        failed = reports_failure(message) or reports_failure(mapping(message.get("extra"))) or looks_failed(text)
        self.draft.tool(call, text, at, failed)
