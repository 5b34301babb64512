"""The files in which Claude Code, Cursor and Copilot keep a rule for some paths."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dreaming.files import globs
from dreaming.files.lines import checksum
from dreaming.files.passages import front_matter


class Form(NamedTuple):
    folder: str
    suffix: str
    field: str
    """The one in the front matter that names the paths."""
    fields: Callable[[Sequence[str]], str]
    signs: tuple[str, ...]
    """A repository with one of these uses the agent."""

    def names_in(self, top: Path, folder: str) -> Iterator[str]:
        found = (top / folder / self.folder).rglob(f"*{self.suffix}")
        return (file.relative_to(top).as_posix() for file in sorted(found) if file.is_file())

    def paths_of(self, text: str) -> tuple[str, ...]:
        fields = front_matter(text)[0]
        return () if fields.get("alwaysApply", "").lower() == "true" else globs.listed(fields.get(self.field, ""))

    def name_for(self, paths: Sequence[str]) -> str:
        words = "-".join(re.findall(r"[a-z0-9]+", " ".join(paths).lower()))[:40].strip("-")
        return f"{self.folder}/dreaming-{words or 'paths'}-{checksum(' '.join(paths))}{self.suffix}"

    def head(self, paths: Sequence[str]) -> str:
        return f"---\n{self.fields(paths)}\n---\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


CLAUDE = Form(
    ".claude/rules",
    ".md",
    "paths",
    lambda paths: "paths:" + "".join(f"\n  - {_quoted(path)}" for path in paths),
    (".claude", "CLAUDE.md", "CLAUDE.local.md"),
)
CURSOR = Form(
    ".cursor/rules",
    ".mdc",
    "globs",
    lambda paths: f"globs: {','.join(paths)}\nalwaysApply: false",  # Cursor takes quotes for a part of the glob.
    (".cursor", ".cursorrules"),
)
COPILOT = Form(
    ".github/instructions",
    ".instructions.md",
    "applyTo",
    lambda paths: f"applyTo: {_quoted(','.join(paths))}",
    (".github/instructions", ".github/copilot-instructions.md"),
)
FORMS = (CLAUDE, CURSOR, COPILOT)
