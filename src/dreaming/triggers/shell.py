"""A command line as a shell splits it: into commands, and each into words. Nothing is expanded or run."""

import re

_DEEPEST = 20
_PLAIN = re.compile(r"""[^\s'"\\$`;&|()<>]+""")
_QUOTED = re.compile(r'[^"\\$`]+')
_OPERATOR = re.compile(r"&&|\|\||\|&?|;+|&(?!>)")
_REDIRECTION = re.compile(r"<<<|<<-?|&>>?|[<>]&|>[>|]?|<>?")
_SHELLS = ("sh", "bash", "zsh", "dash")


class Command:
    __slots__ = ("hidden", "words")

    def __init__(self, words: list[str]) -> None:
        self.words = words
        """Without quotes and redirections."""
        self.hidden = False
        """Whether the line can succeed although this command failed."""


def split(line: str, depth: int = 0) -> list[Command]:
    """Every command that the line would run, those in `$(...)` too. A quote that is never closed ends with the line."""
    return _Reader(line).commands("", depth)


def is_shell(word: str) -> bool:
    return word.rpartition("/")[2] in _SHELLS


class _Reader:
    def __init__(self, line: str) -> None:
        self.line, self.at = line, 0
        self.documents: list[tuple[str, list[str]]] = []
        """The here-documents that begin on the next line: each one's end mark, and the words of its command."""

    def commands(self, closer: str, depth: int) -> list[Command]:
        """Read up to `closer`, which ends a subshell or a substitution."""
        if depth > _DEEPEST:
            self.at = len(self.line)
        found: list[Command] = []
        ended = 0  # How many of them have an exit code that any further command replaces.
        stage = 0  # Where the present stage of a pipe begins.
        covered = 0
        while self.at < len(self.line):
            words, inner = self._command(closer, depth)
            if words or inner:
                _hide(found[covered:ended])
                covered, stage = ended, len(found)
                found += inner + ([Command(words)] if words else [])
            operator = self._operator()
            if operator == closer:
                break
            if operator == "\n":
                found += self._skip_documents(depth)
            if operator in ("|", "|&"):
                _hide(found[stage:])
            elif operator != "&&" and (words or inner):
                ended = len(found)
        return found

    def _command(self, closer: str, depth: int) -> tuple[list[str], list[Command]]:
        """The words of one command, and the commands nested in it."""
        words: list[str] = []
        inner: list[Command] = []
        while (char := self._next()) and char not in ("\n", ")", closer) and not _OPERATOR.match(self.line, self.at):
            if char == "#":
                self._skip_to("\n")
            elif char == "(" or self.line.startswith(("<(", ">("), self.at):
                self.at = self.line.index("(", self.at) + 1
                is_array = bool(words) and words[-1].endswith("=")
                nested = self.commands(")", depth + 1)
                inner += [] if is_array else nested
            elif redirection := _REDIRECTION.match(self.line, self.at):
                self.at = redirection.end()
                self._next()
                target = self._word(inner, closer, depth)
                if redirection[0] in ("<<", "<<-"):
                    self.documents.append((target, words))
            else:
                word = self._word(inner, closer, depth)
                if not (word.isdigit() and self.line.startswith(("<", ">"), self.at)):
                    words.append(word)
        return words, inner

    def _next(self) -> str:
        """Skip blanks, and give the character after them."""
        while (char := self.line[self.at : self.at + 1]) and char != "\n":
            if self.line.startswith(("\\\n", "\\\r\n"), self.at):
                self.at = self.line.index("\n", self.at)
            elif not char.isspace():
                break
            self.at += 1
        return char

    def _operator(self) -> str | None:
        found = _OPERATOR.match(self.line, self.at)
        operator = found[0] if found else self.line[self.at : self.at + 1]
        self.at += len(operator)
        return operator or None

    def _word(self, inner: list[Command], closer: str, depth: int) -> str:
        parts, quoted = [], False
        while char := self.line[self.at : self.at + 1]:
            if plain := (_QUOTED if quoted else _PLAIN).match(self.line, self.at):
                parts.append(plain[0])
                self.at = plain.end()
            elif char == '"':
                quoted = not quoted
                self.at += 1
            elif char == "'":
                self.at += 1
                parts.append(self._skip_to("'"))
                self.at += 1
            elif char == "\\":
                parts.append(self._escaped(quoted))
            elif char == "$" or (char == "`" and closer != "`"):
                parts.append(self._expansion(inner, depth))
            else:
                break
        return "".join(parts)

    def _escaped(self, quoted: bool) -> str:
        char = self.line[self.at + 1 : self.at + 2]
        self.at += 2
        if char == "\n":
            return ""
        return f"\\{char}" if quoted and char not in '"\\$`' else char

    def _expansion(self, inner: list[Command], depth: int) -> str:
        if self.line.startswith("$((", self.at):
            return self._skip_to("))")
        if not self.line.startswith(("$(", "`"), self.at):
            self.at += 1
            return "$"
        closer = "`" if self.line[self.at] == "`" else ")"
        self.at += 1 if closer == "`" else 2
        inner += _hide(self.commands(closer, depth + 1))
        return "$()"

    def _skip_to(self, mark: str) -> str:
        start, end = self.at, self.line.find(mark, self.at)
        self.at = len(self.line) if end < 0 else end
        return self.line[start : self.at]

    def _skip_documents(self, depth: int) -> list[Command]:
        """A here-document is text, unless a shell reads it as its script."""
        found = []
        for mark, words in self.documents:
            body = []
            while self.at < len(self.line):
                row = self._skip_to("\n")
                self.at += 1
                if row.strip() == mark:
                    break
                body.append(row)
            if words and is_shell(words[0]) and all(word.startswith("-") for word in words[1:]):
                found += split("\n".join(body), depth + 1)
        self.documents = []
        return found


def _hide(commands: list[Command]) -> list[Command]:
    for command in commands:
        command.hidden = True
    return commands
