"""Finding our block in a file, and putting another in its place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dreaming.errors import BadInput

END = "<!-- dreaming:end -->"
_ROW = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BEGIN = re.compile(r"<!-- ?dreaming:begin\b[^<>]*-->")
_END = re.compile(r"<!-- ?dreaming:end ?-->")
_MARKER = re.compile(r"[<!\-– ]{0,8}dreaming:(?:begin|end|lines)\b", re.I)
_LIST = "<!-- dreaming:lines "
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")


@dataclass(frozen=True)
class Parts:
    before: str
    rows: list[str] | None
    """The block with its markers, without line ends; None if there is no block."""
    after: str
    eol: str

    @property
    def own(self) -> str:
        return self.before + self.after

    def around(self, rows: list[str]) -> str:
        """The file with `rows` as its block. No rows, no block."""
        if not rows:
            last = self.rows is not None and not self.after and self.before.endswith(self.eol * 2)
            return self.before.removesuffix(self.eol) if last else self.own
        gap = ""
        if self.rows is None and self.before:
            gap = self.eol if self.before.endswith(("\n", self.eol)) else self.eol * 2
        return self.before + gap + "".join(row + self.eol for row in rows) + self.after


def begin(remark: str) -> str:
    return f"<!-- dreaming:begin {remark} -->"


def rows_of(text: str) -> list[str]:
    """Lines with their ends. `splitlines` would also split at form feeds and the like."""
    return _ROW.findall(text)


def split(text: str, name: str) -> Parts:
    rows = rows_of(text)
    marks = list(_markers([row.rstrip("\r\n") for row in rows], name))
    if not marks:
        return Parts(text, None, "", _eol(rows))
    first, last = marks
    inside = [row.rstrip("\r\n") for row in rows[first : last + 1]]
    return Parts("".join(rows[:first]), inside, "".join(rows[last + 1 :]), _eol([rows[last], rows[first]]))


def _eol(rows: list[str]) -> str:
    return next(filter(None, (row[len(row.rstrip("\r\n")) :] for row in rows)), "\n")


def _markers(rows: list[str], name: str) -> Iterator[int]:
    found: list[int] = []
    closers, resume = _Closers(rows), 0
    for number, row in enumerate(rows):
        inside, bare = len(found) == 1, row.strip()
        if number < resume:
            continue
        if _CONFLICT.match(row):
            raise _refusal(name, number, "has a merge conflict", "Resolve it")
        if not inside and (fence := _FENCE.match(row)):
            resume = closers.after(number, fence[1])  # A marker in a code sample is not ours.
        elif (_END if inside else _BEGIN).fullmatch(bare) and len(found) < 2:
            found.append(number)
        elif _MARKER.match(bare) and not (inside and bare.startswith(_LIST)):
            raise _refusal(name, number, "has a damaged or misplaced Dreaming marker", _REPAIR)
    if len(found) == 1:
        raise _refusal(name, found[0], f"opens Dreaming's block, and no {END} closes it", _REPAIR)
    yield from found


class _Closers:
    def __init__(self, rows: list[str]) -> None:
        self._rows = rows
        self._never: dict[str, int] = {}

    def after(self, opening: int, fence: str) -> int:
        """The row after the fence closes; 0 if it never does."""
        if len(fence) >= self._never.get(fence[0], len(fence) + 1):
            return 0
        for number in range(opening + 1, len(self._rows)):
            if (row := self._rows[number].strip()).startswith(fence) and not row.strip(fence[0]):
                return number + 1
        self._never[fence[0]] = len(fence)
        return 0


_REPAIR = "Restore the marker, or delete the whole block, which forgets nothing"


def _refusal(name: str, number: int, fault: str, remedy: str) -> BadInput:
    return BadInput(f"{name} line {number + 1} {fault}. {remedy}, and sync again. Nothing was changed.")
