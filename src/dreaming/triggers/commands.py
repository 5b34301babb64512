"""Command triggers: a program, and words that follow it in one command."""

from functools import lru_cache

from dreaming.triggers import shell
from dreaming.triggers.paths import is_glob, like
from dreaming.triggers.wrappers import Run, runs_of

_MESSAGE = ("-m", "-am", "--message")


def runs(wanted: str, line: str) -> bool:
    """Whether the line runs the wanted command. If that is several, as in `curl | sh`, it runs them in that order."""
    patterns, remaining = patterns_of(wanted), iter(runs_of(line))
    return bool(patterns) and all(any(_is_run(pattern, run) for run in remaining) for pattern in patterns)


@lru_cache(maxsize=4096)
def patterns_of(wanted: str) -> tuple[list[str], ...]:
    return tuple(command.words for command in shell.split(wanted))


def is_flag_group(word: str) -> bool:
    """Whether a word may be a few one-letter flags, as `-rf` is."""
    return word.startswith("-") and word[1:].isalpha() and len(word) <= 4


def _is_run(pattern: list[str], run: Run) -> bool:
    for start in run.starts:
        if _is_program(pattern[0], run.words[start]):
            remaining = iter(_arguments(run.words[start + 1 :]))
            if all(any(_is_word(wanted, word) for word in remaining) for wanted in pattern[1:]):
                return True
    return False


def _is_program(wanted: str, word: str) -> bool:
    """The program may be called by a longer path."""
    wanted = wanted.removeprefix("./")
    return like(wanted, "/".join(word.split("/")[-wanted.count("/") - 1 :]))


def _arguments(words: list[str]) -> list[str]:
    if "commit" not in words:
        return words
    return [word for before, word in zip(["", *words], words, strict=False) if before not in _MESSAGE]


def _is_word(wanted: str, word: str) -> bool:
    if wanted == word or (wanted.startswith("-") and word.startswith(f"{wanted}=")):
        return True
    if is_glob(wanted):
        return (" " in wanted or len(word.split()) == 1) and like(wanted, word)
    if is_flag_group(wanted):
        return is_flag_group(word) and set(wanted) <= set(word)
    if "." in wanted or "/" in wanted:
        return f"/{word.rstrip('/')}".endswith(f"/{wanted.removeprefix('./').rstrip('/')}")
    return word.rstrip("/").removeprefix("./") == wanted
