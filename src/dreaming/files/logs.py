"""WORKLOG.md and the daily logs. Nothing is read back from them, so a block that was edited is left alone."""

import re
from collections.abc import Iterator

from dreaming.files import block
from dreaming.files.exchange import DayLog
from dreaming.files.folder import WORKLOG, Folder, Sheet
from dreaming.files.lines import checksum, escape
from dreaming.worklog import Worklog

_SEAL = re.compile(r"\(log (\w+)\.(\w+)\)")


def log_files(folder: Folder, days: list[DayLog], user: str) -> Iterator[tuple[Sheet, str]]:
    if folder.is_auto_memory or not days:
        return
    label, latest = days[-1].sessions[-1]
    wanted = {WORKLOG: [f"## Last session: {days[-1].day} {escape(label)}", "", *_rows(latest)]}
    for day in days:
        sessions = (["", f"### {escape(label)}", "", *_rows(worklog)] for label, worklog in day.sessions)
        wanted[f"memory/{day.day}.md"] = [f"## Sessions of {day.day}", *(row for one in sessions for row in one)]
    opened = {sheet.name: sheet for sheet in folder.logs}
    for name, rows in wanted.items():
        if sheet := opened.get(name) or folder.open(name):
            seal = block.begin(f"(log {checksum(user)}.{checksum(''.join(rows))})")
            if _is_as_written(sheet, user):
                yield sheet, sheet.parts.around([seal, "", *rows, "", block.END])
            else:
                folder.notes.append(f"{name} was left alone: its block was edited, or is another user's.")


def _rows(worklog: Worklog) -> list[str]:
    goal = [f"- Goal: {escape(worklog.goal)}"] if worklog.goal else []
    return goal + [f"- {name.title()}: {escape(item)}" for name, items in worklog.sections() for item in items]


def _is_as_written(sheet: Sheet, user: str) -> bool:
    if not (rows := sheet.parts.rows):
        return True
    seal = _SEAL.search(rows[0])
    return seal is not None and seal.groups() == (checksum(user), checksum("".join(rows[1:-1])))
