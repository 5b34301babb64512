"""Words of a statement in any script: terms to search by, and one spelling to compare by."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from py_rust_stemmers import SnowballStemmer  # type: ignore[import-untyped]

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: spaces do not mark their words.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
)
# \w leaves out combining marks, which are the vowels of Indic scripts.
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
_TOKEN = rf"([{UNSPACED}]+)|({_LETTER}+(?:[./\\:@'-]+{_LETTER}+)*(?:\+\+|#)?)"
# Compiling the wide classes above takes longer than indexing a thousand English memories.
_ASCII_TOKEN = r"()(\w+(?:[./\\:@'-]+\w+)*(?:\+\+|#)?)"
_JOINT = re.compile(r"[./\\:@_'-]+")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_VERSION = re.compile(r"v?\d+(?:\.\d+)+")
_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}(?:,\d{3})+(?![\d]|,\d)")
_BRITISH = re.compile(
    r"(?<=\w{3})is(?=(?:e|es|ed|er|ers|ing|ation|ations)$)|(?<=\w{3})our(?=(?:s|ed|ite|al)?$)|(?<=anal)ys(?=e)"
)
_AMERICAN = {"is": "iz", "our": "or", "ys": "yz"}
# By where each alphabet starts. A stemmer leaves words of another script as they are.
_STEMMERS = [
    ("\u0600", SnowballStemmer("arabic")),
    ("\u0400", SnowballStemmer("russian")),
    ("\u0370", SnowballStemmer("greek")),
]
_LATIN = SnowballStemmer("english")


def wordset(words: str) -> frozenset[str]:
    return frozenset(words.split())


ENGLISH = wordset("""
    a about after again all also always am an and any anything are as at be because been before being both
    but by can cannot could did do does doing done each either else every for from had has have having he her
    here him his how i if in instead into is it its just may me might more much must my never no nor not now
    of on once only onto or our ours over please rather shall she should so some something such than that the
    their them then there these they this those to too until upon us use used uses using very via was we were
    what when whenever where whether which while who whom whose why will with within without would yes you
    your
""")
FOREIGN = wordset("""
    al con de del el en es la las los para por que se su un una y au aux dans des du est et le les par pour
    sont sur une das dem den der die ein eine einen für im ist mit sind und von werden wird zu da em na um uma
    di il che в во для и из к как на не о от по с у что это
