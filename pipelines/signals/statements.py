"""The few things that code can tell of a person's sentence from its form. All else is the model's to judge."""

import re
from enum import StrEnum


class Signal(StrEnum):
    STANDING = "standing"
    """An order that says of itself that it lasts: "always ...", "never ...", "from now on ..."."""
    WITHDRAWAL = "withdrawal"
    FIX = "fix"
    """A command failed, and worked with a changed flag, variable or wrapper, or after a setup step."""
    OBSTACLE = "obstacle"
    """The environment refused a call, and no fix was seen."""
    FAILURE = "failure"
    """Any other failed call, such as a red test."""


def _any(*patterns: str) -> re.Pattern[str]:
    """The patterns are in lower case, as `plain` gives a sentence."""
    return re.compile("|".join(patterns))


HENCEFORTH = r"\b(?:from now on|(?<!keep )going forward)"
_OPENS = r"(?:^|[,;:–—] ?|\s- )[\"*(]*(?:(?:and|but|so|also|please|just),? )*(?:(?:we|you)(?: must| should)? )?"
_STANDING = _any(rf"{_OPENS}(?:always|never) (?!mind\b|\w+(?:[^e]ed|[^r]ing)\b)[\w`]", rf"{HENCEFORTH}\b")
_LASTING = _any(HENCEFORTH, r"\b(?:always|never(?! ?mind)|whenever|every time|by default)\b")
_WITHDRAWS = _any(
    r"\b(?:forget|ignore|disregard) (?:about )?(?:(?:the|that|my|our) (?:\S+ ){0,3}rule|what i (?:said|told you))",
    r"\bno longer\b|(?:\bnot|n't) .*\bany ?more\b|\b(?:is|are) (?:unnecessary|not (?:needed|necessary))",
)
_ONE_OFF = _any(
    r"\b(?:for now|for the moment|right now|this once|this time|temporarily|until i|yet(?=\W*$)"
    r"|(?:for|in|on) this (?:one|pr|task|run|session|commit|change|chat))\b"
)
_TASK = _any(
    r"^\W*(?:(?:ok|okay|now|yes|and|also|then|please|just|can you|could you|let'?s),? )*"
    r"(?:add|fix|rename|create|build|implement|update|change|move|remove|delete|open|commit|push|merge)\b"
)
_GENERAL = _any(
    r"\b(?:all|every|each|any|when|before|after|unless|only|because|since|not|don'?t|instead|rather|must|should)\b",
    # A plural with no article is a class of things: "Commit migrations separately".
    r"(?:^\w+|\bfor|\bto) (?:(?!(?:the|a|an|my|our|this|these|those)\b)[\w-]+ ){0,2}(?!this\b)[a-z]{2,}[^su ]s\b",
)
_ASKS = _any(
    r"[?？؟]\W*$|[吗か]\W*$",
    r"^\W*(?:(?:why|how|what|where|which) (?:do|does|did|is|are|would|should|can|about)|(?:do|should"
    r"|can) (?:i|we)"
    r"|is (?:it|there|this|that)|does|did|are (?:you|we|there))\b",
)
_POLITE = _any(r"^\W*(?:please )?(?:can|could|would|will) you\b")
_TAG = _any(r", (?:ok|okay|alright|got it|understood)\?$")
_UNSURE = _any(r"\b(?:maybe|perhaps|i wonder|not sure|what if|suppose|imagine|pretend)\b|(?:^|\s)/s\b")
_OFF_THE_RECORD = _any(
    r"\boff the record\b|\b(?:don'?t|do not|never) (?:remember|memori[sz]e) (?:this|that|it)\b",
    r"\b(?:don'?t|do not|never) (?:save|store|keep|put|add|write) (?:this|that|it) (?:in|to) (?:your )?memory\b",
)


def plain(sentence: str) -> str:
    return " ".join(sentence.lower().replace("’", "'").split())


def signal_of(sentence: str) -> Signal | None:
    text = plain(sentence)
    signal = Signal.WITHDRAWAL if _WITHDRAWS.search(text) else Signal.STANDING if _STANDING.search(text) else None
    return None if signal is None or is_question(text) or is_unsure(text) else signal


def is_off_the_record(text: str) -> bool:
    return bool(_OFF_THE_RECORD.search(plain(text)))


def is_question(sentence: str) -> bool:
    """An order in a question's form, such as "Can you always use tabs?", is not one."""
    text = plain(sentence)
    return bool(_ASKS.search(text)) and not (_TAG.search(text) or (_POLITE.search(text) and _LASTING.search(text)))


def is_unsure(sentence: str) -> bool:
    return bool(_UNSURE.search(plain(sentence)))


def is_one_off(sentence: str) -> bool:
    """Whether it limits itself to the task at hand, or is a bare task with nothing general about it."""
    text = plain(sentence)
    if _ONE_OFF.search(text):
        return not re.search(rf"{HENCEFORTH}|\bnot (?:just|only)\b", text)
    return bool(_TASK.search(text)) and not (_GENERAL.search(text) or _LASTING.search(text))
