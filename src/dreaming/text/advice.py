"""Whether a statement recommends a thing that it names, or warns of it."""

import re

_BREAK = re.compile(r"(?i)(?<=[,;:.!?])\s+|\s+(?=(?:not|never|instead of|rather than|so|then|because|over)\b)")
_WARNS = re.compile(
    r"(?i)\b(not|never|no|avoid|instead of|rather than|over|without|fail(s|ed)?|removed?|deleted?|dropped|replace[ds]|"
    r"banned|forbidden|deprecated|gone)\b|n['’]t\b"
)


def recommends(text: str, thing: str) -> bool:
    """True when some clause names the thing and does not warn, forbid or say that it is gone."""
    return any(thing.lower() in clause.lower() and not _WARNS.search(clause) for clause in _BREAK.split(text))
