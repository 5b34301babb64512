"""pi and OpenClaw session files, whose entries form a tree."""

import re
from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import exit_code, is_failure_code, make_call, reports_failure
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.anthropic import add_assistant
from dreaming.transcripts.model import Action, Role
from dreaming.transcripts.values import (
    Record,
    blocks,
    first,
    lineage,
    mapping,
    moment,
    output,
    prose,
    string,
    word,
)

_SUMMARIES = {"compaction", "branch_summary", "custom_message"}
_SETTINGS = {"model_change", "thinking_level_change", "custom", "label", "session_info"}
_MISTYPED_COMMAND = re.compile(r"/[a-z-]{0,30}")
_ENVELOPE = re.compile(
    r"(?:System: \[[^\n]*\n+|[A-Z][\w ]{1,40} \(untrusted[^\n]{0,60}\):\n```json\n[^`]{0,8000}```\n*){1,20}"
)


def matches(record: Record) -> bool:
    kind = word(record.get("type"))
    if kind == "session":
        return "id" in record and "cwd" in record
    return kind == "message" and "role" in mapping(record.get("message"))


def read(records: Iterator[Record]) -> Iterator[Draft]:
    session = None
    for record in records:
        if word(record.get("type")) == "session":
            if session:
                yield session.close()
            session = _Session(record)
        else:
            session = session or _Session({})
            session.add(record)
    if session:
        yield session.close()


class _Session:
    def __init__(self, header: Record) -> None:
        self._draft = draft = Draft("pi", header.get("id"), "pi")
        draft.cwd, draft.started = string(header.get("cwd")), moment(header.get("timestamp"))
        parent_file = string(first(header, "branchedFrom", "parentSession"))  # FOLDER/TIME_ID.jsonl
        draft.parent = re.split(r"[_/\\]", parent_file)[-1].removesuffix(".jsonl")
        self._parents: dict[str, str] = {}
        self._spans: dict[str, slice] = {}
        self._leaf = ""

    def add(self, entry: Record) -> None:
        draft, key, parent = self._draft, string(entry.get("id")), string(entry.get("parentId"))
        if key in self._parents:
            return
        key = key or f"#{len(self._parents)}"
        # A parent that is unknown was on a broken line, which must not cost all that came before it.
        self._parents[key] = parent if parent in self._parents else self._leaf
        if self._parents[key] != self._leaf:
            draft.rewind(len(draft.turns))
        start = len(draft.turns)
        self._add_entry(entry)
        self._spans[key], self._leaf = slice(start, len(draft.turns)), key

    def close(self) -> Draft:
        draft = self._draft
        draft.turns = [turn for key in lineage(self._parents, self._leaf) for turn in draft.turns[self._spans[key]]]
        if ".openclaw" in draft.cwd:
            draft.agent = "openclaw"
        return draft

    def _add_entry(self, entry: Record) -> None:
        draft, kind, message = self._draft, word(entry.get("type")), mapping(entry.get("message"))
        at = moment(entry.get("timestamp")) or moment(message.get("timestamp"))
        if message.get("provider") == "openclaw" or entry.get("customType") == "model-snapshot":
            draft.agent = "openclaw"
        if kind == "message":
            _add_message(draft, message, at)
        elif kind in _SUMMARIES:
            draft.say(Role.INJECTED, prose(first(entry, "summary", "content")), at)
        elif kind not in _SETTINGS:
            draft.skip(kind, entry)


def _add_message(draft: Draft, message: Record, at: datetime | None) -> None:
    role, content = word(message.get("role")), message.get("content")
    if role == "user":
        _add_user(draft, message, at)
    elif role == "assistant" and message.get("model") != "delivery-mirror":
        _add_assistant(draft, content, at)
    elif role == "toolresult":
        failed = bool(message.get("isError")) or reports_failure(mapping(message.get("details")))
        call, text = draft.take(message.get("toolCallId")), output(content)
        draft.tool(call, text, at, failed or (call.action is Action.SHELL and is_failure_code(exit_code(text))))
    elif role == "bashexecution":
        call = make_call("bash", {"command": message.get("command")})
        draft.tool(call, output(message.get("output")), at, is_failure_code(message.get("exitCode")))
    else:
        draft.say(Role.INJECTED, prose(first(message, "content", "summary")), at)


def _add_user(draft: Draft, message: Record, at: datetime | None) -> None:
    text = prose(message.get("content")).strip()
    if envelope := _ENVELOPE.match(text):
        draft.say(Role.INJECTED, envelope[0], at)
        text = text[envelope.end() :]
    relayed = mapping(message.get("provenance")).get("kind") in ("inter_session", "internal_system")
    if relayed or _MISTYPED_COMMAND.fullmatch(text):
        draft.say(Role.INJECTED, text, at)
    else:
        draft.user(text, at)


def _add_assistant(draft: Draft, content: object, at: datetime | None) -> None:
    for block in blocks(content):
        if word(block.get("type")) == "toolcall":
            draft.ask(block.get("id"), make_call(block.get("name"), block.get("arguments")), at)
        else:
            add_assistant(draft, block, at)
