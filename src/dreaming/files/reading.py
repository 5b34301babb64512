"""From a folder's files to what the store is told about them."""

import hashlib
import os
import re
import socket
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from dreaming.errors import BadInput
from dreaming.files import block
from dreaming.files.exchange import SHORT, Document, Line, Reading
from dreaming.files.folder import AUTO_MEMORY, Folder, Sheet
from dreaming.files.lines import TAG, checksum
from dreaming.files.passages import front_matter, passages
from dreaming.redaction import clean, redact
from dreaming.scope import git_output

MOST_PASSAGES = 1000
_COMMITS = 200
_UNDECODED = re.compile("[\udc80-\udcff]")


def read(folder: Folder, *, keep_personal: bool) -> Reading:
    place = os.fsencode(f"{socket.gethostname()} {folder.path.resolve()}")
    sheets = [sheet for sheet in (*folder.sources, *folder.logs) if sheet.file.data is not None]
    siblings = {sheet.file.path.name for sheet in sheets}
    documents = [_document(folder, sheet, siblings) for sheet in sheets]
    if not keep_personal:
        folder.notes += [
            f"{one.name} is personal. Set DREAMING_USER to import it." for one in documents if one.personal
        ]
        documents = [one for one in documents if not one.personal]
    checkout = hashlib.blake2b(place, digest_size=10).hexdigest()
    return Reading(checkout=checkout, documents=documents, lines=list(_lines(folder)))


def _lines(folder: Folder) -> Iterator[Line]:
    """A line may stand in several files, and is deleted when one of them is gone. One that was moved is not gone."""
    sheets = list(folder.targets.values())
    texts = {sheet.name: sheet.file.text for sheet in (*sheets, *folder.sources)}
    present = {name: [tag[1][-SHORT:] for tag in TAG.finditer(text)] for name, text in texts.items()}
    missing = Counter(short for sheet in sheets for short in sheet.listed)
    missing.subtract(short for shorts in present.values() for short in shorts)
    for sheet in sheets:
        for item in sheet.items:
            if item.edited and _UNDECODED.search(item.written):
                raise BadInput(f"{sheet.file.path} has a line that is not UTF-8 in Dreaming's block. Save it as UTF-8.")
            edited, text = bool(item.id) and item.edited, redact(item.text)
            paths = () if item.id else tuple(map(clean, item.paths))
            yield Line(file=clean(sheet.name), id=item.id, stamp=item.stamp, text=text, edited=edited, paths=paths)
        for short, stamp in sheet.listed.items():
            if missing[short] > 0 and short not in present[sheet.name]:
                yield Line(file=clean(sheet.name), id=short, stamp=stamp)


def _document(folder: Folder, sheet: Sheet, siblings: set[str]) -> Document:
    path, own, is_log = sheet.file.path, sheet.parts.own, sheet in folder.logs
    found = passages(own, siblings, topic=path.name[:10] if is_log else "")
    if _UNDECODED.search(own):
        found = [passage for passage in found if "\ufffd" not in passage.text + passage.quote + passage.reason]
        folder.notes.append(f"{sheet.name} is not all UTF-8, and those lines were not imported. Save it as UTF-8.")
    if len(found) > MOST_PASSAGES:
        folder.notes.append(f"{sheet.name} has {len(found):,} passages. The first {MOST_PASSAGES:,} are imported.")
    real = path.resolve()
    commits = git_output(real.parent, "log", f"-{_COMMITS}", "--format=%H %ct", "--", real.name).split()
    committed = bool(commits) and _is_committed(real, own)
    saved = int(commits[1]) if committed else path.stat().st_mtime
    return Document(
        name=clean(sheet.name),
        passages=found[:MOST_PASSAGES],
        at=datetime.fromtimestamp(saved, UTC),
        commits=[commit[:12] for commit in commits[::2] if commit.isalnum()],
        committed=committed,
        private=sheet.name.startswith(AUTO_MEMORY) or path.name.endswith(".local.md"),
        personal=path.name.endswith(".local.md") or front_matter(own)[0].get("type") == "user",
        log=is_log,
        paths=tuple(map(clean, sheet.paths)),
    )


def _is_committed(path: Path, own: str) -> bool:
    try:
        before = block.split(git_output(path.parent, "show", f"HEAD:./{path.name}").lstrip("\ufeff"), path.name)
    except BadInput:
        return False
    return checksum(before.own) == checksum(own)
