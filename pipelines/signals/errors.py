"""Reading a call's result: whether it failed, on which line, and whose fault that is."""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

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
_MIDDLE = 200_000
_LINE = 360
_ALARM = re.compile(r"rror:|ERROR|fatal:|panic:|denied|not found|not permitted")
_ENVIRONMENT = re.compile(
    r"command not found|: not found$|not recognized as|not installed|no matches found|permission denied"
    r"|not permitted"
    r"|access (?:is )?denied|read-only file system|exec format error|unsupported (?:protocol|engine|platform"
    r"|version)"
    r"|(?:unknown|unrecognized|invalid|illegal|unexpected|no such) (?:flag|option|argument|switch)"
    r"|positional arguments$"
    r"|no module named|externally.managed|already in use|eaddrinuse|eacces|eresolve|out of memory"
    r"|no space left"
    r"|could not resolve host|no such host|network is unreachable|refused|blocked by"
    r"|certificate verif|x509|self.signed|issuer cert|rejected(?: because|:|\])"
    r"|(?:is|are) not set|environment variable|requires (?:python|node|go|java)|missing script"
    r"|no rule to make"
    r"|cannot connect|could not connect|unauthorized|not logged in|authentication failed"
    r"|executable file not found"
)
_PASSING = re.compile(
    r"\b(?:429|50[234])\b|rate.?limit|temporar|try again later|connection reset|interrupted|aborted by"
    r"|cancell?ed"
    r"|requires approval|requested permissions|tool_use_error|doesn't want to proceed"
)
_PROBE = re.compile(
    r"no such file|enoent|does not exist|nothing to commit|no upstream|did not match any|not a git repo"
)
_CODE = re.compile(
    r"^\s*(?:--- )?fail(?:ed)?\b|assert|\b\d+ (?:failed|failing|issues?|problems?|errors?)\b|\w:\d+:\d+"
    r"|error(?:\[| ts\d)"
    r"|\b(?:syntax|type|name|attribute|index|value|reference|indentation)error|undefined|would reformat"
    r"|\bexpected\b"
)
_COMPLAINT = re.compile(r"error|fatal|panic|exception|cannot|can't|could ?n[o']t|unable to|fail|invalid|missing|denied")
_STATUS = re.compile(r"\W*(?:(?:command|process) )?exit(?:ed)?(?: with)? (?:code|status)|traceback \(|error: \(none\)")
_UNFLAGGED = re.compile(
    r"\n(?:--- FAIL|FAIL\b|FAILED |Traceback \(most|panic: |fatal: |[Ee]rror(?:\[\w+\])?: |npm (?:ERR!|error)"
    r"|make: \*\*\*)"
)
_SHELL_COMPLAINS = re.compile(r"\n(?:\(eval\):\d|(?:/bin/)?(?:zsh|bash|sh):)")
_NAMED = re.compile(r"\n([a-z][\w.-]{0,20}): ([a-z][^\n]*)")
"""A program's own complaint starts with its name."""
_WHERE = re.compile(r"^(?:\S*sh|\(eval\)):(?: line)? ?(?:\d+:)? ?|^\S+\.\w+:\d+:? ?")
_VARIES = re.compile(r"[/\\]|^\W*\d|[0-9a-f]{7}")
_BLOCKED = re.compile(r"blocked|by policy|forbidden|not allowed|protected branch|hook declined|denied by", re.I)
_HIDES = re.compile(r"[|;\n]")


def error_of(turn: Turn) -> Error | None:
    """None when the call worked."""
    if not (turn.failed or _failed_quietly(turn)):
        return None
    cause, line = _diagnosis(_lines(turn.text))
    return Error(Cause.NOISE if _expected(turn, cause, line.lower()) else cause, line)


def complaints(text: str) -> list[str]:
    """The lines of a result that say what went wrong: those about the environment first, and its last."""
    lines = _lines(text)
    about_environment = [line for line, low in lines if _ENVIRONMENT.search(low)]
    others = [line for line, low in lines if _COMPLAINT.search(low) or _CODE.search(low)]
    found = [*about_environment[:1], *others[:2], *about_environment[-1:], *others[-1:], *others[2:8]]
    return [*found, *about_environment[1:4], *(line for line, _ in lines[-1:])]


