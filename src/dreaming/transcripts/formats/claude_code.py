"""Claude Code's session files, and the stream that its SDK prints."""

from collections import deque
from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats.anthropic import ANSWER_OPENINGS, add_assistant, add_user
from dreaming.transcripts.model import Role
from dreaming.transcripts.speakers import split_user_text
from dreaming.transcripts.values import Record, mapping, mappings, moment, prose, string, word

_MESSAGES = {"user", "assistant", "attachment"}
_BOOKKEEPING = {
    *("system", "progress", "summary", "file-history-snapshot", "queue-operation", "permission-mode"),
    *("mode", "last-prompt", "ai-title", "custom-title", "agent-name", "pr-link", "bridge-session"),
    *("result", "stream_event", "tag", "agent-color", "agent-setting", "worktree-state"),
}
_SCRIPT_ENTRIES = ("sdk-", "mcp", "claude-code-github-action")


def matches(record: Record) -> bool:
    kind = word(record.get("type"))
    if kind in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    if kind == "summary":
        return "leafUuid" in record
    return kind == "file-history-snapshot" or ("sessionId" in record and kind in _BOOKKEEPING | {"attachment"})


def read(records: Iterator[Record]) -> list[Draft]:
    sessions: dict[str, _Session] = {}
    session = nameless = _Session("")
    seen: set[str] = set()
    for record in records:
        kind, uuid = word(record.get("type")), string(record.get("uuid"))
        if uuid and uuid in seen:
            continue
        seen.add(uuid)
        if kind == "queue-operation":
            session.track_queue(record)
        elif kind not in _MESSAGES:
            if not _is_bookkeeping(kind, record):
                session.draft.skip(kind, record)
        else:
            if key := _session_id(record):
                session = sessions.get(key) or sessions.setdefault(key, _Session(key) if sessions else nameless)
                session.draft.id = key
            session.add(kind, record, parent if (parent := string(record.get("parentUuid"))) in seen else "")
    return [session.close() for session in sessions.values() or [nameless]]


def _is_bookkeeping(kind: str, record: Record) -> bool:
    """Most versions add record types. Those with no `uuid` stand outside the conversation's tree."""
    return kind in _BOOKKEEPING or ("sessionId" in record and "uuid" not in record)


def _session_id(record: Record) -> str:
    own = string(record.get("sessionId") or record.get("session_id"))
    if own and _is_delegated(record):
        return f"{own}:agent-{string(record.get('agentId') or record.get('parent_tool_use_id')) or 'inline'}"
    return own


def _is_delegated(record: Record) -> bool:
    return bool(record.get("isSidechain") or record.get("parent_tool_use_id"))


def _is_injected(record: Record) -> bool:
    return bool(
        record.get("isMeta")
        or record.get("isCompactSummary")
        or record.get("isSynthetic")
        or record.get("isApiErrorMessage")
        or record.get("planContent")
        or record.get("promptSource") == "system"
        or mapping(record.get("origin")).get("kind", "human") != "human"
    )


def _is_scripted(record: Record) -> bool:
    """Editors and the desktop app also send their prompts through the SDK, under an entry point of their own."""
    marks = (mapping(record.get("origin")).get("kind"), record.get("turnOrigin"), record.get("promptSource"))
    if "human" in marks or "typed" in marks:
        return False
    entry = word(record.get("entrypoint"))
    return entry.startswith(_SCRIPT_ENTRIES) if entry else "sdk" in marks


def _with_answers(content: list[Record], record: Record) -> list[Record]:
    """The sentence around a question's answers changes between versions; the field does not."""
    answers = mapping(mapping(record.get("toolUseResult")).get("answers"))
    if not answers or prose(content[0].get("content")).startswith(ANSWER_OPENINGS):
        return content
    pairs = ", ".join(f'"{question}"="{prose(answer)}"' for question, answer in answers.items())
    return [{**content[0], "content": f"{ANSWER_OPENINGS[0]} {pairs}"}, *content[1:]]


