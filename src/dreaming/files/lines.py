"""The lines of a block of memories.

Each ends in `<!-- ID.STAMP.CHECK -->`, and a last comment lists them all. CHECK shows whether a person edited the
line, the list whether one was deleted, and STAMP whether the memory has moved on since. All three travel with the
file, so an old copy of it reads as unchanged.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby

from dreaming.files import globs
from dreaming.files.block import END, begin
from dreaming.files.exchange import SHORT, Export
from dreaming.text.controls import BULLETS

TAG = re.compile(r"<!-- ?(m[0-9a-z]{15})\.([\d-]{1,20})\.([0-9a-f]{6}) ?-->")
_LISTED = re.compile(rf"\b([0-9a-z]{{{SHORT}}})\.([\d-]{{1,20}})")
_BULLET = re.compile(rf"\s*(?:(?:[-*+]|\d{{1,3}}[.)])(?:\s+|$)|[{BULLETS}]\s*)")
_FOR_PATHS = re.compile(r"#+ For `([^`]+)`")
_LEFT_OUT = re.compile(r"[_*]Left out for lack of room: \d+")
_COMMENT = re.compile(r"<!--[^<>]*-->")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"(?<=<)(?=!--)|(?<=--)(?=>)|(?<=<br)(?=>)|(?<=dreaming)(?=:(?:begin|end|lines)|-memory)", re.I)
_ESCAPED = re.compile(r"(?<=<)\\(?=!--)|(?<=--)\\(?=>)|(?<=<br)\\(?=>)|(?<=dreaming)\\(?=[:-])|\\(?=@)", re.I)
_AT = re.compile(r"(?<![^\W_])(?<!\\)\\*@|(?<=[^\W_])\\+@")
TITLES = {
    "AGENTS.md": "## Rules and no-touch zones",
    "SKILLS.md": "## Stack and style",
    "MEMORY.md": "## Lessons from past sessions",
    "SKILL.md": "## Procedure",
}


@dataclass(frozen=True)
class Item:
    written: str
    """As it stands in the file, without bullet and tag."""
    id: str = ""
    stamp: str = ""
    check: str = ""
    title: str = ""
    """The heading that it stands under."""

    @classmethod
    def of(cls, memory: Export, title: str) -> "Item":
        written = escape(memory.text)
        return cls(written, memory.id, memory.stamp, checksum(written), title)

    @property
    def paths(self) -> tuple[str, ...]:
        return globs.listed(_ESCAPED.sub("", named[1])) if (named := _FOR_PATHS.fullmatch(self.title)) else ()

    @property
    def text(self) -> str:
        return _ESCAPED.sub("", self.written.replace("<br>", "\n"))

    @property
    def edited(self) -> bool:
        return checksum(self.written) != self.check

    @property
    def row(self) -> str:
        return f"- {self.written} <!-- {self.id}.{self.stamp}.{self.check} -->"


def checksum(text: str) -> str:
    """Blind to spaces, backslashes and the spelling of emphasis, which Markdown formatters change."""
    bare = re.sub(r"[\s\\]", "", text).replace("*", "_")
    return hashlib.blake2b(bare.encode(errors="replace"), digest_size=3).hexdigest()


def escape(text: str) -> str:
    """On one line, with nothing that opens or closes a comment, marks our output, or imports a file."""
    rows = (" ".join(_CONTROL.sub(" ", row).split()) for row in text.strip().splitlines())
    line = "<br>".join(_MARKUP.sub(r"\\", row) for row in rows if row)
    plain_spans = "``" not in line and "\\`" not in line

    def defuse(at: re.Match[str]) -> str:
        opens_code = line[at.start() - 1 : at.end()] == "`@" and line.count("`", 0, at.start()) % 2
        return at[0] if plain_spans and opens_code else "\\@"

    return _AT.sub(defuse, line)


def title_for(paths: Sequence[str]) -> str:
    """Three words, because an older client reads a longer heading as a line that a person typed."""
    return f"## For `{escape(','.join(paths))}`"


def render(items: list[Item], left_out: int, deleted: dict[str, str]) -> list[str]:
    """`deleted` are another store's lines, which stay listed until that store has seen that they are gone."""
    if not (items or left_out or deleted):
        return []
    listed = sorted(({item.id[-SHORT:]: item.stamp for item in items} | deleted).items())
    notice = f"_Left out for lack of room: {left_out}. `dreaming recall` finds them._"
    sections = groupby(sorted(items, key=_section), key=lambda item: item.title)
    return [
        begin("(edit, add or delete lines, then run `dreaming sync`)"),
        *(row for title, section in sections for row in ("", title, "", *(item.row for item in section))),
        *(["", notice] if left_out else []),
        "",
        f"<!-- dreaming:lines {''.join(f'{short}.{stamp} ' for short, stamp in listed)}-->",
        END,
    ]


def _section(item: Item) -> tuple[int, str]:
    titles = list(TITLES.values())
    return titles.index(item.title) if item.title in titles else len(titles), item.title


def parse(rows: list[str], title: str) -> tuple[list[Item], dict[str, str]]:
    """A block's items, and the stamp of each line that was written in it, by short id. `title` is the file's own."""
    inside = list(dropwhile(lambda row: not row.strip(), rows[1:-1]))
    if inside and inside[0].startswith("#") and not (TAG.search(inside[0]) or _is_title(inside[0].strip())):
        inside = inside[1:]  # The title, in whatever words.
    lists = [row for row in inside if row.lstrip().startswith("<!-- dreaming:lines ")]
    items = []
    for text in _joined(inside):
        if _is_title(text):
            title = text
        elif (item := _item(text, title)).written:
            items.append(item)
    return items, {short: stamp for row in lists for short, stamp in _LISTED.findall(row)}


def _is_title(row: str) -> bool:
    return row in TITLES.values() or bool(_FOR_PATHS.fullmatch(row))


def _joined(rows: list[str]) -> Iterator[str]:
    """Each of our titles, and each bullet or paragraph with the rows that a person or a formatter wrapped it onto."""
    pieces: list[str] = []
    fenced = closed = False
    for row in rows:
        bare = row.strip()
        fence = bare.startswith(("```", "~~~")) and bare.count("```") < 2
        fenced = fenced != fence and not TAG.search(row)
        if fenced or fence:
            pieces.append(f"<br>{bare}" if pieces else bare)
        elif _is_title(bare):
            yield from ("".join(pieces), bare)
            pieces, closed = [], True
        elif not bare or _LEFT_OUT.match(" ".join(bare.split())) or "<!-- dreaming:lines " in row:
            closed = True
        elif _BULLET.match(row) or bare.startswith("#") or (closed and not row[0].isspace()):
            yield "".join(pieces)
            pieces, closed = [_without_bullet(bare)], bare.startswith("#") or bool(TAG.search(row))
        else:
            pieces.append(f" {bare}")
            closed = bool(TAG.search(row))
    yield "".join(pieces)


def _without_bullet(row: str) -> str:
    if bullet := _BULLET.match(row):
        return row[bullet.end() :]
    label = row.startswith("#") and len(row.split()) < 4
    return "" if label else row.lstrip("#")


def _item(text: str, title: str) -> Item:
    written = " ".join(_COMMENT.sub(" ", text).split())
    return Item(written, tag[1], tag[2], tag[3], title) if (tag := TAG.search(text)) else Item(written, title=title)
