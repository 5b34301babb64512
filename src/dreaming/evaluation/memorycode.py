"""MemoryCode's dialogues: a mentor gives coding rules, and changes some of them in later sessions."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from dreaming.errors import BadInput
from dreaming.evaluation import forms
from dreaming.evaluation.forms import Text

_LITERAL = re.compile(r"'@?([^'\s]+)'|\b(UPPERCASE|CamelCase|snake_case|digit)\b")
_ARGUMENT = r"(?:arg(?:ument)?|param(?:eter)?)"
_SUBJECTS = {
    "function": rf"\bfunction(?!s?'?s? {_ARGUMENT})",
    "function argument": rf"\b{_ARGUMENT}s?\b",
    "annotation": r"annotat|type hint",
    "import": r"\bimport|\bmodule",
    "decorator": "",
}
"""How people name a rule's subject, where that is not just its own word."""


class _People(BaseModel):
    mentor: Text
    mentee: Text


class _Session(BaseModel):
    text: Text


class _Dialogue(BaseModel):
    context: _People
    instructions: list[list[tuple[int, int] | Literal[-1]]]
    sessions: list[_Session]


class _Topic(BaseModel):
    id: int
    text: list[Text]
    regex: list[tuple[Text, Any]]


class _Topics(BaseModel):
    instructions: list[_Topic]


@dataclass(frozen=True)
class Rule:
    text: str
    subject: str

    def matches(self, text: str) -> bool:
        """The memory names the rule's subject, and its value if it has one, as a whole word."""
        words = [self.subject] if self.subject in _SUBJECTS else self.subject.split()
        patterns = [_SUBJECTS.get(word, rf"\b{re.escape(word)}") for word in words]
        if literal := _LITERAL.search(self.text):
            patterns.append(rf"(?<!\w){re.escape(literal[1] or literal[2])}(?!\w)")
        return all(re.search(pattern, text, re.I) for pattern in patterns)


@dataclass(frozen=True)
class Dialogue:
    name: str
    sessions: list[list[dict[str, str]]]
    """Message lists, in which the mentor is the user."""
    rules: dict[Rule, list[Rule]]
    """Each rule that holds at the end, with those that it replaced."""


def dialogues(folder: Path) -> list[Dialogue]:
    paths = sorted([*folder.glob("dialogue_*.json"), *folder.glob("memorycode/dialogue_*.json")])
    rules = {parent: _rules(parent / "topics.json") for parent in {path.parent for path in paths}}
    return [_dialogue(path, path.relative_to(folder).as_posix(), rules[path.parent]) for path in paths]


def _rules(path: Path) -> dict[tuple[int, int], Rule]:
    return {
        (topic.id, variant): Rule(text, subject)
        for topic in forms.document(path, _Topics).instructions
        for variant, (text, (subject, _)) in enumerate(zip(topic.text, topic.regex, strict=False))
    }


def _dialogue(path: Path, name: str, rules: dict[tuple[int, int], Rule]) -> Dialogue:
    dialogue = forms.document(path, _Dialogue)
    versions: dict[int, list[Rule]] = {}
    for given in (one for session in dialogue.instructions for one in session if isinstance(one, tuple)):
        if given not in rules:
            raise BadInput(f"{path}: `instructions` names the rule {list(given)}, which topics.json lacks.")
        versions.setdefault(given[0], []).append(rules[given])
    sessions = [_messages(session.text, dialogue.context) for session in dialogue.sessions]
    if [] in sessions:
        raise BadInput(f"{path}: `sessions.{sessions.index([])}.text`: no line starts with a speaker's name.")
    history = {said[-1]: [rule for rule in dict.fromkeys(said) if rule != said[-1]] for said in versions.values()}
    return Dialogue(name, sessions, history)


def _messages(text: str, people: _People) -> list[dict[str, str]]:
    roles = {people.mentor: "user", people.mentee: "assistant"}
    _, *pieces = re.split(rf"(?m)^[ *]*({'|'.join(map(re.escape, roles))})\**:\**", text)
    said = zip(pieces[::2], pieces[1::2], strict=True)
    return [{"role": roles[name], "content": words.strip()} for name, words in said]
