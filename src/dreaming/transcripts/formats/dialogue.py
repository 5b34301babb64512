"""Plain text or Markdown with "User:" and "Assistant:" labels."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from dreaming.transcripts.calls import looks_failed
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats import cline
from dreaming.transcripts.model import Role
from dreaming.transcripts.values import moment

_ROLES = {
    **dict.fromkeys(("user", "human", "you", "me"), Role.HUMAN),
    **dict.fromkeys(("assistant", "ai", "agent", "bot", "claude", "chatgpt", "gemini", "copilot"), Role.ASSISTANT),
    **dict.fromkeys(("tool", "tool result", "tool output"), Role.TOOL),
    **dict.fromkeys(("system", "developer"), Role.INJECTED),
}
_ASIDES = {"note", "nb", "ps", "important", "warning", "error", "edit", "update", "example", "context", "rule", "todo"}
"""Labels that people put in their own messages. Any other label in a person's message ends their words."""
_LABEL = re.compile(
    r"^(?:\[(?P<before>[^\]\n]{4,40})\] ?|(?P<bare>\d{4}-\d\d-\d\d[T \d:.Z+-]{0,24}))?"
    r"(?P<heading>#{1,4} )?(?P<bold>\*\*)?(?:[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]{1,3} ?)?"
    r"(?P<who>[^\W\d][\w.-]{0,29}(?: (?:result|output|(?-i:[A-Z\d])[\w.-]{0,19})){0,3}?)(?: said)?(?:\*\*)?"
    r"(?: [(\[](?P<after>[^)\]\n]{1,60})[)\]])?(?:\*\*)?"
    r"(?: ?[:：](?!//)(?(bold)(?:\*\*)?)|(?(heading)|(?(bold)|(?!))) *$)",
    re.I | re.M,
)
_FENCE = re.compile(r"^```(\w*)", re.M)
_TITLE_LINES = 6

_Said = list[tuple[re.Match[str], str]]


def matches(head: str, path: Path) -> bool:
    first = next(filter(_is_known, _LABEL.finditer(head)), None)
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
    # Where no assistant is named, the one other voice is the assistant's.
    strangers = list(dict.fromkeys(label["who"] for label in labels if not _role(label)))
    answers = len(strangers) == 1 and Role.ASSISTANT not in map(_role, labels)
    for label, words in said:
        role = _role(label) or (Role.ASSISTANT if answers else Role.INJECTED)
        _add(draft, role, words.removesuffix("\n---"), moment(label["before"] or label["bare"] or label["after"]))
    if strangers:
        draft.warnings.append(f"what follows these labels was not read as the person's: {', '.join(strangers[:10])}")
    yield draft


def _add(draft: Draft, role: Role, words: str, at: datetime | None) -> None:
    if role is Role.HUMAN and cline.is_cline(words):
        cline.add_message(draft, words, at)
    elif role is Role.HUMAN:
        draft.user(words, at)
    elif role is Role.TOOL:
        draft.tool(draft.take(""), words, at, looks_failed(words))
    elif role is Role.ASSISTANT and draft.format == "cline":
        cline.add_reply(draft, words, at)
    else:
        draft.say(role, words, at)


def _is_known(label: re.Match[str]) -> bool:
    return label["who"].lower() in _ROLES


def _role(label: re.Match[str]) -> Role | None:
    """A longer name is an assistant's if part of it is, as in "GitHub Copilot". It is never the person's."""
    name = label["who"].lower()
    return _ROLES.get(name) or (Role.ASSISTANT if Role.ASSISTANT in map(_ROLES.get, name.split()) else None)


def _labels(text: str) -> list[re.Match[str]]:
    """Labels outside code, in the style of the first: `user: root` in a pasted file is not a speaker."""
    code, labels = _code(text), list[re.Match[str]]()
    for label in _LABEL.finditer(text):
        while code and code[-1].stop < label.start():
            code.pop()
        if not (code and label.start() in code[-1]) and _is_speaker(label, labels):
            labels.append(label)
    return labels


def _is_speaker(label: re.Match[str], earlier: list[re.Match[str]]) -> bool:
    if not earlier or (_is_known(label) and _style(label) == _style(earlier[0])):
        return _is_known(label)
    ends_person = _role(earlier[-1]) is Role.HUMAN and label["who"].lower() not in _ASIDES
    return ends_person and _style(label)[:2] == _style(earlier[0])[:2] and _is_named(label, earlier[0])


def _is_named(label: re.Match[str], first: re.Match[str]) -> bool:
    """A word in lower case is a key in pasted data, unless the speakers are too, or it opens a paragraph."""
    return not label["who"].islower() or first["who"].islower() or label.string.endswith("\n\n", 0, label.start())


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


def _is_conversation(said: _Said) -> bool:
    if not said:
        return False
    first, words = said[0]
    if first["who"].islower() and not any(" " in words.partition("\n")[0] for _, words in said):
        return False  # Settings, such as "user: root".
    roles = {_role(label) for label, _ in said}
    alone = first.start() == 0 and first["who"] in ("User", "Human", "USER") and words.partition("\n")[0].count(" ") > 1
    return Role.HUMAN in roles and (Role.ASSISTANT in roles or alone or _takes_turns(said))


def _takes_turns(said: _Said) -> bool:
    """Whether a person and one other voice answer each other more than once."""
    names = [label["who"] for label, _ in said]
    return len(names) > 2 and len(set(names[::2])) == len(set(names[1::2])) == 1