class _Session:
    def __init__(self, session_id: str) -> None:
        self.draft = Draft("claude-code", session_id, "claude-code")
        self._heard: set[str] = set()
        self._queue: deque[tuple[str, datetime | None]] = deque()
        self._dequeued: dict[str, datetime | None] = {}
        self._early: dict[str, tuple[Record, datetime | None]] = {}
        self._prompts: dict[str, int] = {}

    def add(self, kind: str, record: Record, parent: str) -> None:
        draft, at = self.draft, moment(record.get("timestamp"))
        draft.cwd = draft.cwd or string(record.get("cwd"))
        draft.branch = string(record.get("gitBranch")) or draft.branch
        draft.delegated = _is_delegated(record)
        content = mapping(record.get("message")).get("content")
        draft.parent = string(mapping(record.get("forkedFrom")).get("sessionId")) or draft.parent
        if _is_injected(record):
            draft.say(Role.INJECTED, prose(content), at)
        elif kind == "assistant":
            self._add_reply(content, at)
        elif kind == "attachment":
            self._add_queued(mapping(record.get("attachment")), at)
        elif any(block.get("tool_use_id") for block in mappings(content)):
            self._add_results(_with_answers(mappings(content), record), at)
        elif prose(content).strip() not in self._heard:
            self._dequeued.pop(prose(content).strip(), None)
            draft.automated = _is_scripted(record)
            self._add_prompt(content, parent, at)

    def track_queue(self, record: Record) -> None:
        """Some versions hand a queued message to the model and record it nowhere but in the queue."""
        operation = record.get("operation")
        if operation == "enqueue":
            self._queue.append((prose(record.get("content")).strip(), moment(record.get("timestamp"))))
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue:
            text, at = self._queue.popleft()
            if operation == "remove" and text not in self._heard:
                self._dequeued[text] = at

    def _add_reply(self, content: object, at: datetime | None) -> None:
        for text, typed_at in self._dequeued.items():
            if text not in self._heard:
                self._interject(text, typed_at, typed=not text.startswith("/"))
        self._dequeued.clear()
        self._heard.clear()
        add_assistant(self.draft, content, at)
        for block in mappings(content) if self._early else ():
            if early := self._early.pop(string(block.get("id")), None):
                add_user(self.draft, *early, flagged=True)

    def _add_results(self, content: list[Record], at: datetime | None) -> None:
        """A quick tool's result can be written just before its call."""
        for block in content:
            if (call_id := string(block.get("tool_use_id"))) and not self.draft.expects(call_id):
                self._early[call_id] = block, at
            else:
                add_user(self.draft, block, at, flagged=True)

    def _add_prompt(self, content: object, parent: str, at: datetime | None) -> None:
        """A second prompt under one parent is an edit of the first, and replaces all that followed it."""
        self._add_orphans()
        if parent in self._prompts:
            start = self._prompts[parent]
            self.draft.rewind(start)
            while self._prompts and next(reversed(self._prompts.values())) >= start:
                self._prompts.popitem()
        start = len(self.draft.turns)
        add_user(self.draft, content, at)
        if parent and any(turn.role is Role.HUMAN for turn in self.draft.turns[start:]):
            self._prompts[parent] = start

    def _add_orphans(self) -> None:
        """Results whose call was on a broken line."""
        for early in self._early.values():
            add_user(self.draft, *early, flagged=True)
        self._early.clear()

    def close(self) -> Draft:
        if self._early:
            self.draft.warnings.append(f"left out {len(self._early)} tool result(s) with no call yet")
        return self.draft

    def _add_queued(self, attachment: Record, at: datetime | None) -> None:
        if attachment.get("type") != "queued_command":
            return
        text = prose(attachment.get("prompt")).strip()
        self._heard.add(text)
        self._interject(text, at, attachment.get("commandMode", "prompt") == "prompt" and not _is_injected(attachment))

    def _interject(self, text: str, at: datetime | None, typed: bool) -> None:
        for role, part in split_user_text(text):
            self.draft.say(role if typed and not self.draft.delegated else Role.INJECTED, part, at, interjected=True)
