"""GitHub Copilot CLI's log of events."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from dreaming.transcripts.calls import is_failure_code, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Role
from dreaming.transcripts.values import Record, first, mapping, moment, output, prose, string, word

_OPENINGS = {"session.start", "user.message", "assistant.message"}
_FAMILIES = {
    *("session", "assistant", "tool", "system", "abort", "hook", "permission", "subagent", "skill", "model", "mcp"),
    *("user_input", "human_response", "elicitation", "exit_plan_mode", "external_tool", "command", "sandbox"),
    *("tool_search", "workflow", "prompt_cache_break"),
}
"""Events named `family.what`. Those that are not read repeat the conversation or keep the books."""
_EXITED = re.compile(r"\n?<(?:shellId: \S{1,80} completed|exited) with exit code (-?\d{1,4})>\s{0,9}$")
_REJECTED = "The user rejected this tool call"
_ANSWERS = ("User responded:", "User selected:")
_HEADLESS = "You are running in non-interactive mode"


def matches(record: Record) -> bool:
    return word(record.get("type")) in _OPENINGS and isinstance(record.get("data"), dict)


def read(records: Iterator[Record]) -> list[Draft]:
    drafts = [Draft("copilot-cli", agent="copilot-cli")]
    for record in records:
        kind, data = word(record.get("type")), mapping(record.get("data"))
        if kind == "session.start" and drafts[-1].id:
            drafts.append(Draft("copilot-cli", agent="copilot-cli"))
        if kind == "user.message" or kind.partition(".")[0] in _FAMILIES:
            delegated = bool(record.get("agentId") or data.get("parentToolCallId"))
            _add_event(drafts[-1], kind, data, moment(record.get("timestamp")), delegated)
        else:
            drafts[-1].skip(kind, record)
    return drafts


def _add_event(draft: Draft, kind: str, data: Record, at: datetime | None, delegated: bool) -> None:
    text = prose(data.get("content"))
    if kind == "session.start":
        context = mapping(data.get("context"))
        draft.id, draft.started = string(data.get("sessionId")), at
        draft.cwd, draft.branch = string(context.get("cwd")), string(context.get("branch"))
    elif kind == "user.message":
        draft.delegated = delegated or bool(data.get("isAutopilotContinuation") or data.get("source", "user") != "user")
        draft.user(text, at)
    elif kind == "system.message":
        _add_instructions(draft, text, at, delegated)
    elif kind == "assistant.message":
        draft.say(Role.ASSISTANT, text, at)
    elif kind == "tool.execution_start":
        draft.ask(data.get("toolCallId"), make_call(data.get("toolName"), data.get("arguments")), at)
    elif kind == "tool.execution_complete":
        _add_result(draft, data, at)


def _add_instructions(draft: Draft, text: str, at: datetime | None, delegated: bool) -> None:
    """Only the system prompt tells of `copilot -p`, and it is written after the prompt that it goes with."""
    if not delegated:
        draft.automated = _HEADLESS in text[:400]
    if draft.turns and draft.turns[-1].role is Role.HUMAN:
        draft.turns[-1] = replace(draft.turns[-1], automated=draft.automated)
    draft.say(Role.INJECTED, text, at)


def _add_result(draft: Draft, data: Record, at: datetime | None) -> None:
    call, error = draft.take(data.get("toolCallId")), data.get("error")
    text = output(mapping(data.get("result")).get("content") or first(mapping(error), "message") or error)
    failed = data.get("success") is False
    if failed and text.startswith(_REJECTED):
        notice, _, words = text.partition(" User feedback:")
        draft.tool(call, notice, at, failed=None)
        draft.say(Role.HUMAN, words, at, interjected=True)
    elif call.name == "ask_user" and text.startswith(_ANSWERS):
        draft.tool(call, "The user answered.", at)
        draft.say(Role.HUMAN, text.partition(":")[2], at, interjected=True)
    elif call.action is Action.SHELL and (exited := _EXITED.search(text, max(0, len(text) - 200))):
        failed, text = failed or is_failure_code(exited[1]), text[: exited.start()]
        draft.tool(call, f"Exit code {exited[1]}\n{text}" if failed else text, at, failed)
    else:
        draft.tool(call, text, at, failed)
