"""Negation: the words that deny, and what a statement affirms and denies with them."""

import re
from functools import lru_cache

from dreaming.text.words import UNSPACED, subject, tidy, wordset

_LEADING = wordset("""
    not never no kein keine keinen keiner pas jamais nunca jamás não non mai geen inte не нет никогда ні لا لن ليس לא
    δεν μην không tidak jangan 不要 不能 不得 不可 不 没有 没 别 勿 ไม่
""")
_TRAILING = wordset("nicht nie niemals niet nooit नहीं मत değil ません ない 않 안 못 마세요")
"""In these languages the denial may stand anywhere in its clause."""
NEGATIONS = _LEADING | _TRAILING
"""A plain "not": taking it out leaves the opposite statement."""
_REFUSING = wordset("""
    without forbid forbids ban nobody nothing none neither refrain stop sin sans ohne sem senza нельзя без
    禁止 严禁 避免 无需 ห้าม
""")
_REFUSED = wordset("""
    forbidden prohibited banned disallowed unsupported unnecessary verboten prohibido interdit proibido запрещено 금지
""")
PROHIBITIONS = _REFUSING | _REFUSED | wordset("skip dropped 禁 无 未 없")
"""Negative in sense, but not a plain "not"."""


def _any_of(words: frozenset[str]) -> str:
    """One character of an unspaced script is part of too many other words."""
    unspaced = sorted((word for word in words if re.match(f"[{UNSPACED}]", word)), key=len, reverse=True)
    return "|".join([rf"\b(?:{'|'.join(sorted(words - set(unspaced)))})\b", *(w for w in unspaced if len(w) > 1)])


_AHEAD = re.compile(
    rf"(?!not (?:only|just|forget)|never forget|no (?:\w+ ){{0,6}}sempre)(?:{_any_of(_LEADING | _REFUSING)})"
    r"|\b(?:avoid\w*|dislikes?|hates?|instead of|rather than|free of|out of|nor|evita\w*|en (?:vez|lugar) de|em vez de"
    r"|invece di|(?:an)?statt|au lieu d\w*|вместо)\b|不[用应是使再]|别用|勿"
)
"""These deny the rest of their clause."""
_THROUGHOUT = re.compile(
    rf"{_any_of(_TRAILING | _REFUSED)}|\b(?:off.limits|(?:be|are|is) (?:not|never|avoided|no longer)"
    r"|(?:must|should|may) (?:not|never) be)\b|ではなく|使わず|禁止$|말고|않"
)
"""These deny their whole clause."""
_LEAVES = re.compile(r"\b(?:switch|mov|migrat)\w* (?:away )?from (\S+) to ")
_CLAUSES = re.compile(
    r"[,;:.!?()](?:\s|$)|[，；]|(?<=[^\x00-\u2fff])[,;]|\s-\s|\s(?:but|so|because|since|and(?= use| always| keep))\b"
)
_HEDGED = re.compile(
    r"\b(?:without|unless|until|only|except|(?:more|less|\w+er) than|over|exceed\w*|skip\w*|ohne|sin|sans|sem|без)\b"
)
_GONE = re.compile(r"\b(?:fail(?:s|ed)?|removed?|deleted?|dropped|replace[ds]|deprecated|gone)\b")


def is_negated(text: str) -> bool:
    return any(denied for _, denied in _clauses(text))


def recommends(text: str, thing: str) -> bool:
    """Whether some clause names the thing, and neither denies it nor says that it fails or is gone."""
    clauses = (affirmed for affirmed, _ in _clauses(re.sub(r" over ", " not ", text)))
    return any(thing.lower() in clause and not _GONE.search(clause) for clause in clauses)


def _clauses(text: str) -> list[tuple[str, str]]:
    """Each clause in lower case, as the part that is affirmed and the part that is denied."""
    low, parts = _LEAVES.sub(r"not \1, ", tidy(text).lower()), []
    # In Portuguese, "no" means "in the".
    for clause in _CLAUSES.split(re.sub(r"\bno\b", "em", low) if re.search(r"\bsempre\b|[ãõ]", low) else low):
        mark = _AHEAD.search(clause)
        cut = 0 if _THROUGHOUT.search(clause) else mark.start() if mark else len(clause)
        parts.append((clause[:cut], clause[cut:]))
    return parts


@lru_cache(maxsize=4096)
def polarity(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms that a statement affirms, and those that it denies."""
    clauses = _clauses(text)
    denied = (_AHEAD.sub(" ", _THROUGHOUT.sub(" ", part)) for _, part in clauses)
    return subject(" ".join(part for part, _ in clauses)), subject(" ".join(denied))


def inverts(lesson: str, source: str) -> bool:
    """Whether the lesson asks for what its source forbids, or forbids what it asks for."""
    (yes, no), (said_yes, said_no) = polarity(lesson), polarity(source)
    if _HEDGED.search(tidy(f"{lesson} {source}").lower().replace("rather than", "")):
        # "Never push without tests" is "Always test before pushing", so only the same words make a flip.
        hedges = _marks(_HEDGED, lesson)
        flipped = bool(_marks(_AHEAD, lesson) - hedges) != bool(_marks(_AHEAD, source) - hedges)
        return flipped and yes | no == said_yes | said_no and hedges == _marks(_HEDGED, source)
    lifted, banned = (said_no - said_yes) & (yes - no), (said_yes - said_no) & (no - yes)
    if lifted and banned and len(lifted | banned) > len(no & said_no):
        return True
    if not no:
        ordered = bool(re.search(r"^(?:use|run)\b|\b(?:always|must|should|prefers?|may|can)\b", lesson, re.I))
        own = said_no - said_yes
        return bool(lifted) and len(lifted) * 3 > len(own) * 2 and (ordered or len(yes - said_no - said_yes) <= 1)
    if not said_no and is_negated(source):
        return False  # "It is not needed" denies something that code cannot name.
    return len(banned) * 2 >= len(no) and not no & said_no and not yes & said_yes


def _marks(pattern: re.Pattern[str], text: str) -> set[str]:
    return set(pattern.findall(tidy(text).lower()))
