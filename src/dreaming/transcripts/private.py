"""Text between `<private>` tags, which is never kept."""

import re

_TAG = re.compile(r"(?<!`)</?private>|</?private>(?!`)", re.I)


def without_private(text: str, *, unclosed: bool = False) -> str:
    """The text without its private spans, which may nest. A tag in backticks is only being talked about.

    With `unclosed`, a tag that is never closed hides all that follows. That suits a person's message, but not a
    tool's output: macOS logs print `<private>` in place of a value.
    """
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    for tag in _TAG.finditer(text) if "<" in text else ():
        if "/" not in tag[0]:
            opened.append(tag.start())
        elif opened:
            spans.append((opened.pop(), tag.end()))
    if unclosed and opened:
        spans.append((opened[0], len(text)))
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return "".join([*kept, text[position:]])
