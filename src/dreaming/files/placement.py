"""Which one file an entry belongs in."""

import re

from dreaming.files.exchange import Export
from dreaming.files.folder import ENTRY_FILES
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


def home_of(entry: Export) -> str:
    if entry.typed_in in ENTRY_FILES:
        return entry.typed_in
    if entry.kind is Kind.PROCEDURE:
        return SKILL
    if entry.vouched and entry.kind in (Kind.CONVENTION, Kind.PREFERENCE, Kind.DECISION) and _RULE.search(entry.text):
        return "AGENTS.md"
    if entry.kind is Kind.PREFERENCE or (
        entry.kind in (Kind.CONVENTION, Kind.FACT) and _STACK_OR_STYLE.search(entry.text)
    ):
        return "SKILLS.md"
    is_rule = entry.kind is Kind.CONVENTION and not _DESCRIBES.match(entry.text)
    return "AGENTS.md" if entry.vouched and is_rule else "MEMORY.md"
