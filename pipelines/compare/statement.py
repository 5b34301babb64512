"""A statement read as a row of words, each with the part that it plays."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache

from dreaming.pipelines.compare import lexicon
from dreaming.pipelines.compare.lexicon import INSTEAD, NOT
from dreaming.text.language import NUMBERS, is_english
from dreaming.text.negation import NEGATIONS, PROHIBITIONS
from dreaming.text.words import UNSPACED, american, fold, literals, tidy, wordset


class Part(Enum):
    PAUSE = auto()
    GLUE = auto()
    PLAIN = auto()
    NAME = auto()
    CODE = auto()
    NUMBER = auto()


@dataclass(frozen=True)
class Word:
    text: str
    key: str
    """Equal only for spellings of one word."""
    root: str
    """Also equal for its inflections and synonyms."""
    part: Part

    @property
    def is_value(self) -> bool:
        return self.part in (Part.NAME, Part.CODE, Part.NUMBER)

    @cached_property
    def is_content(self) -> bool:
        return self.part not in (Part.PAUSE, Part.GLUE)

    @cached_property
    def prohibits(self) -> bool:
        return self.among(PROHIBITIONS)

    def among(self, words: frozenset[str]) -> bool:
        return self.part is not Part.CODE and (self.key in words or self.text.lower() in words)


Words = Sequence[Word]


@dataclass(frozen=True)
class Statement:
    words: tuple[Word, ...]
    head: tuple[Word, ...]
    """The words before any reason or further sentence."""
    change: int | None
    """Where among the words a cue such as "now" stood."""
    replaces: bool
    """Whether that cue was "instead"."""
    english: bool

    @property
    def tail(self) -> Words:
        return self.words[len(self.head) :]


_OPENER = re.compile(
    r"^(?:(?:no|nope|yes|ok|okay|actually|wait|sorry|oh|also|again|firstly|correction|update|нет|nein|non)\s*[,:!.]\s+"
    r"|(?:no|nope) - |(?:remember|note) (?:that|to) |(?:make|be) sure (?:to|that|you) |不对?,\s*)+",
    re.I,
)
_REWRITES = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (r"\b(?:in|for) this (?:repo|repository|project|codebase)\b,?", ""),
        (r"^th(?:is|e) (?:project|repo) (?=uses)", ""),
        (r"\b(?:from now on|(?:going|moving) forward|from here on)\b,?", "now"),
        (
            r"^(now )?(?:i|we)(?: want| need| expect|'d like| would like) you to "
            r"(?:(?:ensure|make sure) (?:that )?you )?",
            r"\1",
        ),
        (r"^we (?:have )?(?:switched|migrated|moved) from (\S+) to ([^\s,;]*[^\s,;.])", r"use \2 instead of \1"),
        (r"^(?:we (?:have )?)?(?:switch|switched) from (\S+) to ([^\s,;]*[^\s,;.])", r"use \2 instead of \1"),
        (r"^we (?:have )?replaced (\S+) with ([^\s,;]*[^\s,;.])", r"use \2 instead of \1"),
        (r"^(?:do not|never) use (\S+?)[,;.] use (\S+?)(?: instead)?\.?$", r"use \2 instead of \1"),
        (r"\b(?:stop|stopped|avoid) using\b|^avoid\b(?! \w+ing\b)", "not use"),
        (r"^avoid\b|\bno longer\b", "not"),
        (r"\bfree (?:of|from)\b", "without"),
        (r"\bgo with\b|\bstick (?:to|with)\b", "use"),
        (r"\bprefers? (.{1,60}?) over\b", r"prefer \1 instead of"),
        (r"\bprefers? (?!to\b)(\S+(?: \S+)?) to (?=\S+(?: \S+)?$)", r"prefer \1 instead of "),
        (r",? (?:rather than|instead of|and not)\b|, not\b|^(?:rather than|instead of)\b", " 而不是 "),
        (r"(?<= )a(?=[.,]|$| (?:as|and|or|is|to|for|in)\b)", "`a`"),
        (r"(?<!not )\b(?:has|have) to\b", "must"),
        (r"\b(?:we|you|i) (?=(?:use|prefer|always|never|not|should|must|do not|now)\b)", ""),
        (r"\bn'(?=\w)|\bne (?=\S+ (?:pas|jamais)\b)", ""),
    )
]
_PHRASES = sorted(
    (
        word
        for word in NEGATIONS.union(
            PROHIBITIONS, lexicon.CLAUSES, lexicon.EXCEPTIONS, lexicon.REASONS, lexicon.CHANGES
        ).union(lexicon.CONTRASTING)
        if re.match(f"[{UNSPACED}]", word)
    ),
    key=lambda word: (-len(word), word),
)
_NUMERALS = "[零一二两三四五六七八九十百千万]+"
_KATAKANA = "[\u30a1-\u30fa\u30fc]+"
_CHUNK = re.compile("|".join([*_PHRASES, _NUMERALS, _KATAKANA, f"[{UNSPACED}]", rf"[^\s{UNSPACED}]+"]))
_EDGES = re.compile(r"([(,;]*)(.*?)([,;:.!?]*|(?<!\()\)[,;:.!?]*)")
_PROSE = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u064b-\u065f\u0900-\u0eff'])+")
_NOT_PLURAL = wordset("https ftps sftps rediss news windows")
_STOPS = wordset("; . ! -")
_ADDING = wordset("and using which with")


@lru_cache(maxsize=2048)
def read(text: str) -> Statement:
    words: list[Word] = []
    change, replaces, english = None, False, is_english(text)
    for word in _measured(list(_words(_reworded(text), english))):
        negated = bool(words) and words[-1].key == NOT
        if word.among(lexicon.CHANGES) and not (words and words[-1].key in ("for", "until", "right")):
            change, replaces = len(words), replaces or word.key == "instead"
        elif word.is_value or word.key not in lexicon.FILLERS or (negated and word.key in ("always", "just")):
            words.append(word)
    while words and words[-1].part is Part.PAUSE:
        words.pop()
    end = next((at for at in range(1, len(words)) if opens_addition(words[at : at + 2])), len(words))
    return Statement(tuple(words), tuple(words[:end]), change, replaces, english)


def opens_addition(words: Words) -> bool:
    """Whether these words start a reason or a further clause, and so leave what came before as it is."""
    first, *rest = words
    if first.part is Part.PAUSE:
        return first.key in _STOPS or (first.key == "," and bool(rest) and rest[0].among(lexicon.REASONS | _ADDING))
    return first.key == "because" or [word.key for word in words[:2]] == ["so", "that"]


def keys(words: Words) -> list[str]:
    return [word.key for word in words if word.part is not Part.PAUSE]


def spell(words: Words) -> str:
    return '"' + re.sub(f"(?<=[{UNSPACED}]) ", "", " ".join(word.text for word in words)) + '"'


def _reworded(text: str) -> str:
    """One wording for each way of refusing or replacing. Quoted text is left alone."""
    pieces = literals(_OPENER.sub("", tidy(text)))
    text = "".join(f"\0{at}\0" if at % 2 else piece for at, piece in enumerate(pieces))
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text).strip()
    return re.sub("\0(\\d+)\0", lambda match: pieces[int(match[1])], text)


def _words(text: str, english: bool) -> Iterator[Word]:
    first = True
    for at, piece in enumerate(literals(text)):
        if at % 2:
            quoted = piece.strip("`") if piece[0] == "`" else piece[1:-1]
            yield from (_quoted(part) for part in quoted.split())
            first = False
            continue
        for chunk in _CHUNK.findall(piece):
            for part in _split(chunk):
                word = _word(part, first, english)
                first = word.part is Part.PAUSE and word.key != ","
                yield word


def _quoted(text: str) -> Word:
    key = text.rstrip(":") or text
    return Word(text, key, key, Part.NUMBER if text[0].isdigit() else Part.CODE)


def _split(chunk: str) -> list[str]:
    match = _EDGES.fullmatch(chunk)
    assert match
    core = match[2]
    pieces = core.split("-")
    hyphenated = all(piece.isalpha() for piece in pieces[1:]) and pieces[0].isalnum()
    return [*match[1], *filter(None, pieces if hyphenated else [core]), *match[3]]


def _word(text: str, first: bool, english: bool) -> Word:
    lower = text.lower()
    if text in ",;:.!()-":
        return Word(text, text, text, Part.PAUSE)
    if text == "?":
        return Word(text, text, text, Part.GLUE)
    if text in lexicon.CONTRASTING:
        return Word(INSTEAD, INSTEAD, INSTEAD, Part.GLUE)
    if lower in NEGATIONS:
        return Word(text, NOT, NOT, Part.GLUE)
    if text[0].isdigit() or lower in NUMBERS or re.fullmatch(_NUMERALS, text):
        return Word(text, NUMBERS.get(lower, text), NUMBERS.get(lower, lower), Part.NUMBER)
    if not _PROSE.fullmatch(text) or fold(text) != lower:
        return Word(text, fold(text), fold(text), Part.CODE)
    if text in ("A", "i") and not first:
        return Word(text, text, text, Part.NAME)
    if lower in lexicon.GLUE or lower in lexicon.FILLERS or "\u3041" <= text[0] <= "\u309f":
        key = {"are": "is", "be": "is", "uses": "use"}.get(lower, lower)
        return Word(text, key, key, Part.GLUE)
    named = text[1:] != lower[1:] or (text != lower and not first and english)
    return Word(text, _singular(lower, english), _root(lower, english), Part.NAME if named else Part.PLAIN)


def _singular(word: str, english: bool) -> str:
    plural = english and len(word) > 3 and word.endswith("s") and word not in _NOT_PLURAL
    return american(word[:-1] if plural and word[-2] not in "su'" else word)


def _root(word: str, english: bool) -> str:
    if word in _NOT_PLURAL - {"windows"}:
        return word
    if english or word[0] > "\u024f" or word in lexicon.ORDERS:
        return lexicon.root(word.removesuffix("'s"))
    # With no stemmer for the language, a word's first letters stand for it.
    return unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()[:6].removesuffix("s") or word


def _measured(words: list[Word]) -> list[Word]:
    """Join each number to its unit; times count in seconds, so that two minutes are 120 seconds."""
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else word
        unit = word.text.lower() if word.text.lower() in lexicon.UNITS else word.key
        if joined and re.fullmatch(r"[0-9]{1,12}", last.key) and (unit in lexicon.SECONDS or unit in lexicon.UNITS):
            timed = unit in lexicon.SECONDS
            key = f"{int(last.key) * lexicon.SECONDS[unit]}s" if timed else last.key + word.key
            joined[-1] = replace(last, text=f"{last.text} {word.text}", key=key, root=key)
        else:
            joined.append(word)
    return joined
