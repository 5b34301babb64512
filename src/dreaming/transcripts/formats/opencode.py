"""OpenCode exports: messages made of parts."""

from collections.abc import Iterator
from datetime import datetime

from dreaming.transcripts.calls import is_failure_code, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import Record, first, mapping, mappings, moment, output, string, word

_QUIET_PARTS = {
    "reasoning",
    "patch",
    "file",
    "step-start",
    "step-finish",
    "compaction",
    "snapshot",
    "agent",
    "subtask",
    "retry",
}
_REJECTION = "The user rejected permission"
_ANSWERS = "User has answered your questions:"


def matches(record: Record) -> bool:
    info = mapping(record.get("info"))
    return "id" in info and "time" in info and isinstance(record.get("messages"), list)


def read(records: Iterator[Record]) -> Iterator[Draft]:
    return map(_draft, filter(matches, records))


def _draft(session: Record) -> Draft:
    info = session["info"]
    draft = Draft("opencode", info["id"], "opencode")
    draft.cwd, draft.delegated = string(info.get("directory")), bool(info.get("parentID"))
    # `opencode run` has nobody to ask, and says so in the session's rules.
    rules = [(rule.get("permission"), rule.get("action")) for rule in mappings(info.get("permission"))]
    draft.automated = ("question", "deny") in rules
    undone = mapping(info.get("revert")).get("messageID")
    for message in mappings(session["messages"]):
        about = mapping(message.get("info"))
        if undone and about.get("id") == undone:
            break
        at = moment(mapping(about.get("time")).get("created"))
        for part in mappings(message.get("parts")):
            _add_part(draft, about, part, at)
    return draft


def _add_part(draft: Draft, about: Record, part: Record, at: datetime | None) -> None:
    kind, text = word(part.get("type")), string(part.get("text"))
    if kind == "tool":
        _add_tool(draft, part, at)
    elif kind != "text":
        if kind not in _QUIET_PARTS:
            draft.skip(kind, part)
    elif part.get("synthetic") or part.get("ignored"):
        draft.say(Role.INJECTED, text, at)
    elif word(about.get("role")) == "user":
        draft.user(text, at)
    else:
        draft.say(Role.INJECTED if about.get("summary") else Role.ASSISTANT, text, at)


def _add_tool(draft: Draft, part: Record, at: datetime | None) -> None:
    state = mapping(part.get("state"))
    call, text = make_call(part.get("tool"), state.get("input")), output(first(state, "error", "output"))
    status, at = word(state.get("status")), moment(mapping(state.get("time")).get("end")) or at
    if status == "error" and text.removeprefix("Error: ").startswith(_REJECTION):
        notice, _, words = text.partition(" with the following feedback:")
        draft.tool(call, notice, at, failed=None)
        draft.say(Role.HUMAN, words, at)
    elif call.name == "question" and text.startswith(_ANSWERS):
        draft.tool(call, "The user answered.", at)
        draft.say(Role.HUMAN, text.removeprefix(_ANSWERS).partition(". You can now continue")[0], at)
    elif status not in ("pending", "running"):
        draft.tool(call, text, at, status == "error" or is_failure_code(mapping(state.get("metadata")).get("exit")))
