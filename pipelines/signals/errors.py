"""Reading a call's result: whether it failed, on which line, and whose fault that is."""

import re
from dataclasses import dataclass
from enum import IntEnum

from dreaming.pipelines.signals.shell import steps
from dreaming.transcripts.model import Action, Turn


class Cause(IntEnum):
    NOISE = 0
    """A slip with an edit tool, a probe that found nothing, a passing outage."""
    CODE = 1
    """A red test, linter or compiler: the work in hand, and no lesson."""
    UNKNOWN = 2
    ENVIRONMENT = 3


@dataclass(frozen=True, slots=True)
class Error:
    cause: Cause
    line: str
    """A literal span of the result."""


_EDGE = 2500
_LINE = 240
_ENVIRONMENT = re.compile(
    r"command not found|: not found$|not recognized as|not installed|no matches found|permission denied|not permitted"
    r"|access (?:is )?denied|read-only file system|exec format error|unsupported (?:protocol|engine|platform|version)"
    r"|(?:unknown|unrecognized|invalid|illegal|unexpected|no such) (?:flag|option|argument|switch)|positional arguments$"
    r"|no module named|externally.managed|already in use|eaddrinuse|eacces|eresolve|out of memory|no space left"
    r"|could not resolve host|no such host|network is unreachable|certificate|refused|rejected|blocked by"
    r"|(?:is|are) not set|environment variable|requires (?:python|node|go|java)|missing script|no rule to make"
    r"|cannot connect|could not connect|unauthorized|not logged in|authentication failed|executable file not found"
)
_PASSING = re.compile(
    r"\b(?:429|50[234])\b|rate.?limit|temporar|try again later|connection reset|interrupted|aborted by|cancell?ed"
    r"|requested permissions|tool_use_error|doesn't want to proceed"
)
_PROBE = re.compile(
    r"no such file|enoent|does not exist|nothing to commit|no upstream|did not match any|not a git repo"
)
_CODE = re.compile(
    r"^\s*(?:--- )?fail(?:ed)?\b|assert|\b\d+ (?:failed|failing|issues?|problems?|errors?)\b|\w:\d+:\d+|error(?:\[| ts\d)"
    r"|\b(?:syntax|type|name|attribute|index|value|reference|indentation)error|undefined|would reformat|\bexpected\b"
)
_COMPLAINT = re.compile(
    r"error|fatal|panic|exception|cannot|can't|could ?n[o']t|unable to|fail|invalid|missing|denied"
)
_STATUS = re.compile(
    r"\W*(?:(?:command|process) )?exit(?:ed)?(?: with)? (?:code|status)|traceback \(|error: \(none\)"
)
_UNFLAGGED = re.compile(
    r"\n(?:--- FAIL|FAIL\b|FAILED |Traceback \(most|panic: |fatal: |[Ee]rror(?:\[\w+\])?: |npm (?:ERR!|error)"
    r"|make: \*\*\*|\(eval\):\d|(?:zsh|bash|sh):)"
)
_HIDES = re.compile(r"[|;\n]")


def error_of(turn: Turn) -> Error | None:
    """None when the call worked."""
    if not (turn.failed or _failed_quietly(turn)):
        return None
    text = turn.text if len(turn.text) < 2 * _EDGE else f"{turn.text[:_EDGE]}\n{turn.text[-_EDGE:]}"
    lines = [
        (line.strip()[:_LINE], line[:_LINE].lower().rstrip()) for line in text.splitlines() if line.strip()
    ]
    lines = [pair for pair in lines if not _STATUS.match(pair[1])]
    cause, line = _diagnosis(lines)
    return Error(Cause.NOISE if _expected(turn, cause, line.lower()) else cause, line)


def _failed_quietly(turn: Turn) -> bool:
    """A pipe to `tail`, or a later command on the line, hides the exit code."""
    if turn.call is None or turn.call.action is not Action.SHELL or not _HIDES.search(turn.call.input):
        return False
    complaint = _UNFLAGGED.search(f"\n{turn.text[:_EDGE]}") or _UNFLAGGED.search(
        turn.text, max(len(turn.text) - _EDGE, _EDGE)
    )
    if complaint is None:
        return False
    return complaint[0].endswith(("sh:", "):1")) or any(step.works for step in steps(turn.call.input))


def _diagnosis(lines: list[tuple[str, str]]) -> tuple[Cause, str]:
    for line, low in lines:
        if _ENVIRONMENT.search(low) and not re.search(
            r"assert|\bexpected\b|^\W*(?:--- |=== |ok |pass|✓)", low
        ):
            return Cause.ENVIRONMENT, line
    cause = Cause.CODE if any(_CODE.search(low) for _, low in lines) else Cause.UNKNOWN
    complaints = [line for line, low in lines if _COMPLAINT.search(low)]
    # "FAIL: TestName" says which test; a line further on says why.
    telling = [line for line in complaints if not re.match(r"\W*FAIL|_{3}|={3}|raise |File ", line)]
    return cause, next(iter(telling or complaints), lines[-1][0] if lines else "")


def _expected(turn: Turn, cause: Cause, line: str) -> bool:
    if not line or _PASSING.search(line) or (turn.call and turn.call.action in (Action.EDIT, Action.READ)):
        return True
    if cause is Cause.ENVIRONMENT or turn.call is None or turn.call.action is not Action.SHELL:
        return False
    return bool(_PROBE.search(line)) or not any(step.works for step in steps(turn.call.input))
