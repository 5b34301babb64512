"""The new text of each file that holds memories, within what its reader loads."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dreaming.files import block, lines
from dreaming.files.exchange import SHORT, Export, Offer
from dreaming.files.folder import MEMORY_FILES, SKILLS, Folder, Sheet
from dreaming.files.lines import Item
from dreaming.files.placement import SKILL, home_of


class Limit(NamedTuple):
    lines: int
    size: int


LIMITS = {"AGENTS.md": Limit(10_000, 32 * 1024), "MEMORY.md": Limit(200, 25_000), "SKILLS.md": Limit(200, 25_000)}
_HEAD = re.compile(r"---\r?\n# <dreaming-memory (\w+)>\r?\n(.*?)# </dreaming-memory>\r?\n---\r?\n", re.S)


def memory_files(folder: Folder, offer: Offer) -> Iterator[tuple[Sheet, str]]:
    homes, foreign = defaultdict(list), set(offer.foreign)
    theirs = {item.written for sheet in folder.targets.values() for item in sheet.items if item.id in foreign}
    for memory in offer.entries:
        if lines.escape(memory.text) not in theirs:
            homes["MEMORY.md" if folder.is_auto_memory else home_of(memory)].append(memory)
    for name in MEMORY_FILES:
        if sheet := folder.targets.get(name):
            yield sheet, _fitted(folder, sheet, list(map(Item.of, homes[name])), foreign)
        elif homes[name]:
            folder.notes.append(f"{name} is a link to another file, so {len(homes[name])} memories were left out.")
    yield from _skills(folder, homes[SKILL], foreign)


def _fitted(folder: Folder, sheet: Sheet, ours: list[Item], foreign: set[str]) -> str:
    """Another store's lines stay as they are, so that two people with stores of their own can share a file."""
    theirs = [item for item in sheet.items if item.id in foreign]
    deleted = {short: stamp for short, stamp in sheet.listed.items() if short in foreign}

    def text_with(kept: list[Item]) -> str:
        items = sheet.items if theirs and {*kept, *theirs} == set(sheet.items) else [*kept, *theirs]
        return sheet.parts.around(lines.render(lines.TITLES[sheet.name], items, len(ours) - len(kept), deleted))

    limit, kept = LIMITS[sheet.name], ours
    if not _fits(sheet, text_with(ours), limit):
        kept = []
        for item in ours[: limit.size // 40]:
            kept += [item] if _fits(sheet, text_with([*kept, item]), limit) else []
    if len(kept) < len(ours):
        room = f"{limit.lines} lines or " * (limit.lines < 1000) + f"{limit.size:,} bytes"
        folder.notes.append(
            f"{sheet.name}: {len(ours) - len(kept)} of {len(ours)} memories were left out, because only {room} "
            "are read, your own text included. `dreaming recall` still finds them."
        )
    text = text_with(kept)
    return text if theirs or _fits(sheet, text, limit) else sheet.parts.around([])


def _fits(sheet: Sheet, text: str, limit: Limit) -> bool:
    return len(sheet.file.encoded(text)) <= limit.size and len(block.rows_of(text)) <= limit.lines


def _skills(folder: Folder, procedures: list[Export], foreign: set[str]) -> Iterator[tuple[Sheet, str]]:
    """A procedure keeps its folder when it is reworded."""
    waiting = {memory.id[-SHORT:]: memory for memory in procedures}
    for name, sheet in folder.targets.items():
        if name not in MEMORY_FILES and sheet.parts.rows and not any(item.id in foreign for item in sheet.items):
            shorts = dict.fromkeys([*sheet.listed, *(item.id[-SHORT:] for item in sheet.items)])
            here = [waiting.pop(short) for short in shorts if short in waiting]
            here += [waiting.pop(short) for short, memory in list(waiting.items()) if memory.typed_in == name]
            yield sheet, _skill(sheet, here)
    for short, memory in waiting.items():
        words = "-".join(re.findall(r"[a-z0-9]+", memory.text.lower())[:6])[:50].strip("-") or "procedure"
        if fresh := folder.open(f"{SKILLS}/{words}-{short}/{SKILL}"):
            yield fresh, _skill(fresh, [memory])


def _skill(sheet: Sheet, memories: list[Export]) -> str:
    """The front matter is ours to replace until a person changes it."""
    parts, head = sheet.parts, _HEAD.match(sheet.parts.before)
    if not sheet.file.text or (head and lines.checksum(head[2]) == head[1]):
        rest = parts.before[head.end() :] if head else ""
        if not memories and not (rest + parts.after).strip():
            return ""
        if memories:
            parts = replace(parts, before=_head(sheet, memories[0]).replace("\n", parts.eol) + rest)
    return parts.around(lines.render(lines.TITLES[SKILL], list(map(Item.of, memories)), 0, {}))


def _head(sheet: Sheet, memory: Export) -> str:
    """Between marks that keep a later dream from taking it as evidence."""
    description = re.sub(r"[<>]", "", lines.escape(" ".join(memory.text.split())[:300]))
    fields = f"name: {sheet.file.path.parent.name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n"
    return f"---\n# <dreaming-memory {lines.checksum(fields)}>\n{fields}# </dreaming-memory>\n---\n"
