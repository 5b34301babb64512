"""Which files each agent loads, and whether a memory is in them. Hooks use it, so it imports little."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

AGENTS, GEMINI, OVERRIDE = "AGENTS.md", "GEMINI.md", "AGENTS.override.md"
CLAUDE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_FIRST_OF = {"codex": (OVERRIDE, AGENTS), "pi": (AGENTS, CLAUDE[0]), "opencode": (AGENTS, CLAUDE[0])}
_CODE = re.compile(r"(?ms)^ {0,3}(```|~~~).*?^ {0,3}\1|`[^`\n]*`|<!--.*?-->")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)(?!\S)")
_OUR_LINE = re.compile(r"(?m)^[-*] (.*) <!-- (m[0-9a-z]{15})\.[\d-]+\.[0-9a-f]{6} -->")
_LIMIT = re.compile(r"\AUnder [^\n]*?: ")


class Loaded:
    """What some files tell the agent that loads them."""

    def __init__(self, files: Iterable[Path]) -> None:
        texts = [_text_of(file) for file in files]
        self._lines = {(name, _bare(line)) for text in texts for line, name in _OUR_LINE.findall(text)}
        self._own = [_OUR_LINE.sub("", text) for text in texts]

    def has_line(self, memory_id: str, text: str) -> bool:
        """Whether a sync wrote the memory there, in the words that it has now."""
        return any((memory_id, _bare(words)) in self._lines for words in (text, _LIMIT.sub("", text)))

    def has_passage(self, text: str) -> bool:
        """Whether a person wrote it there. An import puts headings before a passage, and drops its styling."""
        pieces = [_letters(piece) for piece in re.split(": | > ", _LIMIT.sub("", text))]
        return any(all(piece in own for piece in pieces) for own in map(_letters, self._own))


def at_start(agent: str, cwd: Path) -> list[Path]:
    """The files that a session in `cwd` begins with."""
    folders = down_to(cwd)
    if agent in _FIRST_OF:
        return [file for folder in folders for file in _present([folder], _FIRST_OF[agent])[:1]]
    if agent == "gemini-cli":
        files = _present(folders, gemini_names(folders[0]))
    else:
        files = _present(folders, CLAUDE) or _present(folders, [AGENTS])
    imported = [one for file in files for one in imports_of(file, _text_of(file))]
    return files + [one for one in imported if one.is_relative_to(cwd.resolve())]  # Others may need a person's consent.


def on_reading(agent: str, cwd: Path, file: Path | None = None) -> list[Path]:
    """The files that the agent adds when it reads `file`, and the rules that it may add for any file."""
    top, folders = down_to(cwd)[0], down_to(file.parent)[1:] if file else []
    if agent == "claude-code":
        bare = [] if _present(down_to(cwd), CLAUDE) else [one for one in folders if not _present([one], CLAUDE)]
        return [*_present(folders, CLAUDE), *_present(bare, [AGENTS]), *(top / ".claude" / "rules").rglob("*.md")]
    return _present(folders, gemini_names(top)) if agent == "gemini-cli" else []


def gemini_names(top: Path) -> list[str]:
    """The names of the files that Gemini CLI loads, which the project's settings or the user's may change."""
    for folder in (top, Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())):
        with suppress(ValueError, LookupError, TypeError):
            named = json.loads(_text_of(folder / ".gemini" / "settings.json"))["context"]["fileName"]
            return [named] if isinstance(named, str) else list(map(str, named))
    return [GEMINI]


def imports_of(file: Path, text: str) -> Iterator[Path]:
    """The files that lines such as `@AGENTS.md` bring in."""
    if "@" in text:
        yield from (Path(os.path.realpath(file.parent / name)) for name in _IMPORT.findall(_CODE.sub(" ", text)))


def down_to(folder: Path) -> list[Path]:
    """From the top of the checkout."""
    above = [folder, *folder.parents]
    top = next((number for number, one in enumerate(above) if (one / ".git").exists()), 0)
    return above[top::-1]


def _present(folders: Iterable[Path], names: Iterable[str]) -> list[Path]:
    return [folder / name for folder in folders for name in names if (folder / name).is_file()]


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    except OSError:
        return ""  # The agent cannot load it either.


def _bare(text: str) -> str:
    return re.sub(r"[\s\\]|<br>", "", text)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)
