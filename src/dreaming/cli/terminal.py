"""Printing. Text from transcripts is never markup, and its control characters are shown, not obeyed."""

import json
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from dreaming.text.controls import UNSAFE, harmless

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")
Piece = str | tuple[str, str]
"""Plain text, or text and its style."""


def line(*pieces: Piece, indent: int = 0) -> None:
    _print(_console(stderr=False), pieces, indent)


def verbatim(text: str) -> None:
    """Text that may be piped into a prompt, so it is not wrapped."""
    _console(stderr=False).file.write(f"{harmless(text)}\n")


def note(text: str) -> None:
    _print(_console(stderr=True), ((text, "dim"),), 0)


def warn(text: str) -> None:
    _print(_console(stderr=True), ((text, "yellow"),), 0)


def answer(value: T, as_json: bool, show: Callable[[T], None]) -> None:
    """A command's result, as JSON or for a person."""
    if as_json:
        print_json(value)
    else:
        show(value)


def listing(items: list[T], as_json: bool, show: Callable[[T], None], if_none: str) -> None:
    """A command's results, as JSON or one by one."""
    if as_json:
        print_json(items)
    for item in () if as_json else items:
        show(item)
    if not items:
        note(if_none)


def print_json(value: Any) -> None:
    from pydantic_core import to_jsonable_python

    text = json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=sys.stdout.encoding.lower() != "utf-8")
    print(UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def _print(console: "Console", pieces: tuple[Piece, ...], indent: int) -> None:
    from rich.text import Text

    text = Text.assemble(
        *((harmless(one), "") if isinstance(one, str) else (harmless(one[0]), one[1]) for one in pieces)
    )
    for row in text.wrap(console, console.width - indent) if console.is_terminal else text.split(allow_blank=True):
        row.rstrip()
        console.print(Text(" " * indent) + row, soft_wrap=True)


@cache
def _console(*, stderr: bool) -> "Console":
    from rich.console import Console

    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)
