"""The memory files of a folder, read whole before anything is changed."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.files import block, globs, lines, loaded, rules
from dreaming.files.disk import TextFile
from dreaming.files.passages import front_matter
from dreaming.files.tree import MOST_FOLDERS, Tree, inside
from dreaming.places import auto_memory_of, main_checkout
from dreaming.transcripts.opening import cwd_of

MEMORY_FILES = ("AGENTS.md", "MEMORY.md", "SKILLS.md")
SKILLS = ".agents/skills"
AUTO_MEMORY = "auto-memory/"
WORKLOG = "WORKLOG.md"
COPILOT = ".github/copilot-instructions.md"
COPIES = (*loaded.CLAUDE, loaded.GEMINI, loaded.OVERRIDE, COPILOT)
"""What some agent loads in place of AGENTS.md."""
_NESTED = (loaded.AGENTS, loaded.CLAUDE[0], loaded.GEMINI)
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
    paths: tuple[str, ...] = ()
    """Those that the file is for."""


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
        skills = list(filter(self._has_block, skills))
        self.tree = Tree(self.path)
        if not self.tree.is_whole:
            self.notes.append(f"Only the first {MOST_FOLDERS:,} folders were searched for agents' files.")
        sheets = [*filter(None, map(self.open, (*MEMORY_FILES, *COPIES))), *self._for_paths()]
        self.targets = {sheet.name: sheet for sheet in (*sheets, *filter(None, map(self.open, skills)))}
        """The files in which a block of memories is read back and written."""
        for sheet in self.targets.values():
            title = lines.title_for(sheet.paths) if sheet.paths else lines.TITLES.get(sheet.file.path.name)
            sheet.items, sheet.listed = lines.parse(sheet.parts.rows or [], title or lines.TITLES[loaded.AGENTS])
        self.logs = list(filter(None, map(self.open, self._log_names())))
        others = filter(None, map(self.open, [".cursorrules", *(file.name for file in topics)]))
        self.sources = [*(sheet for sheet in sheets if sheet.name != loaded.OVERRIDE), *others, *self._auto_memory()]
        """The files whose own text is imported."""

    def open(self, name: str, path: Path | None = None) -> Sheet | None:
        """None for a link to a file that is open under another name, or that is no business of ours."""
        path = path or self.path / name
        real = Path(os.path.realpath(path))
        if str(real) in self._claimed:
            return None
        if real.suffix.lower() not in (".md", ".mdc", ".markdown") and not real.is_relative_to(self.path.resolve()):
            self.notes.append(f"{name} was left alone: it links out of the folder, to a file that is not Markdown.")
            return None
        self._claimed.add(str(real))
        file = TextFile.read(path)
        return Sheet(name, file, block.split(file.text, str(path)))

    def holds(self, sheet: Sheet) -> bool:
        """False for a link out of the folder, to a file that other repositories may share."""
        return Path(os.path.realpath(sheet.file.path)).is_relative_to(self.path.resolve())

    def _for_paths(self) -> Iterator[Sheet]:
        """The agents' files in inner folders, and their rule files."""
        for folder, names in self.tree.folders.items():
            for name in _NESTED if folder else ():
                if name in names and (sheet := self.open(inside(folder, name))):
                    yield replace(sheet, paths=globs.under(folder))
            for form in rules.FORMS:
                if not folder or form.signs[0] in names:
                    for sheet in filter(None, map(self.open, form.names_in(self.path, folder))):
                        yield replace(sheet, paths=globs.under(folder, form.paths_of(sheet.file.text)))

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
