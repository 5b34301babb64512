"""The language that a text is in, and numbers as languages spell them."""

import re
import unicodedata
from collections import Counter

from dreaming.text.words import ENGLISH, FOREIGN, wordset

_FUNCTION_WORDS = {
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
_CODE = re.compile(r"`[^`]*`|\"[^\"]*\"|(?<![!-~])[!-~]*?[/_=\\][!-~]*")
_ANY_FOREIGN = FOREIGN.union(*_FUNCTION_WORDS.values()) - ENGLISH - {"os", "non", "per", "met", "para"}
_COUNTING = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez",
    "- - dois três quatro cinco seis sete oito nove dez",
    "zéro - deux trois quatre cinq six sept huit neuf dix",
    "- eins zwei drei vier fünf sechs sieben acht neun zehn",
    "- - - tre quattro cinque - sette otto nove dieci",
    "ноль один два три четыре пять шесть семь восемь девять десять",
    "零 一 二 三 四 五 六 七 八 九 十",
    "- - 两",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBERS = {word: str(number) for words in _COUNTING for number, word in enumerate(words.split()) if word != "-"}
"""Each number word with its digits. A word that is also an article, such as "un", is left out."""
NUMBERS |= {word: str(tens * 10) for tens, word in enumerate(_TENS, 2)}


def is_english(text: str) -> bool:
    """Whether the embedding model can read a text. A bare name or command passes."""
    return not _scripts(text) and _lead(text) >= 0


def changes_language(lesson: str, source: str) -> bool:
    """Whether a lesson is in another language than the words that it was drawn from."""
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
    if text.isascii():
        return set()
    letters = [letter for letter in _CODE.sub(" ", text[:1000]) if letter.isalpha()]
    names = Counter(unicodedata.name(letter, "LATIN").split()[0] for letter in letters)
    return {name for name, count in names.items() if name != "LATIN" and count > 1 and count * 8 > len(letters)}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", _CODE.sub(" ", text[:1000]).lower())


def _lead(text: str) -> int:
    """How many more of a text's words are English function words than are foreign."""
    return sum((word in ENGLISH) - (word in _ANY_FOREIGN or not word.isascii()) for word in _words(text))


def _language(text: str) -> str:
    """Empty unless one language clearly has most of the function words."""
    if (lead := _lead(text)) >= 2:
        return "English"
    words = set(_words(text))
    best, name = max((len(words & known), name) for name, known in _FUNCTION_WORDS.items())
    return name if best >= 2 and lead < 0 else ""
