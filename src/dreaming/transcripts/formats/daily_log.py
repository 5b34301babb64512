"""Dated Markdown notes that an agent keeps. They are the agent's word, whoever they quote."""

import re
from collections.abc import Iterator
from pathlib import Path

from dreaming.text.controls import BULLETS
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Role
from dreaming.transcripts.speakers import without_echo
from dreaming.transcripts.values import moment

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TITLE = re.compile(
    r"\s*#{1,3} (?:(?:daily |work |session ?|memory ?)?(?:log|notes?|journal)?[ :—–-]{0,3}(?:for )?)"
    r"(\d{4}-\d\d-\d\d)",
    re.I,
)
_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(rf"(?:[-*+]|\d{{1,3}}[.)])\s|[{BULLETS}]")
_FRONT_MATTER = re.compile(r"---\n(.{0,4000}?)\n---\n", re.S)


def matches(head: str, path: Path) -> bool:
    if ".md" not in path.name.lower() and path.suffix.lower() not in ("", ".markdown", ".txt"):
        return False
    front = _FRONT_MATTER.match(head)
    if front and "layout:" in front[1]:  # A blog post.
        return False
    named = _DATE.match(path.name) and path.suffix.lower() != ".txt"
    return bool(named or _TITLE.match(head, front.end() if front else 0))


def read(text: str, path: Path) -> Iterator[Draft]:
    front, named = _FRONT_MATTER.match(text), _DATE.match(path.name)
    draft = Draft("daily-log")
    at, heading = moment(named[0]) if named else None, ""
    for block in _blocks(without_echo(text[front.end() if front else 0 :])):
        if title := _TITLE.match(block):
            at, heading = moment(title[1]) or at, ""
        elif _HEADING.match(block):
            heading = f"{block}\n"
        else:
            draft.say(Role.ASSISTANT, heading + block, at)
            heading = ""
    yield draft


def _blocks(text: str) -> Iterator[str]:
    """Headings, paragraphs and top-level items, each with the code and the sub-items that belong to it."""
    block: list[str] = []
    fenced = ended = False
    for line in text.split("\n"):
        heading = not fenced and bool(_HEADING.match(line))
        loose = ended and line[:1] not in ("", " ", "\t", "`")
        if block and not fenced and (heading or loose or _ITEM.match(line) or _HEADING.match(block[0])):
            yield "\n".join(block)
            block = []
        fenced, ended = fenced != line.lstrip().startswith("```"), not line.strip()
        if block or line.strip("- \t"):
            block.append(line)
    if block:
        yield "\n".join(block)
