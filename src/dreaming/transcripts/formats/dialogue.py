"""Plain text or Markdown with "User:" and "Assistant:" labels."""

import re
from collections.abc import Iterator
from pathlib import Path

from dreaming.transcripts.calls import looks_failed
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import moment

_ROLES = {
    **dict.fromkeys(("user", "human", "you", "me"), Role.HUMAN),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "claude", "chatgpt", "gemini", "copilot"), Role.ASSISTANT),
    **dict.fromkeys(("tool", "tool result", "tool output"), Role.TOOL),
    **dict.fromkeys(("system", "developer"), Role.INJECTED),
}
_LABEL = re.compile(
    r"^(?:\[(?P<before>[^\]\n]{4,40})\] ?|(?P<bare>\d{4}-\d\d-\d\d[T \d:.Z+-]{0,24}))?"
    r"(?P<heading>#{1,4} )?(?P<bold>\*\*)?"
    rf"(?P<who>{'|'.join(_ROLES)})(?: said)?(?:\*\*)?(?: [(\[](?P<after>[^)\]\n]{{1,60}})[)\]])?(?:\*\*)?"
    r"(?: ?[:：](?(bold)(?:\*\*)?)|(?(heading)|(?(bold)|(?!))) *$)",
    re.I | re.M,
)
_FENCE = re.compile(r"^```(\w*)", re.M)
_TITLE_LINES = 6


def matches(head: str, path: Path) -> bool:
    first = _LABEL.search(head)
    if not first or path.parent.name == "memory":  # An agent's note that quotes a chat is still the agent's.
        return False
    title = head[: first.start()]
    return "```" not in title and len([line for line in title.split("\n") if line.strip()]) <= _TITLE_LINES


def read(text: str, path: Path) -> Iterator[Draft]:
    labels = _labels(text)
    ends = [*(label.start() for label in labels[1:]), len(text)]
    said = [(label, text[label.end() : end].strip()) for label, end in zip(labels, ends, strict=False)]
    if not _is_conversation(said):
        return
    draft = Draft("dialogue")
    for label, words in said:
        role, at = _role(label), moment(label["before"] or label["bare"] or label["after"])
        words = words.removesuffix("\n---")
        if role is Role.HUMAN:
            draft.user(words, at)
        elif role is Role.TOOL:
            draft.tool(draft.take(""), words, at, looks_failed(words))
        else:
            draft.say(role, words, at)
    yield draft


def _role(label: re.Match[str]) -> Role:
    return _ROLES.get(label["who"].lower(), Role.INJECTED)


def _labels(text: str) -> list[re.Match[str]]:
    """Labels outside code, in the style of the first: `user: root` in a pasted file is not a speaker."""
    code, labels = _code(text), list[re.Match[str]]()
    for label in _LABEL.finditer(text):
        while code and code[-1].stop < label.start():
            code.pop()
        if not (code and label.start() in code[-1]) and (not labels or _style(label) == _style(labels[0])):
            labels.append(label)
    return labels


def _style(label: re.Match[str]) -> tuple[bool, ...]:
    return bool(label["heading"]), bool(label["bold"]), label["who"].islower()


def _code(text: str) -> list[range]:
    """The closed fences, last first."""
    spans, opened = [], None
    for fence in _FENCE.finditer(text):
        if opened is None or fence[1]:
            opened = fence.start()
        else:
            spans.append(range(opened, fence.end()))
            opened = None
    return spans[::-1]


def _is_conversation(said: list[tuple[re.Match[str], str]]) -> bool:
    if not said:
        return False
    first, words = said[0]
    if first["who"].islower() and not any(" " in words.partition("\n")[0] for _, words in said):
        return False  # Settings, such as "user: root".
    roles = {_role(label) for label, _ in said}
    alone = first.start() == 0 and first["who"] in ("User", "Human", "USER") and words.partition("\n")[0].count(" ") > 1
    return Role.HUMAN in roles and (Role.ASSISTANT in roles or alone)
