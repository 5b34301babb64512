"""The new text of each file that holds memories, within what its reader loads."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dreaming.files import block, lines
from dreaming.files.exchange import SHORT, Export, Offer
from dreaming.files.folder import MEMORY_FILES, SKILLS, Folder, Sheet
from dreaming.files.lines import Item
from dreaming.files.placement import SKILL, Plan, home_of
from dreaming.files.rules import FORMS


class Limit(NamedTuple):
    lines: int
    size: int


_CODEX, _NOTES, _ROOMY = Limit(10_000, 32 * 1024), Limit(200, 25_000), Limit(10_000, 200_000)
LIMITS = {"AGENTS.md": _CODEX, "AGENTS.override.md": _CODEX, "MEMORY.md": _NOTES, "SKILLS.md": _NOTES}
_HEAD = re.compile(r"---\r?\n# <dreaming-memory (\w+)>\r?\n(.*?)# </dreaming-memory>\r?\n---\r?\n", re.S)


def memory_files(folder: Folder, offer: Offer) -> Iterator[tuple[Sheet, str]]:
    foreign = set(offer.foreign)
    theirs = {item.written for sheet in folder.targets.values() for item in sheet.items if item.id in foreign}
    entries = [memory for memory in (*offer.entries, *offer.scoped) if lines.escape(memory.text) not in theirs]
    procedures = [one for one in entries if home_of(one) == SKILL and not (one.paths or folder.is_auto_memory)]
    plan = Plan(folder, [memory for memory in entries if memory not in procedures])
    for name in dict.fromkeys([*folder.targets, *plan.items]):
        if name.startswith(SKILLS):
            continue
        items = plan.items.get(name, [])
        sheet = folder.targets.get(name) or folder.open(name)
        if sheet and (name in MEMORY_FILES or folder.holds(sheet)):
            yield sheet, _written(folder, sheet, items, foreign)
        elif items and (sheet or name in MEMORY_FILES):
            folder.notes.append(f"{name} is a link to another file, so {len(items)} memories were not written to it.")
    yield from _skills(folder, procedures, foreign)


def _written(folder: Folder, sheet: Sheet, ours: list[Item], foreign: set[str]) -> str:
    """A rule file of ours comes with its front matter, and goes with its last line."""
    paths = sheet.paths or next((item.paths for item in ours), ())
    head = next((form.head(paths) for form in FORMS if sheet.name == form.name_for(paths)), "")
    if head and ours and not sheet.parts.own.strip():
        sheet = replace(sheet, parts=replace(sheet.parts, before=head.replace("\n", sheet.parts.eol)))
    text = _fitted(folder, sheet, ours, foreign)
    return "" if head and text.split() == head.split() else text


def _fitted(folder: Folder, sheet: Sheet, ours: list[Item], foreign: set[str]) -> str:
    """Another store's lines stay as they are, so that two people with stores of their own can share a file."""
    theirs = [item for item in sheet.items if item.id in foreign]
    deleted = {short: stamp for short, stamp in sheet.listed.items() if short in foreign}

    def text_with(kept: list[Item]) -> str:
        items = sheet.items if theirs and {*kept, *theirs} == set(sheet.items) else [*kept, *theirs]
        return sheet.parts.around(lines.render(items, len(ours) - len(kept), deleted))

    limit, kept = LIMITS.get(sheet.file.path.name, _ROOMY), ours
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
        if name.startswith(SKILLS) and sheet.parts.rows and not any(item.id in foreign for item in sheet.items):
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
    return parts.around(lines.render([Item.of(memory, lines.TITLES[SKILL]) for memory in memories], 0, {}))


def _head(sheet: Sheet, memory: Export) -> str:
    """Between marks that keep a later dream from taking it as evidence."""
    description = re.sub(r"[<>]", "", lines.escape(" ".join(memory.text.split())[:300]))
    fields = f"name: {sheet.file.path.parent.name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n"
    return f"---\n# <dreaming-memory {lines.checksum(fields)}>\n{fields}# </dreaming-memory>\n---\n"
