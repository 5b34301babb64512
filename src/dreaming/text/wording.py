"""How a lesson's words stand to its quote's: whether they share a subject, and name it."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dreaming.text.words import UNSPACED, subject, tidy

_DANGLING = re.compile(
    r"^\W*(?:(?:it|they|he|she)\b(?! is (?:\w+ )?(?:to|that)\b)|(?:this|that|these|those) (?:is|are|was"
    r"|should|must|will|one|needs?|does)\b)"
    r"|\b(?:do|use|keep|fix|change|touch|try|run|like|want|add|remove|start|end|follow|apply|using"
    r"|implement) (?:it|that|this|them|those|these)"
    r"(?:\W*$| (?:again|way|instead|one|like|too|as|with|in mind|consistently|from now|going)\b)"
    r"|\b(?:as (?:above|discussed|mentioned)|the (?:above|other one|former|latter)|(?:this|that) (?:way"
    r"|approach|convention|rule|prefix|practice))\b(?!-)"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def weight(found: frozenset[str]) -> float:
    """About how many words these terms are. An unspaced script has a term at every character."""
    return sum(1 / 3 if _UNSPACED.match(term) else 1 for term in found)


def shared(lesson: frozenset[str], source: frozenset[str]) -> frozenset[str]:
    """The lesson's terms that the source has, allowing for a typo or another ending."""
    others = [term for term in source if len(term) > 3 and term.isalpha()]
    return frozenset(term for term in lesson if term in source or (term.isalpha() and _resembles(term, others)))


def _resembles(term: str, others: list[str]) -> bool:
    if len(term) < 4:
        return False
    if any(
        other.startswith(term[:6]) or term.startswith(other) or (len(other) > 5 and other in term) for other in others
    ):
        return True
    return len(term) > 4 and process.extractOne(term, others, scorer=OSA.distance, score_cutoff=1) is not None


def stands_alone(text: str) -> bool:
    """Whether it names its subject. A pronoun is fine after something it can refer to."""
    low = tidy(text).lower()
    if not subject(low) or low.endswith(":") or (len(low.split()) < 2 and not _UNSPACED.search(low)):
        return False
    if low.rstrip(".!").rpartition(" ")[2] in ("the", "a", "an", "and", "or", "your", "our") and low[-1] != ".":
        return False  # It was cut off.
    dangling = _DANGLING.search(low)
    return dangling is None or len(subject(low[: dangling.start()])) >= 2
