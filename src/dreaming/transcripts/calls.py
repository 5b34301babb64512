"""Tool calls in one shape, and failures that only their output shows."""

import re
import shlex
from functools import lru_cache

from dreaming.transcripts.model import Action, Call
from dreaming.transcripts.values import Record, compact, embedded, first, mappings, string, word

_NAMES = {
    Action.SHELL: "bash shell sh shellcommand execcommand exec run runshellcommand executebash localshell "
    "terminal runterminalcmd runterminalcommand runcommand executecommand bashcommand powershell "
    "containerexec runshell runbash runinterminal execute runcommands",
    Action.EDIT: "edit multiedit write notebookedit applypatch patch writefile editfile replace createfile "
    "searchreplace strreplace strreplaceeditor strreplacebasededittool fileeditor writetofile "
    "replaceinfile deletefile create editor applydiff insertcontent searchandreplace",
    Action.READ: "read readfile readmanyfiles view viewfile grep glob ls list listdir listdirectory "
    "listfiles find searchfilecontent grepsearch codebasesearch filesearch searchfiles "
    "notebookread viewimage readfiles searchcodebase",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_COMMAND_KEYS = ("command", "cmd", "commands", "keystrokes", "script")
_ESCALATES = (
    ("sandbox_permissions", "require_escalated"),
    ("with_escalated_permissions", True),
    ("dangerouslyDisableSandbox", True),
)
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file", "dir_path")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.M)

_EXIT_CODE = re.compile(
    r"^(?:exit[ _]code:?|(?:process|command) exited with code|\[?command finished with exit code"
    r"|\[the command completed with exit code|\(command exited with code|<returncode>) ?(-?\d{1,4})\b",
    re.I | re.M,
)
_ERROR_OPENING = re.compile(
    r"\s{0,9}(?:error\b ?[:\[]|error (?:executing|calling|running|invoking)|fatal:|<tool_use_error>"
    r"|traceback \(most|an error occurred|\w{1,40}(?:error|exception)[:(]"
    r"|failed to |invalid `|[^\n]{0,40}\[errno \d)",
    re.I,
)
_FAILURE_LINE = re.compile(
    r"\n(?:--- FAIL|FAIL[\t :]|FAILED |Traceback \(most recent call last\)|panic: |fatal: |npm (?:ERR!|error)"
    r"|error(?:\[E\d{1,5}\])?: |make(?:\[\d{1,3}\])?: \*\*\*|=+ \d{1,6} (?:failed|errors?)\b"
    r"|(?:/bin/|/usr/bin/)?(?:bash|zsh|sh|\(eval\)):[^\n]{0,160}(?:not|no matches) found)"
)
_SHOWS_TEXT = re.compile(
    r"(?:cat|tail|head|less|sed|grep|rg|awk|nl|jq|git (?:log|show|diff)|gh (?:run|pr|issue|api)"
    r"|(?:docker|kubectl) logs|journalctl)\b"
)
_LEADING_CD = re.compile(r"cd [^&;\n]{1,300}(?:&&|;) ?")


@lru_cache(maxsize=512)
def _action(name: str) -> Action:
    return _ACTIONS.get(re.sub(r"_v\d+$|[^a-z]", "", name.lower().rpartition(".")[2]), Action.OTHER)


def make_call(name: object, arguments: object) -> Call:
    label = string(name)[:200] or "tool"
    action, given = _action(label), embedded(arguments)
    if not isinstance(given, dict):
        return Call(label, action, _with_patched_path(compact(given or ""), action))
    if action is Action.SHELL:
        return _shell_call(label, given)
    if action is Action.EDIT and word(given.get("command")) == "view":
        action = Action.READ
    return Call(label, action, _fields(given) if action is Action.OTHER else _file_input(given, action))


def _shell_call(name: str, arguments: Record) -> Call:
    command = first(arguments, *_COMMAND_KEYS)
    if command is None:
        return Call(name, Action.OTHER, _fields(arguments))
    line = _command_line([string(part) for part in command]) if isinstance(command, list) else compact(command)
    if line.startswith("apply_patch"):
        return Call("apply_patch", Action.EDIT, _with_patched_path(line, Action.EDIT))
    return Call(name, Action.SHELL, line.strip(), any(arguments.get(key) == value for key, value in _ESCALATES))


def _command_line(parts: list[str]) -> str:
    if len(parts) == 3 and parts[1] in ("-c", "-lc", "-Command"):
        return parts[2]
    return "\n".join(parts) if len(parts) == 1 or parts[:1] == ["apply_patch"] else shlex.join(parts)


def _file_input(arguments: Record, action: Action) -> str:
    key = next((key for key in _PATH_KEYS if string(arguments.get(key))), None)
    rest = _fields({name: value for name, value in arguments.items() if name != key})
    if key is None:
        return _with_patched_path(rest, action) if action is Action.EDIT else f".\n{rest}".rstrip()
    return f"{arguments[key]}\n{rest}".rstrip()


def _with_patched_path(text: str, action: Action) -> str:
    found = _PATCHED_FILE.search(text) if action is Action.EDIT else None
    return f"{found[1]}\n{text}" if found else text


def _fields(arguments: Record) -> str:
    return "\n".join(_field(name, value) for name, value in arguments.items() if value not in (None, ""))


def _field(name: str, value: object) -> str:
    if name == "edits" and (edits := mappings(value)):
        return "\n".join(f"{key}: {compact(part)}" for edit in edits for key, part in edit.items())
    return f"{name}: {compact(value)}"


def exit_code(text: str) -> int | None:
    """The exit code that a harness wrote at the start or the end of a command's output."""
    found = _EXIT_CODE.search(text[:200]) or _EXIT_CODE.search(text, max(0, len(text) - 200))
    return int(found[1]) if found else None


def is_failure_code(code: object) -> bool:
    """-1 stands for "still running" or "unknown" in several formats."""
    return string(code) not in ("", "0", "-1")


def looks_failed(text: str) -> bool:
    """For formats that have no error flag."""
    if (code := exit_code(text)) is not None:
        return is_failure_code(code)
    if isinstance(result := embedded(text) if len(text) < 20_000 else None, dict):
        return reports_failure(result)
    return _ERROR_OPENING.match(text) is not None


def reports_failure(result: Record) -> bool:
    return bool(
        first(result, "error", "is_error", "isError")
        or first(result, "success", "ok") is False
        or word(result.get("status")) in ("error", "failed", "failure")
        or is_failure_code(first(result, "exit_code", "exitCode", "returncode", "exit"))
    )


def hides_failure(call: Call, text: str) -> bool:
    """A pipe or a later command can hide a failed run. A log that was only shown is no failure."""
    if call.action is not Action.SHELL or not _FAILURE_LINE.search(f"\n{text[-6000:]}"):
        return False
    moved = _LEADING_CD.match(call.input)
    return not _SHOWS_TEXT.match(call.input[moved.end() :] if moved else call.input)
