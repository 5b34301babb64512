"""What an agent sends to a hook during a session, as events."""

import re

from dreaming.triggers import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROMPT = ("UserPromptSubmit", "BeforeAgent")
BEFORE = ("PreToolUse", "BeforeTool")
_SHELLS = ("bash", "powershell", "run_shell_command")
_EDITORS = ("edit", "multiedit", "write", "notebookedit", "write_file", "replace")
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")
_PATCHED = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
_LONGEST = 200_000


def prompt_of(payload: "dict[str, Any]") -> list[Event]:
    return [Event("prompt", _without_ours(_text(payload.get("prompt"))))]


def calls_of(payload: "dict[str, Any]") -> list[Event]:
    """The command that a tool call runs, or the files that it edits."""
    tool, given = _text(payload.get("tool_name")).lower(), payload.get("tool_input")
    if not isinstance(given, dict):
        return []
    if tool in _SHELLS:
        return [Event("command", _text(given.get("command")))]
    if tool == "apply_patch":
        rows = _text(given.get("command") or given.get("patchText")).splitlines()
        return [Event("edit", row.partition(": ")[2]) for row in rows if row.startswith(_PATCHED)]
    return [Event("edit", _text(given[key])) for key in _PATH_KEYS if key in given and tool in _EDITORS]


def result_of(payload: "dict[str, Any]", agent: str) -> list[Event]:
    line = next((call.text for call in calls_of(payload) if call.kind == "command"), "")
    if payload["hook_event_name"] == "PostToolUseFailure":
        return [Event("result", line, _without_ours(_text(payload.get("error"))), True)]
    response = payload.get("tool_response")
    parts = response if isinstance(response, dict) else {"stdout": response}
    output = _without_ours("\n".join(_text(parts.get(key)) for key in ("stdout", "stderr", "llmContent")))
    failed: bool | None = None if agent == "codex" else False  # Codex tells a hook no exit code.
    if agent == "gemini-cli":
        failed = bool(parts.get("error") or re.search(r"(?m)^Exit Code: [1-9]", output[-300:]))
    return [Event("result", line, output, failed)]


def _text(value: object) -> str:
    if not isinstance(value, str):
        return ""
    return value if len(value) <= _LONGEST else f"{value[: _LONGEST // 2]}\n{value[-_LONGEST // 2 :]}"


def _without_ours(text: str) -> str:
    """Gemini CLI puts the brief into the prompt, where its words must not fire triggers."""
    if "dreaming-memory" not in text:
        return text
    first, *rest = text.replace("&lt;", "<").replace("&gt;", ">").split("<dreaming-memory>")
    return "".join([first, *(part.partition("</dreaming-memory>")[2] for part in rest)])
