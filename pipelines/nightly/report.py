"""The night in a few lines of plain text: what was looked at, what changed and why, and what waits."""

from collections.abc import Sequence
from typing import Any

from dreaming.records import Change
from dreaming.vocabulary import State

SHOWN = 25


def report(counts: dict[str, Any], notes: Sequence[str], changes: Sequence[Change]) -> str:
    lines = [
        f"Looked at {counts['entries']} changed memories and {counts['observations']} new observations; "
        f"model calls: {counts['calls']}.",
        *notes,
    ]
    for title, state in (("Changed", State.APPLIED), ("Waits for a person", State.PENDING)):
        if some := [change for change in changes if change.state == state]:
            lines += ["", f"{title} ({len(some)}):", *(_line(change) for change in some[:SHOWN])]
            lines += [f"- and {len(some) - SHOWN} more"] if len(some) > SHOWN else []
    if not changes:
        lines.append("Nothing needed changing.")
    return "\n".join([*lines, "", f"Proposals waiting in all: {counts['waiting']}."])


def _line(change: Change) -> str:
    why = f"{change.reason} {change.hold}" if change.state == State.PENDING else change.reason
    return f"- {change.op} {change.id}: {' '.join(change.text.split())}\n  {why}"
