"""What a command really runs, under its variables and under programs such as `sudo` and `uv run`."""

from functools import lru_cache

from dreaming.triggers import shell

_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
_WRAPPERS = {
    # The wrapper: its options that take a value, and how many other words come before the command.
    "sudo": ("-u -g -h -p -C -D --user", 0),
    "env": ("-u -C --unset --chdir", 0),
    "nice": ("-n", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "xargs": ("-I -n -P -L -d -a -s", 0),
    "watch": ("-n", 0),
    "npx": ("-p --package", 0),
    "uvx": ("--from --with --python -p", 0),
    "uv run": ("--with --python -p --project --directory --group --extra --package --env-file", 0),
    "conda run": ("-n -p --name --prefix", 0),
    "direnv exec": ("", 1),
    "docker exec": ("-e -u -w --env --user --workdir", 1),
    "docker compose exec": ("-e -u -w --env --user --workdir", 1),
    "docker compose run": ("-e -u -w -v --env --user --workdir", 1),
    **dict.fromkeys(("command", "exec", "nohup", "stdbuf", "caffeinate", "xvfb-run", "bunx", "node"), ("", 0)),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "pipx run"), ("", 0)),
    **dict.fromkeys(("bundle exec", "pnpm exec", "pnpm dlx", "npm exec", "yarn exec", "go tool"), ("", 0)),
    **dict.fromkeys(("mise exec", "mise x", "asdf exec", "rbenv exec", "pyenv exec", "nix develop"), ("", 0)),
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "source", "."), ("-o", 0)),
    "python": ("-c -W -X", 0),
}


class Run:
    """One command, with each place in it where a program's name stands. The last is the program that does the work."""

    __slots__ = ("hidden", "starts", "words")

    def __init__(self, words: list[str], hidden: bool) -> None:
        self.words, self.hidden, self.starts = words, hidden, _starts(words)

    @property
    def core(self) -> list[str]:
        """The command without its wrappers, and its program without a folder. Empty when it runs nothing."""
        if not self.starts or is_variable(self.words[self.starts[-1]]):
            return []
        program, *rest = self.words[self.starts[-1] :]
        return [program.rpartition("/")[2], *rest]


@lru_cache(maxsize=64)
def runs_of(line: str, depth: int = 0) -> tuple[Run, ...]:
    """The commands of a line, and those of a script that it hands to `sh -c` or `eval`."""
    found: list[Run] = []
    for command in shell.split(line, depth):
        script = _script(command.words)
        found.append(Run(command.words if script is None else command.words[:script], command.hidden))
        if script is not None:
            inner = runs_of(" ".join(command.words[script:]), depth + 1)
            found += [Run(run.words, run.hidden or command.hidden) for run in inner]
    return tuple(found)


def is_variable(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _script(words: list[str]) -> int | None:
    """Where the words begin that a shell will read again as a command line."""
    for start in _starts(words):
        if words[start] == "eval":
            return start + 1
        if shell.is_shell(words[start]):
            for place in range(start + 1, min(start + 5, len(words))):
                if words[place].startswith("-") and words[place][1:].isalpha() and words[place].endswith("c"):
                    return place + 1
    return None


def _starts(words: list[str]) -> list[int]:
    starts = []
    place: int | None = 0
    while place is not None and place < len(words):
        if words[place] in _KEYWORDS:
            place += 1
        else:
            starts.append(place)
            place = place + 1 if is_variable(words[place]) else _wrapped(words, place)
    return starts


def _wrapped(words: list[str], start: int) -> int | None:
    """Where the command begins that the program at `start` runs; None if it is no wrapper."""
    program, rest = words[start].rpartition("/")[2], words[start + 1 : start + 3]
    program = "python" if program.rstrip("0123456789.") == "python" else program
    if program == "command" and rest[:1] in (["-v"], ["-V"]):
        return None
    if rest[:1] in (["exec"], ["x"]) and "--" in words[start:]:
        return words.index("--", start) + 1
    for length in range(len(rest) + 1):
        if wrapper := _WRAPPERS.get(" ".join([program, *rest[:length]])):
            return _after_options(words, start + length + 1, wrapper[0].split(), wrapper[1])
    return None


def _after_options(words: list[str], place: int, valued: list[str], operands: int) -> int:
    while place < len(words) and (words[place].startswith("-") or operands):
        operands -= not words[place].startswith("-")
        place += 2 if words[place] in valued else 1
    return place
