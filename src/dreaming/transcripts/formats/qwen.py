"""Qwen Code's session files: records like Claude Code's, which hold Gemini's parts."""

from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.gemini import add_prompt, add_result
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, block_text, mapping, mappings, moment, prose, string, word


def matches(record: Record) -> bool:
    return "sessionId" in record and ("parts" in mapping(record.get("message")) or "systemPayload" in record)


def read(records: Iterator[Record]) -> list[Draft]:
    sessions: dict[str, _Session] = {}
    key = ""
    for record in records:
        if own := string(record.get("sessionId")):
            key = f"{own}:agent-{string(record.get('agentId'))}" if record.get("isSidechain") else own
        if key not in sessions:
            sessions[key] = _Session(key)
        sessions[key].add(record)
    return [session.draft for session in sessions.values()]


class _Session:
    def __init__(self, session_id: str) -> None:
        self.draft = Draft("qwen-code", session_id, "qwen-code")
        self._lengths = {"": 0}
        """How many turns there were after each record, which is where a rewind to it cuts."""

    def add(self, record: Record) -> None:
        draft, uuid = self.draft, string(record.get("uuid"))
        if uuid and uuid in self._lengths:
            return
        draft.cwd = draft.cwd or string(record.get("cwd"))
        draft.branch = string(record.get("gitBranch")) or draft.branch
        draft.parent = string(mapping(record.get("forkedFrom")).get("sessionId")) or draft.parent
        draft.delegated = draft.delegated or bool(record.get("isSidechain"))
        if record.get("subtype") == "rewind":
            draft.rewind(self._lengths.get(string(record.get("parentUuid")), len(draft.turns)))
        self._add_content(record, moment(record.get("timestamp")))
        if uuid:
            self._lengths[uuid] = len(draft.turns)

    def _add_content(self, record: Record, at: datetime | None) -> None:
        kind, parts = word(record.get("type")), mappings(mapping(record.get("message")).get("parts"))
        if kind == "user" and _is_typed(record):
            add_prompt(self.draft, string(mapping(record.get("systemPayload")).get("displayText")) or prose(parts), at)
        elif kind in ("user", "system"):
            self.draft.say(Role.INJECTED, prose(parts), at)
        elif kind in ("assistant", "tool_result"):
            for part in parts:
                self._add_part(part, word(mapping(record.get("toolCallResult")).get("status")), at)
        else:
            self.draft.skip(kind, record)

    def _add_part(self, part: Record, status: str, at: datetime | None) -> None:
        if call := mapping(part.get("functionCall")):
            self.draft.ask(call.get("id"), make_call(call.get("name"), call.get("args")), at)
        elif result := mapping(part.get("functionResponse")):
            add_result(self.draft, self.draft.take(result.get("id")), [mapping(result.get("response"))], status, at)
        else:
            self.draft.say(Role.INJECTED if status else Role.ASSISTANT, block_text(part), at)


def _is_typed(record: Record) -> bool:
    """Notifications, scheduled prompts and other agents' messages are user records too."""
    typed = word(record.get("subtype")) in ("", "mid_turn_user_message")
    return typed and word(record.get("provenance")) in ("", "real_user")
