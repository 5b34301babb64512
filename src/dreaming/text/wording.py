"""How a lesson's words stand to its quote's: the same subject, the same way round, the same language."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from dreaming.text.words import UNSPACED, terms, tidy, wordset

_FRAMING = frozenset(
    terms("""user person project repo repository codebase team prefer preference want like need make sure
    ensure rule convention remember forget going forward future thing way ok okay yeah thanks actually just
    really let get said told avoid longer anymore one ever siempre nunca usa usar immer niemals toujours
    jamais sempre всегда никогда""")
)
_AHEAD = (
    r"\b(?:not(?! (?:only|just|forget))|never(?! forget)|no(?! (?:\w+ ){0,6}sempre)|avoid\w*|stop|dislikes?"
    r"|hates?|instead of"
    r"|rather than|without|free of|out of|nor|nunca|jamás|evita\w*|en (?:vez|lugar) de|em vez de|não|non|mai"
    r"|invece di"
    r"|(?:an)?statt"
    r"|kein\w*|pas|jamais|au lieu d\w*|geen|не|нет|никогда|нельзя|вместо|لا)\b|不要|不用|不能|不得|不应|不是"
    r"|不使用|不再|禁止|避免|勿|别用"
)
_ANYWHERE = re.compile(
    r"\b(?:forbid\w*|banned|prohibi\w+|disallowed|off.limits|not (?:allowed|permitted)|(?:be|are|is) (?:not"
    r"|never|avoided)"
    r"|(?:must|should|may) (?:not|never) be|nicht|nie|niemals|verboten|vermeide\w*|niet|nooit|interdit\w*"
    r"|запрещ\w+|नहीं|मत|asla)\b"
    r"|ない|ません|ではなく|使わず|禁止$|마세요|말고|않|금지"
)
_LEAVES = re.compile(r"\b(?:switch|mov|migrat)\w* (?:away )?from (\S+) to ")
_NEGATION = re.compile(_AHEAD)
_CLAUSES = re.compile(
    r"[,;:.!?()](?:\s|$)|[，；]|(?<=[^\x00-\u2fff])[,;]|\s-\s|\s(?:but|so|because|since"
    r"|and(?= use| always| keep))\b"
)
_HEDGED = re.compile(
    r"\b(?:without|unless|until|only|except|(?:more|less|\w+er) than|over|exceed\w*|skip\w*|ohne|sin|sans|sem"
    r"|без)\b"
)
_DANGLING = re.compile(
    r"^\W*(?:(?:it|they|he|she)\b(?! is (?:\w+ )?(?:to|that)\b)|(?:this|that|these|those) (?:is|are|was"
    r"|should|must|will|one|needs?|does)\b)"
    r"|\b(?:do|use|keep|fix|change|touch|try|run|like|want|add|remove|start|end|follow|apply|using"
    r"|implement) (?:it|that|this|them|those|these)"
    r"(?:\W*$| (?:again|way|instead|one|like|too|as|with|in mind|consistently|from now|going)\b)"
    r"|\b(?:as (?:above|discussed|mentioned)|the (?:above|other one|former|latter)|(?:this|that) (?:way"
    r"|approach|convention|rule|prefix|practice))\b(?!-)"
)
_FUNCTION_WORDS = {
    "English": wordset("the and with for always never must should not use of to this that are instead be before when"),
    "Spanish": wordset("el los las siempre nunca usa usar con para y del en que este debe por una antes"),
    "Portuguese": wordset("os sempre nunca usar com para não em que este neste deve por uma antes ao"),
    "Italian": wordset("il gli sempre mai usa usare con per non che questo deve di una prima"),
    "French": wordset("le les toujours jamais utilise utiliser avec pour et pas dans que doit des une du avant"),
    "German": wordset(
        "der das immer nie niemals nicht mit für und statt verwende verwenden muss ein eine bitte vor wir"
    ),
    "Dutch": wordset("het altijd nooit niet met voor gebruik moet een van geen"),
}
_ROMANCE = {"Spanish", "Portuguese", "Italian"}
_UNSPACED = re.compile(f"[{UNSPACED}]")
_CODE = re.compile(r"`[^`]*`|\"[^\"]*\"|(?<![!-~])[!-~]*?[/_=\\][!-~]*")


@lru_cache(maxsize=4096)
def subject(text: str) -> frozenset[str]:
    """The terms that say what a statement is about."""
    return frozenset(terms(text)) - _FRAMING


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


@lru_cache(maxsize=4096)
def polarity(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms that a statement affirms, and those that it negates."""
    affirmed: set[str] = set()
    negated: set[str] = set()
    low = _LEAVES.sub(r"not \1, ", tidy(text).lower())
    for clause in _CLAUSES.split(re.sub(r"\bno\b", "em", low) if re.search(r"\bsempre\b|[ãõ]", low) else low):
        mark = _NEGATION.search(clause)
        cut = 0 if _ANYWHERE.search(clause) else mark.start() if mark else len(clause)
        affirmed |= subject(clause[:cut])
        negated |= subject(_NEGATION.sub(" ", _ANYWHERE.sub(" ", clause[cut:])))
    return frozenset(affirmed), frozenset(negated)