def error_key(line: str) -> str:
    """The same for the same complaint, whatever its folder, line number or shell."""
    line = _WHERE.sub("", line.lower())
    line = re.sub(r"(?<=no matches found).*", "", line)
    line = re.sub(r"^(\S+): (?:command )?not found", r"command not found: \1", line)
    words = ("#" if _VARIES.search(word) else word for word in line.split())
    return " ".join(words)[:160]


def is_blocked(line: str) -> bool:
    """Whether someone meant the call to fail."""
    return bool(_BLOCKED.search(line))


def _lines(text: str) -> list[tuple[str, str]]:
    """Each line near either end and a few alarming ones between, as written and in lower case."""
    lines = text.splitlines() if len(text) < 2 * _EDGE else text[:_EDGE].splitlines()
    if len(text) >= 2 * _EDGE:
        for alarm in islice(_ALARM.finditer(text, _EDGE, min(len(text) - _EDGE, _MIDDLE)), 6):
            start = max(text.rfind("\n", 0, alarm.start()) + 1, alarm.start() - _LINE // 2)
            lines.append(text[start : start + _LINE].partition("\n")[0])
        lines += text[-_EDGE:].splitlines()[1:]
    pairs = ((line, line.lower()) for raw in lines if (line := raw.strip()[:_LINE].rstrip()))
    return [pair for pair in pairs if not _STATUS.match(pair[1])]


def _failed_quietly(turn: Turn) -> bool:
    """A pipe to `tail`, or a later command on the line, hides the exit code."""
    if turn.call is None or turn.call.action is not Action.SHELL or not _HIDES.search(turn.call.input):
        return False
    if _SHELL_COMPLAINS.search(f"\n{turn.text[:_EDGE]}"):
        return True
    edges = f"\n{turn.text[:300]}\n{turn.text[-300:]}".lower()
    if any(_ENVIRONMENT.search(said) and f"{program} " in turn.call.input for program, said in _NAMED.findall(edges)):
        return True
    return bool(_UNFLAGGED.search(f"\n{turn.text[-_EDGE:]}")) and any(step.works for step in steps(turn.call.input))


def _diagnosis(lines: list[tuple[str, str]]) -> tuple[Cause, str]:
    for line, low in lines:
        if _ENVIRONMENT.search(low) and not re.search(r"assert|\bexpected\b|^\W*(?:--- |=== |ok |pass|✓)", low):
            return Cause.ENVIRONMENT, line
    grievances = [line for line, low in lines if _COMPLAINT.search(low)]
    listing = not grievances and len(lines) > 4  # A diff, or a list of files that a checker dislikes.
    cause = Cause.CODE if listing or any(_CODE.search(low) for _, low in lines) else Cause.UNKNOWN
    # "FAIL: TestName" says which test; a line further on says why.
    telling = [line for line in grievances if not re.match(r"\W*FAIL|_{3}|={3}|raise |File ", line)]
    return cause, next(iter(telling or grievances), lines[-1][0] if lines else "")


def _expected(turn: Turn, cause: Cause, line: str) -> bool:
    if not line or _PASSING.search(line) or (turn.call and turn.call.action in (Action.EDIT, Action.READ)):
        return True
    if cause is Cause.ENVIRONMENT or turn.call is None or turn.call.action is not Action.SHELL:
        return False
    return bool(_PROBE.search(line)) or not any(step.works for step in steps(turn.call.input))


def error_fragment(line: str) -> str:
    """The longest piece of a complaint that a repeat would print too, as a trigger needs it."""
    line = re.sub(r"(?<=no matches found).*", "", _WHERE.sub("", line))
    pieces = re.split(r"\S*(?:[/\\]|[0-9a-f]{7})\S*|(?<!\S)\W*\d\S*", line)
    return max((piece.strip(" :") for piece in pieces), key=len)[:120]
