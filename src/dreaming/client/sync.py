"""Syncing a folder: read every file, tell the store, and write what it offers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dreaming.client.backend import Backend
from dreaming.errors import BadInput, Conflict
from dreaming.files.export import memory_files
from dreaming.files.folder import MEMORY_FILES, WORKLOG, Folder, Sheet
from dreaming.files.logs import log_files
from dreaming.files.reading import read
from dreaming.records import Change


@dataclass
class Synced:
    changes: list[Change]
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """One for each file that could not be written."""


def sync(backend: Backend, folder: Folder, *, shared: bool = False) -> Synced:
    """In a store that is `shared`, personal notes need a user to belong to."""
    offer = backend.sync(read(folder, keep_personal=bool(backend.scope.user) or not shared))
    synced = Synced(offer.changes)
    texts = [*memory_files(folder, offer), *log_files(folder, offer.days, backend.scope.user or "")]
    for sheet, text in texts:
        try:
            synced.written += [str(sheet.file.path)] if _write(sheet, text) else []
        except (BadInput, Conflict) as error:
            synced.errors.append(str(error))
    synced.notes = [*offer.notes, *folder.notes, *_advice(folder, synced.written)]
    return synced


def _write(sheet: Sheet, text: str) -> bool:
    changed = sheet.file.write(text)
    if changed and not text and sheet.name not in (*MEMORY_FILES, WORKLOG):
        with suppress(OSError):  # The skill's folder holds a person's files too.
            sheet.file.path.parent.rmdir()
    return changed


def _advice(folder: Folder, written: list[str]) -> Iterator[str]:
    agents = folder.path / "AGENTS.md"
    if str(agents) not in written or not agents.exists():
        return
    imported = any(
        re.search(r"(?:^|\s)@\S*AGENTS\.md", sheet.file.text) for sheet in folder.sources if "CLAUDE" in sheet.name
    )
    if not imported and (folder.path / "CLAUDE.md").resolve() != agents.resolve():
        yield "Claude Code does not read AGENTS.md. Add @AGENTS.md to CLAUDE.md, or run `dreaming hooks install`."
    if (folder.path / "AGENTS.override.md").exists():
        yield "Codex reads AGENTS.override.md in place of AGENTS.md, so it does not see these rules there."
