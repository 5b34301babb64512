"""Secrets that are known by their own shape: the keys that keys.toml lists, and private key blocks."""

import re
import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dreaming.redaction.values import PLACEHOLDER, Rule, Span

# Not inside a word, though an escaped newline or a URL-encoded sign may come just before.
_WORD_START = re.compile(r"(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})")
# Twice a digit before a letter or two capitals after a small letter, which names seldom have.
_GENERATED = r"(?=(?:[\w+/-]{0,40}?(?:\d[A-Za-z]|[a-z][A-Z]{2})){2})(?![a-z0-9]{1,12}(?:[_-][a-z0-9]{1,12}){2,}\b)"
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_OPENING = re.compile(_KEY_LABEL)
_KEY_CLOSING = re.compile(f"-----END{_KEY_LABEL}")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{20}")
_KEY_BODY = re.compile(r"(?:[^A-Za-z]{0,24}(?:(?:Proc-Type|DEK-Info): [\w,-]{1,80}|[A-Za-z0-9+/=]{16,}+)(?:\\[rn])*)+")
_KEY_CHARS = 8_000


def rules() -> Iterator[tuple[str, Rule]]:
    table = tomllib.loads(Path(__file__).with_name("keys.toml").read_text("utf-8"))
    generated = [
        ("token", prefixes, rf"{_GENERATED}(?:[\w+/]{{80,}}|[\w=-]{{{length},}})[\w=-]*")
        for length, prefixes in table["generated"].items()
    ]
    for kind, prefixes, tail in (*table["keys"], *generated):
        rule = partial(_key, kind, f"(?a){tail}")
        yield from ((prefix, rule) for prefix in prefixes.split())
    yield "-----BEGIN", _private_key
    yield "-----END", _private_key_tail


def _key(kind: str, tail: str, text: str, start: int, end: int) -> Iterator[Span]:
    if _WORD_START.match(text, start) and (found := re.compile(tail).match(text, end)):
        yield Span(start, found.end(), kind)


def _private_key(text: str, start: int, end: int) -> Iterator[Span]:
    if not (opening := _KEY_OPENING.match(text, end)):
        return
    following = text.find("-----", opening.end(), end + _KEY_CHARS)
    closing = _KEY_CLOSING.match(text, following) if following >= 0 else None
    if closing and PLACEHOLDER not in (body := text[opening.end() : following]):
        if _KEY_LINE.search(body) or re.fullmatch(r"(?:\s|\\n)[\w+/=\s\\]{8,}", body):
            yield Span(start, closing.end(), "private-key")
    elif cut_off := _KEY_BODY.match(text, opening.end() + 2 * text.startswith("\\n", opening.end())):
        yield Span(start, cut_off.end(), "private-key")


def _private_key_tail(text: str, start: int, end: int) -> Iterator[Span]:
    """The end of a key whose opening was cut off."""
    if not (closing := _KEY_OPENING.match(text, end)):
        return
    before = text[max(0, start - _KEY_CHARS) : start].rpartition("-----")[2][::-1]
    if found := re.match(r"\s{1,9}[A-Za-z0-9+/=]{0,80}(?:\s{1,9}[A-Za-z0-9+/]{20,}+)+", before):
        yield Span(start - found.end(), closing.end(), "private-key")
