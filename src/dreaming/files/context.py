"""What a line of someone's notes needs from the headings above it, and what is not worth a memory."""

import re

from dreaming.text.words import UNSPACED, terms
from dreaming.vocabulary import Kind

_EMPTY = frozenset(
    terms("""rule guideline guide convention note memory lesson learned learning general overview important critical
    key project repository repo context instruction tip practice best misc miscellaneous other about summary
    introduction agent claude gemini codex md index long term preference fact thing team shared common standard
    principle detail information info feedback reference gotcha pitfall decision""")
)
_TOPICS = _EMPTY | frozenset(
    terms("""code coding quality style naming development dev workflow command tool tooling build building running
    test testing git commit pull request pr setup structure organization module architecture documentation
    formatting linting configuration security stack tech dependency package management environment""")
)
_GOVERNS = re.compile(
    r"\b(?:never|not|don['’]?ts?|avoid|forbidden|banned|prohibited|deprecated|off.limits|anti.?patterns?|bad|wrong"
    r"|when|if|before|after|only|unless|no)\b",
    re.I,
)
_ORDER = re.compile(
    r"\W*(?:always|never|do|don['’]t|no|use|run|prefer|avoid|keep|write|add|follow|check|make|put|ask|read|treat"
    r"|push|commit|pin|wrap|update|include|name|call|set|we|all|every)\b",
    re.I,
)
_VERB = re.compile(r"\b(?:is|are|has|have|must|should|can|uses?|lives?|runs?|needs?|requires?|goes|go)\b", re.I)
_POINTS_BACK = re.compile(r"\W*(?:it|its|they|this|these|that|those|otherwise|then|also|but|so|see)\b", re.I)
_SKIPPED_SECTION = re.compile(r"\W*(?:(?:table of )?contents|toc|licen[cs]e|next steps?|to-?dos?)\W*$", re.I)
_BOILERPLATE = re.compile(
    r"this (?:file|document) (?:provides|contains|gives|describes|is)\b.{0,80}\b(?:guidance|instructions|context)"
    r"|(?:last (?:updated|modified)|generated (?:by|with|on)|copyright)\b|(?:todo|tbd|n/a|none(?: yet)?)\W*$"
    r"|(?:@\S+\s*)+$|\[[ x]\] |\(?add (?:your|whatever)\b.{0,60}\bhere",
    re.I,
)
_KINDS = (
    (re.compile(r"\b(?:gotchas?|pitfalls?|traps?|fails?|breaks?|workarounds?|quirks?)\b", re.I), Kind.PITFALL),
    (re.compile(r"\b(?:decisions?|decided|chose)\b", re.I), Kind.DECISION),
    (
        re.compile(r"\b(?:always|never|must|should|do not|don't|prefer|avoid|rules?|conventions?)\b", re.I),
        Kind.CONVENTION,
    ),
)


def label(text: str) -> str:
    """A heading or lead-in without its numbering, emoji and colon."""
    return re.sub(r"^(?:[^\w`(\[\"'.@/~]+|\d{1,2}[.)] )+", "", text).rstrip(":： ")


def is_skipped(headings: list[str]) -> bool:
    return any(_SKIPPED_SECTION.match(heading) for heading in headings)


def is_boilerplate(text: str) -> bool:
    return bool(_BOILERPLATE.match(text.lstrip("_*> ")))


def is_sentence(text: str) -> bool:
    words = len(text.split())
    return (words >= 2 and bool(_ORDER.match(text))) or (words >= 4 and bool(_VERB.search(text))) or words >= 12


def points_back(text: str) -> bool:
    return bool(_POINTS_BACK.match(text))


def says_something(text: str) -> bool:
    bare = re.sub(r"\[REDACTED[^\]]*\]", "", text)
    return len(re.findall(rf"[{UNSPACED}]|\w+", bare)) >= 2


def with_context(text: str, title: str, headings: list[str], leads: list[str]) -> str:
    """A sentence under a general heading stays as it is, so that the same lesson from a session is recognised."""
    alone = is_sentence(" ".join([*leads, text])) and not points_back(leads[0] if leads else text)
    said = set(terms(" ".join([*leads, text])))
    needed = [one for one in headings if _adds(one, said, _TOPICS if alone else _EMPTY)][-2:]
    only_context = not (headings or alone or ".md" in title)
    if _GOVERNS.search(title) or (only_context and _adds(title, said, _EMPTY)):
        needed.insert(0, title)
    context = " > ".join(filter(None, [*needed, *leads]))
    return f"{context}: {text}" if context else text


def _adds(heading: str, said: set[str], general: frozenset[str]) -> bool:
    return bool(_GOVERNS.search(heading) or set(terms(heading)) - general - said)


def kind_of(text: str, headings: list[str]) -> Kind:
    about = " ".join([*headings[-1:], text])
    plain = Kind.CONVENTION if _ORDER.match(text) else Kind.FACT
    return next((kind for pattern, kind in _KINDS if pattern.search(about)), plain)