def inverts(lesson: str, source: str) -> bool:
    """Whether the lesson asks for what its source forbids, or forbids what it asks for."""
    (yes, no), (said_yes, said_no) = polarity(lesson), polarity(source)
    if _HEDGED.search(tidy(f"{lesson} {source}").lower().replace("rather than", "")):
        # "Never push without tests" is "Always test before pushing", so only the same words make a flip.
        hedges = _marks(_HEDGED, lesson)
        flipped = bool(_marks(_NEGATION, lesson) - hedges) != bool(_marks(_NEGATION, source) - hedges)
        return flipped and yes | no == said_yes | said_no and hedges == _marks(_HEDGED, source)
    lifted, banned = (said_no - said_yes) & (yes - no), (said_yes - said_no) & (no - yes)
    if lifted and banned and len(lifted | banned) > len(no & said_no):
        return True
    if not no:
        ordered = bool(re.search(r"^(?:use|run)\b|\b(?:always|must|should|prefers?|may|can)\b", lesson, re.I))
        own = said_no - said_yes
        return bool(lifted) and len(lifted) * 3 > len(own) * 2 and (ordered or len(yes - said_no - said_yes) <= 1)
    return len(banned) * 2 >= len(no) and not no & said_no and not yes & said_yes


def _marks(pattern: re.Pattern[str], text: str) -> set[str]:
    return set(pattern.findall(tidy(text).lower()))


def stands_alone(text: str) -> bool:
    """Whether it names its subject. A pronoun is fine after something it can refer to."""
    low = tidy(text).lower()
    if not subject(low) or low.endswith(":") or (len(low.split()) < 2 and not _UNSPACED.search(low)):
        return False
    dangling = _DANGLING.search(low)
    return dangling is None or len(subject(low[: dangling.start()])) >= 2


def changes_language(lesson: str, source: str) -> bool:
    ours, theirs = _scripts(lesson), _scripts(source)
    if ours != theirs:
        # Names and quoted strings cross scripts, so a script counts only where it carries the sentence.
        return (
            not ours & theirs
            and not (theirs and _language(source) == "English")
            and not (ours and _language(lesson) == _language(source) == "English")
        )
    languages = {_language(lesson), _language(source)}
    return not ours and "" not in languages and len(languages) > 1 and not languages <= _ROMANCE


def _scripts(text: str) -> set[str]:
    """The scripts other than Latin that a good part of the prose is in."""
    letters = [letter for letter in _CODE.sub(" ", text[:1000]) if letter.isalpha()]
    names = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
    return {name for name, count in names.items() if name != "LATIN" and count > 1 and count * 8 > len(letters)}


def _language(text: str) -> str:
    """Empty unless one language clearly has most of the function words."""
    words = set(re.findall(r"[^\W\d]+", _CODE.sub(" ", text[:1000]).lower()))
    scores = Counter({name: len(words & known) for name, known in _FUNCTION_WORDS.items()})
    (name, best), english = scores.most_common(1)[0], scores["English"]
    rival = max(score for other, score in scores.items() if other != "English") if name == "English" else english
    return name if best >= 2 and best >= 2 * rival + 1 else ""
