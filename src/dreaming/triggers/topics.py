"""Topic triggers: a few words that are all in a prompt."""

from functools import lru_cache

_UNSPACED = (("\u0e00", "\u109f"), ("\u1780", "\u17ff"), ("\u2e80", "\ud7ff"), ("\uf900", "\ufaff"))
"""Scripts in which no space marks the end of a word: Thai to Burmese, Khmer, Chinese, Japanese and Korean."""


def raised(topic: str, prompt: str) -> bool:
    wanted, text = words_of(topic), folded(prompt)
    return bool(wanted) and all(any(_holds(text, form) for form in forms(word)) for word in wanted)


def words_of(topic: str) -> list[str]:
    return [word for part in _fold(topic).split() if (word := part.strip(",;:!?\"'`()、，").rstrip("."))]


def forms(word: str) -> list[str]:
    """The word in the singular and the plural."""
    found = [word, f"{word}s"]
    if word.endswith(("s", "x", "z", "ch", "sh", "o")):
        found.append(f"{word}es")
    if word.endswith("y"):
        found.append(f"{word[:-1]}ies")
    if word.endswith("ies") and len(word) > 4:
        found.append(f"{word[:-3]}y")
    if word.endswith(("ses", "xes", "zes", "ches", "shes")) and len(word) > 4:
        found.append(word[:-2])
    if word.endswith("s") and not word.endswith("ss") and len(word) > 2:
        found.append(word[:-1])
    return found


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFKC", text).casefold()


folded = lru_cache(maxsize=2)(_fold)


def _holds(text: str, word: str) -> bool:
    start = text.find(word)
    while start >= 0:
        end = start + len(word)
        if not _joined(text[start - 1 : start], word[0]) and not _joined(word[-1], text[end : end + 1]):
            return True
        start = text.find(word, start + 1)
    return False


def _joined(left: str, right: str) -> bool:
    return all(_is_letter(char) and not any(low <= char <= high for low, high in _UNSPACED) for char in (left, right))


def _is_letter(char: str) -> bool:
    if char.isascii():
        return char.isalnum()
    from unicodedata import category

    return category(char)[0] in "LMN"
