"""WORKLOG.md and the daily logs. Nothing is read back from them, so a block that was edited is left alone."""

import re

from dreaming.files import block
from dreaming.files.exchange import Offer
from dreaming.files.folder import WORKLOG, Folder, Sheet
from dreaming.files.ignored import exclude, seen_by_git
from dreaming.files.lines import checksum, escape
from dreaming.worklog import Worklog

_SEAL = re.compile(r"\(log (\w+)\.(\w+)\)")


def log_files(folder: Folder, offer: Offer, user: str, *, share: bool) -> list[tuple[Sheet, str]]:
    """They tell of one person's work, so git is told to pass over them, unless that person wants to `share` them."""
    if folder.is_auto_memory:
        return []
    wanted, sheets = _blocks(offer), {sheet.name: sheet for sheet in folder.logs}
    sheets |= {name: sheet for name in wanted if name not in sheets and (sheet := folder.open(name))}
    tracked, untracked = seen_by_git(folder.path, sheets)
    texts = []
    for name, sheet in sheets.items():
        if (rows := wanted.get(name)) is None:
            continue
        if not _is_as_written(sheet, user):
            folder.notes.append(f"{name} was left alone: its block was edited, or is another user's.")
        elif rows and name in tracked | untracked and not (sheet.parts.rows or share):
            folder.notes.append(f"{name} was left alone: git sees it. `dreaming sync --share-logs` adds your sessions.")
        else:
            seal = block.begin(f"(log {checksum(user)}.{checksum(''.join(rows))})")
            texts.append((sheet, sheet.parts.around([seal, "", *rows, "", block.END] if rows else [])))
    ours = {name for name, sheet in sheets.items() if sheet.parts.rows} | {sheet.name for sheet, text in texts if text}
    exclude(folder.path, [name for name in ours - tracked if share or not sheets[name].parts.own.strip()], undo=share)
    return texts


def _blocks(offer: Offer) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {f"memory/{day}.md": [] for day in offer.emptied}
    if offer.days:
        label, latest = offer.days[-1].sessions[-1]
        wanted[WORKLOG] = [f"## Last session: {offer.days[-1].day} {escape(label)}", "", *_rows(latest)]
    elif offer.emptied:
        wanted[WORKLOG] = []
    for day in offer.days:
        sessions = (["", f"### {escape(label)}", "", *_rows(worklog)] for label, worklog in day.sessions)
        wanted[f"memory/{day.day}.md"] = [f"## Sessions of {day.day}", *(row for one in sessions for row in one)]
    return wanted


def _rows(worklog: Worklog) -> list[str]:
    goal = [f"- Goal: {escape(worklog.goal)}"] if worklog.goal else []
    return goal + [f"- {name.title()}: {escape(item)}" for name, items in worklog.sections() for item in items]


def _is_as_written(sheet: Sheet, user: str) -> bool:
    if not (rows := sheet.parts.rows):
        return True
    seal = _SEAL.search(rows[0])
    return seal is not None and seal.groups() == (checksum(user), checksum("".join(rows[1:-1])))
