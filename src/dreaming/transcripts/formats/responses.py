"""Tool items of the OpenAI Responses API, which Codex also writes."""

import re
from datetime import datetime

from dreaming.transcripts.calls import exit_code, is_failure_code, looks_failed, make_call
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Action, Call, Role
from dreaming.transcripts.values import Record, embedded, first, mapping, mappings, output, prose, string, word

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines|Exit code|Process exited with code"
    r"|Process running with session ID)\b[^\n]{0,60}\n){1,6}Output:\n?"
)
_RUNNING = re.compile(r"Process running with session ID (\d{1,12})")
_REFUSAL = re.compile(r"aborted by user|rejected by user|patch rejected|^aborted$")
_FAILURE = re.compile(
    r"apply_patch verification failed|failed in sandbox|(?:exec_command|write_stdin) failed|execution error"
    r"|unsupported call|command timed out"
)


def is_tool_item(item: Record) -> bool:
    return word(item.get("type")).endswith(("_call", "_call_output"))


class ToolItems:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._running: dict[str, Call] = {}
        self._polls: dict[str, str] = {}

    def add(self, item: Record, at: datetime | None) -> None:
        kind, call_id = word(item.get("type")), string(first(item, "call_id", "id"))
        if kind.endswith("_output"):
            self._add_output(call_id, item.get("output"), at)
            return
        arguments = embedded(first(item, "arguments", "input", "action", "operation", "queries", "code"))
        call = make_call(item.get("name") or kind.removesuffix("_call"), arguments)
        if call.name == "write_stdin":
            self._polls[call_id] = string(mapping(arguments).get("session_id"))
        if "call_id" in item or kind == "function_call":
            self._draft.ask(call_id, call, at)
        else:  # Run by the provider, so no output item follows.
            failed = bool(item.get("error")) or item.get("status") == "failed"
            self._draft.tool(call, output(first(item, "error", "output", "results")), at, failed)

    def _add_output(self, call_id: str, value: object, at: datetime | None) -> None:
        call, polled = self._draft.take(call_id), self._polls.pop(call_id, "")
        text, code, running = unwrap_output(value)
        if running:
            self._running.setdefault(running, call)
            text = f"Process running with session ID {running}\n{text}"
        elif code is not None:
            call = self._running.pop(polled, call)
        if code is not None or running:
            failed = is_failure_code(code)
            self._draft.tool(call, f"Exit code {code}\n{text}" if failed else text, at, failed)
        elif _REFUSAL.search(text[:200]):
            self._draft.tool(call, text, at, failed=None)
        elif call.name == "request_user_input" and (answers := _answers(call, text)):
            self._draft.tool(call, "The user answered.", at)
            self._draft.say(Role.HUMAN, answers, at, interjected=True)
        else:
            failed = bool(_FAILURE.match(text)) or (call.action is not Action.READ and looks_failed(text))
            self._draft.tool(call, text, at, failed)


def unwrap_output(value: object) -> tuple[str, object, str]:
    """The output without its header, the exit code, and the id of a process that is still running."""
    text = output(value)
    if header := (_HEADER.search(text, 0, 20_000) if text.startswith("Command: ") else _HEADER.match(text)):
        running = _RUNNING.search(header[0])
        return text[header.end() :], exit_code(header[0]), running[1] if running else ""
    wrapped = mapping(embedded(text))
    if "output" in wrapped and "metadata" in wrapped:
        return output(wrapped["output"]), mapping(wrapped["metadata"]).get("exit_code"), ""
    return text, None, ""


def _answers(call: Call, text: str) -> str:
    asked = mappings(mapping(embedded(f'{{"asked": {call.input.removeprefix("questions:")}}}')).get("asked"))
    questions = {string(question.get("id")): string(question.get("question")) for question in asked}
    answers = mapping(mapping(embedded(text)).get("answers"))
    return ", ".join(
        f'"{questions.get(name) or name}"="{prose(mapping(given).get("answers"))}"' for name, given in answers.items()
    )
