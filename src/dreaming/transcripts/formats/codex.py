"""Codex CLI rollouts. Most things are written twice, as a model item and as a screen event."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from dreaming.redaction import clean
from dreaming.transcripts.calls import is_failure_code, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.codex_scripts import Scripts
from dreaming.transcripts.formats.responses import ToolItems, is_tool_item
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.speakers import split_user_text
from dreaming.transcripts.values import (
    Record,
    block_text,
    blocks,
    first,
    mapping,
    mappings,
    moment,
    prose,
    string,
    word,
)

_TYPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted", "world_state"}
_BOOKKEEPING = {"inter_agent_communication_metadata", "token_usage_record"}
_QUIET_ITEMS = {"reasoning", "ghost_snapshot", "compaction", "tool_search_output", "agent_message", "additional_tools"}
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.M)
_SPAWNED = "You are the newly spawned agent"


def matches(record: Record) -> bool:
    return word(record.get("type")) in _TYPES and isinstance(record.get("payload"), dict)


def read(records: Iterator[Record]) -> list[Draft]:
    sessions = [_Session()]
    for record in records:
        kind, payload = word(record.get("type")), mapping(record.get("payload"))
        if kind == "session_meta" and sessions[-1].ends_at(payload):
            sessions.append(_Session())
        sessions[-1].add(kind, payload, moment(record.get("timestamp")))
    return [session.draft for session in sessions]


class _Session:
    def __init__(self) -> None:
        self.draft = Draft("codex", agent="codex")
        self._tools = ToolItems(self.draft)
        self._scripts = Scripts(self.draft)
        self._ancestors: set[str] = set()
        self._forked = False
        self._last: datetime | None = None
        self._unpaired: Counter[tuple[str, Role, str]] = Counter()
        self._call_ids: set[str] = set()
        self._prompts: list[int] = []

    def ends_at(self, meta: Record) -> bool:
        return bool(self.draft.id) and string(meta.get("id")) not in {self.draft.id, *self._ancestors}

    def add(self, kind: str, payload: Record, at: datetime | None) -> None:
        if self.draft.copying and self._is_own(payload, at):
            self.draft.copying = False
        self._last = at
        if kind == "response_item":
            self._add_item(payload, at)
        elif kind == "event_msg":
            self._add_event(payload, at)
        elif kind == "session_meta":
            self._add_meta(payload, at)
        elif kind == "turn_context":
            self.draft.cwd = self.draft.cwd or string(payload.get("cwd"))
        elif kind not in _TYPES | _BOOKKEEPING:
            self.draft.skip(kind, payload)

    def _add_meta(self, meta: Record, at: datetime | None) -> None:
        draft = self.draft
        self._ancestors |= {string(meta.get(key)) for key in ("forked_from_id", "parent_thread_id")}
        if draft.id:
            inherited = string(meta.get("id")) != draft.id
            draft.copying, self._forked = draft.copying or (inherited and draft.delegated), self._forked or inherited
            return
        draft.id, draft.cwd, draft.started = string(meta.get("id")), string(meta.get("cwd")), at
        draft.git_remote = string(mapping(meta.get("git")).get("repository_url"))
        draft.branch = string(mapping(meta.get("git")).get("branch"))
        draft.automated = word(meta.get("source")) in ("exec", "mcp")
        self._forked = bool(meta.get("forked_from_id"))
        draft.delegated = "subagent" in mapping(meta.get("source"))
        draft.parent = "" if draft.delegated else string(meta.get("forked_from_id"))

    def _is_own(self, payload: Record, at: datetime | None) -> bool:
        """A fork's history is copied in one go, and has turn ids, which sort by time, older than its own."""
        turn_id = string(payload.get("turn_id"))
        if len(turn_id) == len(self.draft.id) == 36 and turn_id[14] == self.draft.id[14] == "7":
            return turn_id > self.draft.id
        return at is None or self._last is None or (at - self._last).total_seconds() >= 1

    def _add_item(self, item: Record, at: datetime | None) -> None:
        kind = word(item.get("type"))
        if self._forked and string(item.get("output")).startswith(_SPAWNED):
            self.draft.disown()
            self.draft.copying = False
            self.draft.delegated = True
        elif kind == "message":
            self._add_message(
                "item", "developer" if _is_harness(item) else word(item.get("role")), item.get("content"), at
            )
        elif self._scripts.owns(item):
            self._scripts.add(item, at)
        elif is_tool_item(item):
            self._call_ids.add(string(item.get("call_id")))
            self._tools.add(item, at)
        elif kind not in _QUIET_ITEMS:
            self.draft.skip(kind, item)

    def _add_event(self, event: Record, at: datetime | None) -> None:
        kind = word(event.get("type"))
        if kind in ("user_message", "agent_message"):
            self._add_message("event", "user" if kind == "user_message" else "assistant", event.get("message"), at)
        elif kind == "item_completed":
            self._scripts.itemised = True
            self._add_completed(mapping(event.get("item")), at)
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))

    def _roll_back(self, count: object) -> None:
        if isinstance(count, int) and count > 0 and self._prompts:
            self.draft.rewind(self._prompts[-count:][0])
            del self._prompts[-count:]

    def _add_completed(self, item: Record, at: datetime | None) -> None:
        kind = word(item.get("type")).replace("_", "")
        if kind in ("usermessage", "agentmessage"):
            role = "user" if kind == "usermessage" else "assistant"
            self._add_message("event", role, first(item, "content", "text"), at)
        elif kind == "commandexecution" and string(item.get("id")) not in self._call_ids:
            text = prose(first(item, "aggregated_output", "formatted_output", "stdout", "stderr"))
            call = make_call("shell", {"command": item.get("command")})
            self.draft.tool(call, text, at, is_failure_code(item.get("exit_code")))
        elif kind == "filechange" and string(item.get("id")) not in self._call_ids:
            text = prose(first(item, "stderr", "stdout"))
            failed = {"failed": True, "declined": None}.get(word(item.get("status")), False)
            self.draft.tool(_patch(mapping(item.get("changes"))), text, at, failed)

    def _add_message(self, channel: str, role: str, content: object, at: datetime | None) -> None:
        if role == "assistant":
            self._say_once(channel, Role.ASSISTANT, prose(content), at)
        elif role != "user":
            self.draft.say(Role.INJECTED, prose(content), at)
        else:
            parts = [part for block in blocks(content) for part in _user_parts(block_text(block))]
            for speaker in (Role.INJECTED, Role.HUMAN):
                text = "\n".join(text for who, text in parts if who is speaker and text.strip())
                self._say_once(channel, Role.INJECTED if self.draft.delegated else speaker, text, at)

    def _say_once(self, channel: str, role: Role, text: str, at: datetime | None) -> None:
        gist = "".join(clean(text[:400]).split())[:120]
        twin = ("event" if channel == "item" else "item", role, gist)
        if self._unpaired[twin]:
            self._unpaired[twin] -= 1
        elif gist:
            self._unpaired[channel, role, gist] += 1
            if role is Role.HUMAN:
                self._prompts.append(len(self.draft.turns))
            self.draft.say(role, text, at)


def _is_harness(message: Record) -> bool:
    """Newer versions say where each block of a message came from."""
    blocks = mappings(mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_metadata"))
    sources = {word(mapping(block.get("provenance")).get("type")) for block in blocks}
    return word(message.get("role")) == "user" and bool(sources) and sources <= {"harness", "tool"}


def _patch(changes: Record) -> Call:
    parts = (f"{path}\n{prose(first(mapping(change), 'unified_diff', 'content'))}" for path, change in changes.items())
    return Call("apply_patch", Action.EDIT, "\n".join(parts))


def _user_parts(text: str) -> Iterator[tuple[Role, str]]:
    if request := _REQUEST.search(text):
        yield Role.INJECTED, text[: request.start()]
        text = text[request.end() :]
    yield from split_user_text(text)
