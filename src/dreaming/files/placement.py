"""Which one file a memory belongs in."""

import re

from dreaming.files.exchange import Export
from dreaming.files.folder import MEMORY_FILES
from dreaming.vocabulary import Kind

SKILL = "SKILL.md"
_RULE = re.compile(
    r"\b(?:never|always|must|do not|don['’]t|should(?:n['’]t| not)|off.limits|forbidden|hands off|no.touch)\b"
    r"|^(?:no|only|avoid|ask|leave)\b",
    re.I,
)
_STACK_OR_STYLE = re.compile(
    r"^(?:we |please )?(?:always )?(?:use|prefer)\b|\b(?:written|built) (?:in|with|on)\b"
    r"|\b(?:stack|framework|style|indent\w*|tabs|semicolons|naming|(?:camel|snake|kebab|pascal).?case|docstrings?"
    r"|type (?:hints|annotations)|(?:single|double) quotes|formatter|linter|line length|package manager)\b",
    re.I,
)
_DESCRIBES = re.compile(r"(?:the|our|this|a|an)\b(?!.*\b(?:should|needs? to|ha(?:s|ve) to)\b)", re.I)


def home_of(memory: Export) -> str:
    if memory.typed_in in MEMORY_FILES:
        return memory.typed_in
    if memory.kind is Kind.PROCEDURE:
        return SKILL
    if (
        memory.vouched
        and memory.kind in (Kind.CONVENTION, Kind.PREFERENCE, Kind.DECISION)
        and _RULE.search(memory.text)
    ):
        return "AGENTS.md"
    if memory.kind is Kind.PREFERENCE or (
        memory.kind in (Kind.CONVENTION, Kind.FACT) and _STACK_OR_STYLE.search(memory.text)
    ):
        return "SKILLS.md"
    is_rule = memory.kind is Kind.CONVENTION and not _DESCRIBES.match(memory.text)
    return "AGENTS.md" if memory.vouched and is_rule else "MEMORY.md"