""")
STOP = ENGLISH | FOREIGN


def terms(text: str) -> list[str]:
    """Stemmed content words. A path or identifier counts whole and in parts; unspaced scripts as bigrams."""
    return list(chain.from_iterable(map(_terms, text.split())))


@lru_cache(maxsize=1 << 16)
def _terms(chunk: str) -> tuple[str, ...]:
    word = chunk.strip('`.,;:()"').lower()
    if word.isascii() and word.isalpha() and chunk[1:].islower():
        return () if word in STOP else (_LATIN.stem_word(american(word)),)
    found: list[str] = []
    plain = _expanded(_plain(chunk))
    for run, token in re.findall(_ASCII_TOKEN if plain.isascii() else _TOKEN, plain):
        if run:
            found += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        else:
            found += _parts(token.removesuffix("'s"))
    return tuple(found)


def _parts(token: str) -> list[str]:
    whole = token.casefold()
    if _VERSION.fullmatch(whole):
        return [whole.removeprefix("v")]
    parts = [part.casefold() for piece in _JOINT.split(token) for part in _HUMP.split(piece) if part]
    stems = [stem(part) for part in parts if part not in STOP]
    if len(parts) < 2 or whole.replace("'", "-").split("-") == parts:
        return stems
    return [stem(whole), *stems]


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """The stem of a lower-case word. What is not made of letters stays whole."""
    if not word.isalpha():
        return word
    stemmer = _LATIN if word < "\u0370" else next(found for start, found in _STEMMERS if word >= start)
    return str(stemmer.stem_word(american(word.replace("ё", "е"))))


def american(word: str) -> str:
    if "is" not in word and "our" not in word and "ys" not in word:
        return word
    return _BRITISH.sub(lambda match: _AMERICAN[match[0]], word)


# Not NFKC, which would turn 10² into 102.
_SPELLINGS: dict[int, int | str | None] = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "\0\u00ad\u200b\ufeff")),
    **dict.fromkeys(map(ord, "‘’"), "'"),
    **dict.fromkeys(map(ord, "“”„«»「」"), '"'),
    **dict.fromkeys(map(ord, "→⇒"), " -> "),
    **{ord(mark): plain for mark, plain in {"、": ",", "。": ". ", "—": " - ", "–": "-", "…": "..."}.items()},
}
_CONTRACTION = re.compile(r"\b(?:can't|cannot|won't|shan't|dont|it's|that's)\b|n't\b|'(?:re|ve|ll|m)\b", re.I)
_IN_FULL = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "shan't": "shall not",
    "dont": "do not",
    "it's": "it is",
    "that's": "that is",
    "n't": " not",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'m": " am",
}
_LABEL = re.compile(
    r"^(?:(?:[-*•+]|\d{1,2}[.)])\s+)?"
    r"(?:\**(?:note|nb|important|reminder|remember|tip|rule|fyi|lesson|注意|nota|hinweis)\**\s*[:,]\**\s*)?",
    re.I,
)
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*)\*\*(?![\w/])")
_LITERAL = re.compile(r"""(`+[^`]+`+|(?<!\w)"[^"]+"(?!\w)|(?<!\w)'[^']+'(?!\w))""")
_CASED = re.compile(r"^-|[_/\\=$%@]|\w\.\w|^[a-z]+[A-Z]|\d[A-Za-z]|^[B-HJ-Z]$|^[KMGT]b|^(?:US|IT)\b")
_GAP = rf"(?<=[{UNSPACED}])[ ,]+|[ ,]+(?=[{UNSPACED}])"


def _plain(text: str) -> str:
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.encode(errors="ignore").decode()).translate(_SPELLINGS)
    return _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text) if "," in text else text


def _expanded(text: str) -> str:
    if "'" not in text and "nt" not in text and "nnot" not in text:
        return text
    return _CONTRACTION.sub(lambda match: _IN_FULL.get(match[0].lower(), match[0]), text)


def tidy(text: str) -> str:
    """A statement on one line, in plain punctuation, without its bullet, label, bold or contractions."""
    return _expanded(_BOLD.sub(r"\1", _LABEL.sub("", " ".join(_plain(text).split()))))


def literals(text: str) -> list[str]:
    """Prose and quoted text by turns, starting with prose. The quote marks are kept."""
    return _LITERAL.split(text)


def fold(word: str) -> str:
    """Lower case, except where case is meaning: flags, paths, identifiers and units."""
    return word if _CASED.search(word) else word.lower()


@lru_cache(maxsize=1024)
def canonical(text: str) -> str:
    """One spelling for a statement, whatever its case, spacing, quoting, bullet or final stop."""
    pieces = literals(re.sub(r"(?<=[^\s./])[.!;]$", "", tidy(text).strip()))
    spelled = "".join(_unquoted(piece) if at % 2 else _prose(piece) for at, piece in enumerate(pieces))
    return re.sub(_GAP, "", " ".join(spelled.split()))


def _unquoted(literal: str) -> str:
    return literal.strip("`") if literal[0] == "`" else literal[1:-1]


def _prose(text: str) -> str:
    text = re.sub(rf"[^\s{UNSPACED}]+", lambda match: fold(match[0]), text)
    # "No, tests need a network" is not "No tests need a network".
    return re.sub(r"(?<!\bno)(?<!\bnot)(?<!\bnever),(?=\s)", "", text)


_FRAMING = frozenset(
    terms("""user person project repo repository codebase team prefer preference want like need make sure
    ensure rule convention remember forget going forward future thing way ok okay yeah thanks actually just
    really let get said told avoid longer anymore one ever siempre nunca usa usar immer niemals toujours
    jamais sempre всегда никогда""")
)


@lru_cache(maxsize=4096)
def subject(text: str) -> frozenset[str]:
    """The terms that say what a statement is about."""
    return frozenset(terms(text)) - _FRAMING
