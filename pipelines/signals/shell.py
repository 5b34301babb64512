"""Command lines: what one really runs, under its variables, wrappers and pipes."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dreaming.text.words import wordset

_READERS = wordset("""awk cat cut diff du echo fd file find grep head jq less ls nl printf pwd rg
    sed sort stat tail tee test tr tree type uniq wc which xargs [ [[ command dir""")
_GIT_READS = wordset("blame branch diff grep log ls-files remote rev-list rev-parse show status config describe")
_SETTING = wordset("cd export set source . sleep true unset for do done if then fi")
_WORD = re.compile(r"""(?:\$\([^()]*\)|[^\s'";&|()$]+|\$|(?<=>)&|'[^']*'|"(?:[^"\\]|\\.)*")+|&&|\|\||[;|\n]""")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")
_REDIRECTION = re.compile(r"\d?[<>]|&>")
_SHELL = re.compile(r"""(?:\S*/)?(?:ba|z)?sh -l?c (['"])(.*)\1\s*$""", re.S)
_WRAPPER = re.compile(
    r"(?:(?:sudo|env|time|nice|npx|bunx|uvx|xvfb-run|timeout \d\S*|python[\d.]* -m|nix develop (?:-c"
    r"|--command)"
    r"|(?:uv|poetry|pipenv|pdm|hatch|conda) run|(?:bundle|pnpm|asdf|rbenv|pyenv) exec|direnv exec \S+"
    r"|docker[ -]compose (?:exec|run)(?: -\S+)* \S+|mise (?:exec|x)(?: \S+@\S+)*|[A-Za-z_]\w*=(?:\$\([^()]*\)"
    r"|\"[^\"]*\"|'[^']*'|\S)*+|--) )*"
)
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")


@dataclass(frozen=True, slots=True)
class Step:
    """One command of a line."""

    text: str
    program: str
    head: str
    """The program with its subcommand, such as `go test`."""
    words: frozenset[str]
    variables: str
    """The names of the variables set before it."""

    @property
    def looks(self) -> bool:
        """Whether it only reads or searches."""
        return self.program in _READERS or (self.program == "git" and self.head[4:] in _GIT_READS)

    @property
    def works(self) -> bool:
        return not self.looks and self.program not in _SETTING


@lru_cache(maxsize=4096)
def steps(line: str) -> tuple[Step, ...]:
    """The commands of a line, without the filters that their output is piped to or a here-document's body."""
    line = wrapped[2] if (wrapped := _SHELL.match(line)) else line
    found: list[list[str]] = [[]]
    piped = False
    for word in _WORD.findall(line[:2000].partition("<<")[0].replace("\\\n", " ")):
        if word in ("&&", "||", ";", "\n", "|"):
            piped = word == "|"
            found.append([])
        elif not piped and not _REDIRECTION.match(word):
            found[-1].append(word)
    return tuple(_step(words) for words in found if words)


def _step(words: list[str]) -> Step:
    text = " ".join(words)
    wrapper = _WRAPPER.match(text)
    path, *rest = text[wrapper.end() if wrapper else 0 :].split(maxsplit=3) or [text]
    program = "export" if _VARIABLE.match(path) else path.rpartition("/")[2]
    names = rest[: 2 if rest[:1] == ["run"] else 1]
    head = " ".join([program, *(name for name in names if _SUBCOMMAND.fullmatch(name))])
    variables = " ".join(word.partition("=")[0] for word in words[:6] if "=" in word and _VARIABLE.match(word))
    return Step(text, program, head, frozenset(words), variables)


def working(line: str) -> list[Step]:
    return [step for step in steps(line) if step.works]


def is_setting(word: str) -> bool:
    """Whether a word says how to run a command, and not what to run it on."""
    return word.startswith("-") or bool(_VARIABLE.match(word))
