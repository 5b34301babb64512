"""Syncing a folder: read every file, tell the store, and write what it offers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dreaming.client.backend import Backend
from dreaming.errors import BadInput, Conflict
from dreaming.files.export import memory_files
from dreaming.files.folder import SKILLS, Folder, Sheet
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


def sync(backend: Backend, folder: Folder, *, shared: bool = False, share_logs: bool = False) -> Synced:
    """In a store that is `shared`, personal notes need a user to belong to."""
    offer = backend.sync(read(folder, keep_personal=bool(backend.scope.user) or not shared))
    synced = Synced(offer.changes)
    texts = list(memory_files(folder, offer))
    try:
        texts += log_files(folder, offer, backend.scope.user or "", share=share_logs)
    except (BadInput, Conflict) as error:
        synced.errors.append(f"No log was written. {error}")
    for sheet, text in texts:
        try:
            synced.written += [str(sheet.file.path)] if _write(sheet, text) else []
        except (BadInput, Conflict) as error:
            synced.errors.append(str(error))
    synced.notes = [*offer.notes, *folder.notes, *_advice(folder, synced.written)]
    return synced


def _write(sheet: Sheet, text: str) -> bool:
    changed = sheet.file.write(text)
    if changed and not text and sheet.name.startswith(SKILLS):
        with suppress(OSError):  # The skill's folder holds a person's files too.
            sheet.file.path.parent.rmdir()
    return changed


def _advice(folder: Folder, written: list[str]) -> Iterator[str]:
    agents, claude = folder.targets.get("AGENTS.md"), folder.targets.get("CLAUDE.md")
    if agents and agents.file.data is None and str(agents.file.path) in written and claude and claude.parts.own.strip():
        yield "AGENTS.md is new, and pi and OpenCode load it in place of CLAUDE.md. Move there what they must know."
