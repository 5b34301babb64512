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
    r"(?:^|[ :])(?:install|ci|sync|up|start|login|migrate|generate|codegen|export|source|activate|chmod|init"
    r"|use|setup"
    r"|build|bootstrap|seed|download|trust|add)(?:[ :]|$)"
)
_UNMATCHED = re.compile(r"(?:no matches|command not) found: (\S+)|(\S+): (?:command )?not found$")
_NO_SUCH_TASK = re.compile(r"no rule to make|missing script|unknown (?:task|recipe)|task .{1,40} not found", re.I)
_CHORES = ("rm", "mkdir", "cp", "mv", "kill", "touch", "trap", "wait")
_SELECTS = re.compile(
    r"-(?:[kvqxnh]|vv+|run|count|-verbose|-quiet|-help|-version|-filter|-tb|-grep|-fix|-write|w|u"
    r"|-update\S*)(?:=|$)"
)


@dataclass(frozen=True, slots=True)
class Failure:
    turn: int
    error: Error
    command: str = ""
    """The command of the line that failed; empty for other tools, or if it is not clear which."""
    passed: int | None = None
    """The turn in which the same thing worked."""
    remedy: str = ""
    """The changed command, or the setup command before it, if that is what made the difference."""
    setup: bool = False
    tool: str = ""
    """The tool's name, where it is not a shell."""


def find_failures(turns: Sequence[Turn]) -> list[Failure]:
    errors = {
        number: error
        for number in range(len(turns))
        if turns[number].role is Role.TOOL and (error := error_of(turns[number]))
    }
    return [_follow(turns, number, errors) for number in errors]


def _follow(turns: Sequence[Turn], number: int, errors: dict[int, Error]) -> Failure:
    error, call = errors[number], turns[number].call
    if call is None or error.cause is Cause.NOISE:
        return Failure(number, error)
    reach = range(number + 1, min(number + 1 + REACH, len(turns)))
    later = {at: then for at in reach if (then := turns[at].call) and at not in errors}
    if call.action is not Action.SHELL:
        retries = (at for at, then in later.items() if then.name == call.name)
        return Failure(number, error, passed=next(retries, None), tool=call.name)
    outcomes = [_outcome(number, error, call, step, later) for step in _suspects(call.input, error.line)[-4:]]
    if fixed := next((outcome for outcome in outcomes if outcome.remedy), None):
        return fixed
    # Of several commands on a line, none can be blamed.
    return (
        outcomes[0] if len(outcomes) == 1 else Failure(number, error, passed=outcomes[-1].passed if outcomes else None)
    )


def _outcome(number: int, error: Error, call: Call, failed: Step, later: dict[int, Call]) -> Failure:
    between: list[Call] = []
    for at, then in later.items():
        between.append(then)
        if then.action is Action.SHELL and (again := _retry(failed, then.input, error)):
            return Failure(number, error, failed.text, at, *_remedy(failed, again, error, call, between))
    return Failure(number, error, failed.text)


def _suspects(line: str, complaint: str) -> list[Step]:
    """The command that the complaint names; else all that do real work."""
    every = steps(line)
    if missing := _UNMATCHED.search(complaint):
        name = missing[1] or missing[2]
        return [step for step in every if name in step.words or name == step.program][:1]
    suspects = [step for step in every if step.works and step.program not in _CHORES] or working(line) or list(every)
    named = set(re.findall(r"[\w.-]+", complaint))
    return [step for step in suspects if step.program in named] or suspects


def _retry(failed: Step, line: str, error: Error) -> Step | None:
    """The command of a later line that does what the failed one tried to."""
    for step in steps(line):
        if step.head == failed.head and not {"--help", "--version", "-h"} & step.words:
            return step
        # The same arguments under another program, as when `python3` stands in for `python`.
        kept = failed.words - {failed.program}
        alike = step.program.startswith(failed.program) or not all(map(is_setting, kept))
        if error.cause > Cause.CODE and step.works and alike and kept and kept <= step.words:
            return step
        if step.program == failed.program and step.works and _NO_SUCH_TASK.search(error.line):
            return step
    return None


def _remedy(failed: Step, again: Step, error: Error, call: Call, calls: list[Call]) -> tuple[str, bool]:
    """After a source edit, only a complaint about the environment is put down to the command."""
    environment = error.cause is Cause.ENVIRONMENT
    edited = any(one.action is Action.EDIT for one in calls)
    if not edited or environment:
        if _changed(failed, again, error):
            return again.text, False
        tried = {step.text for step in steps(call.input)}
        ran = [step for one in calls if one.action is Action.SHELL for step in steps(one.input)]
        ran = [step for step in ran[: ran.index(again)] if step.text not in tried and not step.looks]
        setup = [step.text for step in ran if _SETS_UP.search(" ".join(step.text.split()[:4]))]
        if setup and not edited and not setup[-1].startswith("git add"):
            return setup[-1], True
    return "", False


def _changed(failed: Step, again: Step, error: Error) -> bool:
    """Whether it was run in another way. Running it on something else, or on fewer tests, is no fix."""
    added, removed = again.words - failed.words, failed.words - again.words
    if "no matches found" in error.line:
        return any(re.sub("['\"\\\\]", "", word) in removed for word in added)
    wrapped = again.text.split()[0] not in failed.words
    settings = [word for word in added if is_setting(word) and not _SELECTS.match(word)]
    if error.cause is Cause.ENVIRONMENT:
        blamed = any(word in error.line for word in removed if len(word) > 2)
        reordered = not added and not removed and again.text != failed.text
        return wrapped or bool(settings) or blamed or reordered
    narrowed = any(_SELECTS.match(word) and word[:2] != "-v" for word in added) and error.cause is Cause.CODE
    kept = len(failed.words & again.words) * 2 >= len(failed.words)
    return kept and not narrowed and (wrapped or bool(settings))


def pitfall(failure: Failure) -> str:
    """A failure, and its fix if one was seen, as one statement."""
    line = re.sub(r"(?<!\S)/\S{40,}/", ".../", failure.error.line)  # A long path is of one machine and one day.
    words, name = line.split(), failure.command or failure.tool
    while len(" ".join(words)) > 160 and len(words) > 1:  # Errors are wrapped from the left, so the cause is last.
        del words[0]
    what, error = f"`{_short(name)}`" if name else "A command", " ".join(words)
    fails = f'{what} fails with "{error}"'
    if not failure.remedy:
        return f"{fails}."
    return f"{fails}; run `{_short(failure.remedy)}` {'first' if failure.setup else 'instead'}."


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 170 else f"{text[:170].rpartition(' ')[0] or text[:170]} ..."
