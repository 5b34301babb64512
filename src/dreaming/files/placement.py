"""Which file a memory belongs in, and which others carry it to the agents that do not load that one."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from dreaming.files import globs, loaded
from dreaming.files.exchange import Export
from dreaming.files.folder import COPILOT, MEMORY_FILES, Folder
from dreaming.files.lines import TITLES, Item, title_for
from dreaming.files.loaded import AGENTS, GEMINI
from dreaming.files.rules import CLAUDE, FORMS
from dreaming.files.tree import inside
from dreaming.vocabulary import Kind

SKILL = "SKILL.md"
_RULE = re.compile(
    r"\b(?:never|always|must|do not|don['’]t|should(?:n['’]t| not)|off.limits|forbidden|hands off|no.touch)\b"
    r"|^(?:no|only|avoid|ask|leave)\b",
    re.I,
)
_STACK_OR_STYLE = re.compile(
    r"^(?:we |please )?(?:always )?(?:use|prefer)\b|\b(?:written|built) (?:in|with|on)\b"
    r"|\b(?:stack|framework|style|indent\w*|tabs|semicolons|naming|(?:camel|snake|kebab|pascal).?case|docstrings?"
    r"|type (?:hints|annotations)|(?:single|double) quotes|formatter|linter|line length|package manager)\b",
    re.I,
)
_DESCRIBES = re.compile(r"(?:the|our|this|a|an)\b(?!.*\b(?:should|needs? to|ha(?:s|ve) to)\b)", re.I)
_SIGNS = {AGENTS: (".codex", ".pi", ".opencode", "opencode.json", ".qwen", ".roo", ".clinerules"), GEMINI: (".gemini",)}
"""Of the agents that have no rule files, by the file that they load in each folder."""


class Plan:
    """The lines of each file, most important first."""

    def __init__(self, folder: Folder, memories: list[Export]) -> None:
        self._folder = folder
        self._forms = [form for form in FORMS if self._has(*form.signs)]
        self._nested = [name for name, signs in _SIGNS.items() if self._has(*signs) or self._has_own(name)]
        self._nested = self._nested or ([] if self._forms else [AGENTS])
        self._copies = {name: self._imported_by(name) for name in self._loaded_instead()}
        self.items: dict[str, list[Item]] = defaultdict(list)
        for memory in memories:
            for name, title in dict.fromkeys(self._for_paths(memory) if memory.paths else self._for_all(memory)):
                self.items[name].append(Item.of(memory, title))

    def _for_all(self, memory: Export) -> Iterator[tuple[str, str]]:
        if self._folder.is_auto_memory:
            yield "MEMORY.md", TITLES["MEMORY.md"]
        else:
            home = home_of(memory)
            copies = (name for name, imported in self._copies.items() if not imported & {home, AGENTS})
            yield from ((name, TITLES[home]) for name in (home, AGENTS, *copies))

    def _for_paths(self, memory: Export) -> Iterator[tuple[str, str]]:
        """Where agents have no rule files, it goes to the deepest folder that holds the paths, under a heading."""
        tree = self._folder.tree
        paths = globs.tidy(map(tree.anchored, memory.paths))
        if self._folder.is_auto_memory:
            yield "MEMORY.md", title_for(paths)
            return
        holding = {tree.holding(path) for path in paths}
        folders = sorted(holding) if "" not in holding else [""]
        claude_has_it = AGENTS in self._nested and all(map(self._claude_loads_agents_md, folders))
        forms = (form for form in self._forms if not (form is CLAUDE and claude_has_it))
        yield from ((form.name_for(paths), title_for(paths)) for form in forms)
        for folder in folders:
            for name in self._nested:
                if folder or name == AGENTS or AGENTS not in self._nested or AGENTS not in self._copies.get(name, ()):
                    yield inside(folder, name), title_for(paths)

    def _claude_loads_agents_md(self, folder: str) -> bool:
        """It does where neither the top nor that folder has a CLAUDE.md, and at the top also by an import."""
        if not self._has(*loaded.CLAUDE, *(inside(folder, name) for name in loaded.CLAUDE)):
            return True
        return not folder and any(AGENTS in self._imported_by(name) for name in loaded.CLAUDE)

    def _loaded_instead(self) -> Iterator[str]:
        """A new CLAUDE.md would hide AGENTS.md from Claude Code, so none is made."""
        claude = [name for name in loaded.CLAUDE if self._has(name)]
        if not any(AGENTS in self._imported_by(name) for name in claude):
            yield from claude[:1]
        if AGENTS not in loaded.gemini_names(self._folder.path):
            yield GEMINI
        if self._has(loaded.OVERRIDE):
            yield loaded.OVERRIDE
        if self._has(COPILOT, ".github/instructions"):
            yield COPILOT

    def _imported_by(self, name: str) -> set[str]:
        """The memory files that a file imports, or is a link to."""
        path, sheet = self._folder.path / name, self._folder.targets.get(name)
        can_import = sheet is not None and name in (*loaded.CLAUDE, GEMINI)
        reached = {
            Path(os.path.realpath(path)),
            *loaded.imports_of(path, sheet.parts.own if sheet and can_import else ""),
        }
        return {one for one in MEMORY_FILES if Path(os.path.realpath(self._folder.path / one)) in reached}

    def _has(self, *names: str) -> bool:
        return any((self._folder.path / name).exists() for name in names)

    def _has_own(self, name: str) -> bool:
        return any(sheet.file.path.name == name and sheet.parts.own.strip() for sheet in self._folder.targets.values())


def home_of(memory: Export) -> str:
    if memory.typed_in in MEMORY_FILES:
        return memory.typed_in
    if memory.kind is Kind.PROCEDURE:
        return SKILL
    if (
        memory.vouched
        and memory.kind in (Kind.CONVENTION, Kind.PREFERENCE, Kind.DECISION)
        and _RULE.search(memory.text)
    ):
        return "AGENTS.md"
    if memory.kind is Kind.PREFERENCE or (
        memory.kind in (Kind.CONVENTION, Kind.FACT) and _STACK_OR_STYLE.search(memory.text)
    ):
        return "SKILLS.md"
    is_rule = memory.kind is Kind.CONVENTION and not _DESCRIBES.match(memory.text)
    return "AGENTS.md" if memory.vouched and is_rule else "MEMORY.md"
