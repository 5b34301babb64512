"""Failed calls, each with the later call that got past it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dreaming.pipelines.signals.errors import Cause, Error, error_of
from dreaming.pipelines.signals.shell import Step, is_setting, steps, working
from dreaming.transcripts.model import Action, Call, Role, Turn

REACH = 30
"""A call more than this many turns on is not an answer to a failure."""
_SETS_UP = re.compile(
    r"\b(?:install|ci|sync|up|start|login|migrate|generate|codegen|export|source|activate|chmod|init|use|setup|build"
    r"|bootstrap|seed|download|trust|add)\b"
)
_SELECTS = re.compile(r"-(?:[kvqxnh]|vv+|run|count|-verbose|-quiet|-help|-version|-filter|-tb|-grep)(?:=|$)")


@dataclass(frozen=True, slots=True)
class Failure:
    turn: int
    error: Error
    command: str = ""
    """The command of the line that failed; empty for other tools."""
    passed: int | None = None
    """The turn in which the same thing worked."""
    remedy: str = ""
    """The changed command, or the setup command before it, if that is what made the difference."""
    setup: bool = False


def find_failures(turns: Sequence[Turn], start: int = 0) -> list[Failure]:
    errors = {
        number: error
        for number in range(start, len(turns))
        if turns[number].role is Role.TOOL and (error := error_of(turns[number]))
    }
    return [_follow(turns, number, errors) for number in errors]


def _follow(turns: Sequence[Turn], number: int, errors: dict[int, Error]) -> Failure:
    error, call = errors[number], turns[number].call
    if call is None or error.cause is Cause.NOISE:
        return Failure(number, error)
    reach = range(number + 1, min(number + 1 + REACH, len(turns)))
    later = [(at, then) for at in reach if (then := turns[at].call) and at not in errors]
    failed = _culprit(call.input, error.line) if call.action is Action.SHELL else None
    if failed is None:
        return Failure(number, error, passed=next((at for at, then in later if then.name == call.name), None))
    between: list[Call] = []
    for at, then in later:
        if then.action is Action.SHELL and (again := _retry(failed, then.input, error)):
            return Failure(
                number, error, failed.text, at, *_remedy(failed, again, error, call, [*between, then])
            )
        between.append(then)
    return Failure(number, error, failed.text)


def _culprit(line: str, complaint: str) -> Step | None:
    suspects = working(line) or list(steps(line))
    named = set(re.findall(r"[\w.-]+", complaint))
    return next((step for step in suspects if step.program in named), suspects[-1] if suspects else None)


def _retry(failed: Step, line: str, error: Error) -> Step | None:
    """The command of a later line that does what the failed one tried to."""
    for step in steps(line):
        if step.head == failed.head and not {"--help", "--version", "-h"} & step.words:
            return step
        # The same arguments under another program, as when `python3` stands in for `python`.
        kept = failed.words - {failed.program}
        if error.cause is Cause.ENVIRONMENT and step.works and kept and kept <= step.words:
            return step
    return None


def _remedy(failed: Step, again: Step, error: Error, call: Call, calls: list[Call]) -> tuple[str, bool]:
    """After a source edit, only a complaint about the environment is put down to the command."""
    environment = error.cause is Cause.ENVIRONMENT
    edited = any(one.action is Action.EDIT for one in calls)
    if not edited or environment:
        if _changed(failed, again, error.cause):
            return again.text, False
        tried = {step.text for step in steps(call.input)}
        ran = [step for one in calls if one.action is Action.SHELL for step in steps(one.input)]
        ran = [step for step in ran[: ran.index(again)] if step.text not in tried and not step.looks]
        setup = [step.text for step in ran if _SETS_UP.search(" ".join(step.text.split()[:4]))]
        if setup and not edited and not setup[-1].startswith("git add"):
            return setup[-1], True
    return "", False


def _changed(failed: Step, again: Step, cause: Cause) -> bool:
    """Whether it was run in another way. Running it on something else, or on fewer tests, is no fix."""
    added = again.words - failed.words
    wrapped = again.text.split()[0] != failed.text.split()[0]
    if cause is Cause.ENVIRONMENT:
        return again.text != failed.text and (wrapped or any(map(is_setting, added)) or len(added) <= 1)
    settings = [word for word in added if is_setting(word) and not _SELECTS.match(word)]
    narrowed = any(_SELECTS.match(word) and word[:2] != "-v" for word in added) and cause is Cause.CODE
    kept = len(failed.words & again.words) * 2 > len(failed.words)
    return kept and not narrowed and (wrapped or bool(settings))
