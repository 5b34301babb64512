"""Error triggers: a fragment of what a failed command printed."""

import re
from functools import lru_cache

from dreaming.triggers.types import Event
from dreaming.triggers.wrappers import Run, runs_of

_SHOWS = (
    "awk bat cat column cut diff echo egrep fd find grep head jq journalctl less ls more nl printf rg sed sort strings "
    "tac tail tee tr uniq wc yq zcat zgrep"
)
_SHOWS_WITH = {"git": "blame diff grep log show", "gh": "diff view", "docker": "logs", "kubectl": "logs"}
_QUIET = "cd pushd popd export set unset sleep true test [ [[ for done fi } read"
_SHELLS = ("sh", "bash", "zsh", "dash", "(eval)")


def met(fragment: str, result: Event) -> bool:
    """Whether the command ran into the error, and did not merely show a text that holds it."""
    fragment = plain(fragment)
    if not fragment or fragment not in plain_output(result.output):
        return False
    if result.failed:
        return True
    doubtful = [run for run in runs_of(result.text) if run.hidden or result.failed is None]
    if any(_works(run.core) for run in doubtful):
        return True
    lines = [line for line in _uncoloured(result.output).casefold().splitlines() if fragment in " ".join(line.split())]
    return any(_complains(line, run) for line in lines[:20] for run in doubtful)


def tasks_of(line: str) -> set[tuple[str, str]]:
    """The programs that do a line's work, each with its subcommand. If it only shows text, the first that does so."""
    cores = [run.core for run in runs_of(line) if run.core and run.core[0] not in _QUIET.split()]
    working = [core for core in cores if _works(core)] or cores[:1]
    return {
        (core[0], next((word for word in core[1:] if word[:1].isalpha() and "=" not in word), "")) for core in working
    }


def plain(text: str) -> str:
    """A text without its case, its colours and the way that it was wrapped."""
    return " ".join(_uncoloured(text).casefold().split())


plain_output = lru_cache(maxsize=2)(plain)


def _uncoloured(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text) if "\x1b" in text else text


def _works(core: list[str]) -> bool:
    """Whether a command's output is its own, and not the content of a file or a log."""
    if not core or core[0] in f"{_SHOWS} {_QUIET}".split() or core[0] in _SHELLS:
        return False
    return not set(_SHOWS_WITH.get(core[0], "").split()) & set(core[1:5])


def _complains(line: str, run: Run) -> bool:
    """Whether the line is the shell or the program objecting to one of the command's own words."""
    speaker, _, complaint = line.partition(":")
    if speaker.rpartition("/")[2] not in (*_SHELLS, *run.core[:1], "fatal"):
        return False
    named = {word.strip("'\"`:‘’") for word in complaint.split()}
    named |= {f"-{word}" for word in named if len(word) == 1}  # As in "invalid option -- z".
    return any(word.casefold() in named for word in run.words if not word.isalnum() or speaker in run.core[:1])
