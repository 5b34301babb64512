"""What a session really holds: the commands, paths and numbers in it, and what it was only told."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from dreaming.text.anchors import anchors
from dreaming.text.language import NUMBERS
from dreaming.text.words import subject
from dreaming.transcripts.model import Action, Role, Turn

_INSTRUCTIONS = re.compile(
    r"\b(?:AGENTS|CLAUDE|GEMINI|MEMORY|SOUL|copilot-instructions)\.md\b|\.cursorrules|\bdreaming (?:recall"
    r"|list|resume|show)"
)
_RECALL = re.compile(r"dreaming|recall|memory_(?:search|get)|search_memor", re.I)
_NUMBER = re.compile(r"(?<![\d.])\d+(?:\.\d+)*")
_PLACEHOLDER = re.compile(r"<[^<>]*>|\{[^{}]*\}|\.{3}|…|\b[A-Z](?:\.[A-Z])+\b")
_LITERAL = re.compile(r"`([^`]+)`|(https?://[^\s`\"')]*[\w/>}]|(?<![\w-])--[a-z][\w-]+|\b[A-Z]+_[A-Z_]+\b)")


def is_told(turn: Turn) -> bool:
    """Injected text, or a tool call that only fetched instructions or memories."""
    if turn.call is None or turn.failed or turn.call.action is Action.EDIT:
        return turn.role is Role.INJECTED
    return bool(_RECALL.search(turn.call.name) or _INSTRUCTIONS.search(turn.call.input[:200]))


class SessionFacts:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns

    @cached_property
    def _texts(self) -> list[str]:
        return [turn.full_text.lower() for turn in self._turns if turn.role is not Role.INJECTED]

    @cached_property
    def _told(self) -> list[frozenset[str]]:
        """Each passage of the injected text, as terms. A rule may wrap, so a passage is two lines."""
        texts = dict.fromkeys(turn.text for turn in self._turns if is_told(turn))
        lines = [subject(line) for text in texts for line in re.split(r"\n+|(?<=[.。]) ", text[:200_000])]
        return [one | two for one, two in zip(lines, [*lines[1:], frozenset()][: len(lines)], strict=True)]

    def told(self, about: frozenset[str]) -> frozenset[str]:
        """The most of these terms that one injected passage has."""
        return max((about & passage for passage in self._told), key=len, default=frozenset())

    def missing(self, text: str) -> Iterator[str]:
        """The commands, paths and numbers of a text that the session does not have."""
        named = anchors(text)
        literals = [span or bare for span, bare in _LITERAL.findall(text)]
        for literal in dict.fromkeys([*named.commands, *named.paths, *literals]):
            words = [
                word.strip("'\"").removeprefix("./").removeprefix("~/").rstrip("/")
                for word in _PLACEHOLDER.sub(" ", literal).lower().split()
            ]
            if not any(all(word in turn for word in words) for turn in self._texts):
                yield literal
        for number in _NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3})", "", text)):
            if not self._has_number(number):
                yield number

    def _has_number(self, number: str) -> bool:
        spellings = [re.escape(number)]
        if number.isdigit() and len(number) < 16:
            value = int(number)
            spellings += [f"{value:,}".replace(",", "[,. _]"), *([f"{value // 1000}k"] if value % 1000 == 0 else [])]
            spellings += [rf"(?<![a-z]){word}(?![a-z])" for word, digits in NUMBERS.items() if digits == number]
        pattern = re.compile(rf"(?<!\d)(?:{'|'.join(spellings)})(?!\d)")
        likely = (turn for turn in self._texts if number in turn)
        return any(map(pattern.search, likely)) or any(pattern.search(turn[:2000]) for turn in self._texts)
