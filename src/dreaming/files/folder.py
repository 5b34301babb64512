"""The memory files of a folder, read whole before anything is changed."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.files import block, lines
from dreaming.files.disk import TextFile
from dreaming.files.passages import front_matter
from dreaming.places import auto_memory_of, main_checkout
from dreaming.transcripts.opening import cwd_of

MEMORY_FILES = ("AGENTS.md", "MEMORY.md", "SKILLS.md")
SKILLS = ".agents/skills"
AUTO_MEMORY = "auto-memory/"
WORKLOG = "WORKLOG.md"
_READ_ONLY = ("CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "CLAUDE.local.md")
_TOPIC_TYPES = ("user", "feedback", "project", "reference")
_LOG = re.compile(r"\d{4}-\d\d-\d\d.*\.md")
_LOGS_READ = 30


@dataclass
class Sheet:
    name: str
    file: TextFile
    parts: block.Parts
    items: list[lines.Item] = field(default_factory=list)
    listed: dict[str, str] = field(default_factory=dict)


class Folder:
    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise BadInput(f"{path} is not a folder. Name a repository, or Claude Code's auto-memory folder.")
        self.path = Path(os.path.normpath(path.absolute()))
        self.notes: list[str] = []
        self._claimed: set[str] = set()
        topics = list(_topic_files(self.path))
        self.is_auto_memory = is_in_claude_projects(self.path) or bool(topics and not (path / ".git").exists())
        skills = sorted(file.relative_to(self.path).as_posix() for file in (self.path / SKILLS).glob("*/SKILL.md"))
        self.targets = {
            name: sheet for name in (*MEMORY_FILES, *filter(self._has_block, skills)) if (sheet := self.open(name))
        }
        for sheet in self.targets.values():
            sheet.items, sheet.listed = lines.parse(sheet.parts.rows or [])
        self.logs = list(filter(None, map(self.open, self._log_names())))
        others = [*_READ_ONLY, *(file.name for file in topics)]
        self.sources = [self.targets[name] for name in MEMORY_FILES if name in self.targets]
        self.sources += [*filter(None, map(self.open, others)), *self._auto_memory()]

    def open(self, name: str, path: Path | None = None) -> Sheet | None:
        """None for a link to a file that is open under another name, or that is no business of ours."""
        path = path or self.path / name
        real = Path(os.path.realpath(path))
        if str(real) in self._claimed:
            return None
        if real.suffix.lower() not in (".md", ".markdown") and not real.is_relative_to(self.path.resolve()):
            self.notes.append(f"{name} was left alone: it links out of the folder, to a file that is not Markdown.")
            return None
        self._claimed.add(str(real))
        file = TextFile.read(path)
        return Sheet(name, file, block.split(file.text, str(path)))

    def _has_block(self, name: str) -> bool:
        try:
            return "dreaming:" in TextFile.read(self.path / name).text
        except BadInput:
            return False  # Somebody else's skill.

    def _log_names(self) -> list[str]:
        found = sorted(file.name for file in (self.path / "memory").glob("*.md") if _LOG.fullmatch(file.name))
        return [f"memory/{name}" for name in found[-_LOGS_READ:]]

    def _auto_memory(self) -> Iterator[Sheet]:
        files = sorted((kept := auto_memory_of(self.path)).glob("*.md"))
        if files and (other := _other_owner(kept, self.path)):
            self.notes.append(
                f"{kept} was not imported: Claude Code keeps the notes of {other} there, since the two names differ "
                "only outside A to Z and 0 to 9. Copy what belongs here into AGENTS.md."
            )
            return
        for file in files:
            if sheet := self.open(AUTO_MEMORY + file.name, file):
                yield sheet


def _other_owner(auto_memory: Path, folder: Path) -> str | None:
    """Another folder whose sessions lie beside these notes, because its path is spelled the same way there."""
    ours = main_checkout(folder)
    began = {Path(cwd) for file in auto_memory.parent.glob("*.jsonl") if (cwd := cwd_of(file)) and cwd.isprintable()}
    others = (one for one in sorted(began) if not main_checkout(one).is_relative_to(ours))
    return next((str(one) for one in others if auto_memory_of(one) == auto_memory), None)


def is_in_claude_projects(path: Path) -> bool:
    return path.name == "memory" and path.parent.parent.name == "projects"


def _topic_files(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.glob("*.md")):
        try:
            fields, _ = front_matter(TextFile.read(file).text)
        except BadInput:
            continue  # A large or odd document is no topic file.
        if is_in_claude_projects(folder) or ("name" in fields and fields.get("type") in _TOPIC_TYPES):
            yield file
