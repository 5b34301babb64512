"""The shapes in which two statements surely agree or surely conflict.

Each accounts for every word on both sides. Whatever is left over is a doubt, and no business of this module.
"""

from dreaming.pipelines.compare import lexicon
from dreaming.pipelines.compare.difference import Difference
from dreaming.pipelines.compare.lexicon import INSTEAD, NOT
from dreaming.pipelines.compare.statement import Part, Statement, Words, keys, opens_addition, spell
from dreaming.text.negation import PROHIBITIONS
from dreaming.text.words import wordset

_FRONTED = lexicon.PREPOSITIONS | lexicon.CONDITIONS | {"before", "after"}
_HEDGES = lexicon.EXCEPTIONS | wordset("might could")
_PIVOTS = lexicon.ORDERS | {INSTEAD}
_LOOSE = wordset("always just all every both necessarily yet")
_SWEEPING = wordset("all your")
# After "use npm", these say what such a tool is for; they do not narrow where it is used.
_PURPOSE = wordset("to for as install installing manage managing management manager package dependency dependencie")


def same(old: Words, new: Words) -> bool:
    """The same words, but for a clause moved to the front or a list of names in another order."""
    one, other = _spellings(_unfronted(old)), _spellings(_unfronted(new))
    return bool(one) and (one == other or (sorted(one) == sorted(other) and _relisted(old, new)))


def extends(short: Words, long: Words) -> bool:
    """Whether `long` says all of `short` and then adds something that takes nothing back."""
    ends = [at + 1 for at, word in enumerate(long) if word.part is not Part.PAUSE]
    size = len(keys(short))
    if not 1 < size < len(ends) or not same(short, long[: ends[size - 1]]):
        return False
    tail = long[ends[size - 1] :]
    if tail[0].key == INSTEAD:
        return keys(short)[-2] == "use" and len(tail) == 2 and tail[1].key not in keys(short)
    return len(tail) > 2 and opens_addition(tail) and _harmless(tail, short)


def conflict(old: Statement, new: Statement) -> str:
    """Why both cannot hold, or "" when code cannot be sure."""
    if any(word.among(_HEDGES) for word in (*old.words, *new.words)):
        return ""
    # Superseding takes the whole old memory away, so it must hold no second rule.
    if (
        old.tail
        and not _is_reason(old.tail)
        and keys(old.tail) != keys(new.tail)
        and not _swapped(old.words, new.words)
    ):
        return ""
    one, other = _unpaused(_unfronted(old.head)), _unpaused(_unfronted(new.head))
    return (
        _negated(one, other)
        or _negated(other, one)
        or _switched(one, other)
        or _swapped(one, other)
        or _swapped(old.words, new.words)
        or _replaced(one, other)
        or _updated(old, new)
    )


def _spellings(words: Words) -> list[tuple[str, bool]]:
    """Keys, with plurals told apart: a table named users is not a table named user."""
    return [(w.key, w.part in (Part.PLAIN, Part.NAME) and w.text[-1] in "sS") for w in _unpaused(words)]


def _unpaused(words: Words) -> Words:
    return [word for word in words if word.part is not Part.PAUSE]


def _unfronted(words: Words) -> Words:
    """Move "On Windows," or "If it fails," to the end."""
    commas = [at for at, word in enumerate(words) if word.key == "," and word.part is Part.PAUSE]
    if commas and words[0].among(_FRONTED) and (len(commas) == 1):
        return [*words[commas[0] + 1 :], *words[: commas[0]]]
    return words


def _relisted(old: Words, new: Words) -> bool:
    if len(old) != len(new):
        return False
    moved = [at for at, (one, other) in enumerate(zip(old, new, strict=True)) if one.key != other.key]
    if not moved or any(word.among(lexicon.ORDERS) or word.root in ("order", "run", "tri") for word in old):
        return False
    span = old[moved[0] : moved[-1] + 1]
    after = old[moved[-1] + 1 :]
    names = all(w.is_value and w.part is not Part.NUMBER and w.text != w.text.lower() for w in span[::2])
    listed = all(word.key in (",", "and", "or") for word in span[1::2])
    return names and listed and len(span) % 2 == 1 and (not after or after[0].key in ("and", "or"))


def _is_reason(tail: Words) -> bool:
    return any(word.among(lexicon.REASONS) for word in tail[:2])


def _harmless(tail: Words, head: Words) -> bool:
    if any(word.among(_HEDGES) for word in tail):
        return False
    end = next((at for at, word in enumerate(tail) if at and word.key in (".", ";")), len(tail))
    rest = tail[end:] if _is_reason(tail) else tail
    doubtful = lexicon.RETRACTIONS | PROHIBITIONS | lexicon.CONDITIONS | {NOT, INSTEAD}
    if any(word.among(doubtful) for word in rest):
        return False
    # "Use tabs; use spaces in YAML" and "Enable it; disable it in CI" take something back.
    roots = {word.root for word in head}
    opposed = any((one, word.root) in lexicon.OPPOSITES for one in roots for word in rest if word.is_content)
    again = any(word.key == head[0].key or word.key in ("in", "for", "on") for word in rest[:3])
    revalued = all(any(word.part is Part.NUMBER for word in words) for words in (head, rest))
    return not (opposed or again or revalued)


def _in_main_clause(words: Words, at: int) -> bool:
    if any(word.among(lexicon.CLAUSES) for word in words[:at]):
        return False
    # Chinese and Japanese mark a condition or a relative clause at its end.
    return not any(word.among(lexicon.CLAUSES) and word.key > "\u3000" for word in words[at:])


def _negated(plain: Words, denied: Words) -> str:
    said = keys(denied)
    if said.count(NOT) != 1 or len(plain) < 2:
        return ""
    at = said.index(NOT)
    if said[:at] + said[at + 1 :] != keys(plain) or not _in_main_clause(denied, at):
        return ""
    hedged = any(word.among(_LOOSE) for word in denied[at + 1 : at + 2])
    return "" if hedged or _qualifies(denied, at) else "one denies what the other says"


def _qualifies(words: Words, at: int) -> bool:
    """Whether a negation picks out things, as in "delete branches not merged" or "files with no owner"."""
    if not at or words[at - 1].among(lexicon.COPULAS) or at + 1 == len(words):
        return False
    following = words[at + 1]
    if words[at].text == "别":  # Past the start it is half of another word, such as "alias".
        return True
    return (
        words[at - 1].among(lexicon.PREPOSITIONS)
        or following.among(lexicon.PREPOSITIONS)
        or (following.text.endswith("ed") and following.key != "need")
    )


def _switched(old: Words, new: Words) -> str:
    if len(old) != len(new):
        return ""
    places = [at for at in range(len(old)) if old[at].key != new[at].key]
    if len(places) != 1 or (old[places[0]].root, new[places[0]].root) not in lexicon.SWITCHES:
        return ""
    at = places[0]
    commands = at == 0 and not any(word.text.endswith(("ed", "al", "ing")) for word in (old[0], new[0]))
    states = at > 0 and old[at - 1].among(lexicon.COPULAS) and _in_main_clause(old, at)
    free = any(word.among(wordset("can may to")) for word in old[:at])
    if (commands or states) and not free and NOT not in keys(old):
        return f"{spell([old[at]])} becomes its opposite, {spell([new[at]])}"
    return ""


def _swapped(old: Words, new: Words) -> str:
    old, new = _unpaused(old), _unpaused(new)
    one, other = keys(old), keys(new)
    if sorted(one) != sorted(other) or one == other or NOT in one:
        return ""
    for at, word in enumerate(old):
        if word.among(_PIVOTS) and one.count(word.key) == 1 and _in_main_clause(old, at):
            to = other.index(word.key)
            for start in range(min(at, to)):
                first, second = one[start:at], other[start:to]
                if one == [*other[:start], *first, word.key, *second, *other[to + 1 + len(first) :]] and (
                    other[to + 1 : to + 1 + len(first)] == first
                ):
                    return f"the two sides of {spell([word])} change places"
    return ""


def _replaced(old: Words, new: Words) -> str:
    """A "Y instead of X", where putting X back in Y's place gives the old statement."""
    told, said = keys(old), keys(new)
    if said.count(INSTEAD) != 1 or NOT in said:
        return ""
    if told[-2:-1] == [INSTEAD]:
        told = told[:-2]
    if told[:1] == ["use"] and len(said) == 4 and set(told[2:]) <= _PURPOSE:
        told = told[:2]
    at = said.index(INSTEAD)
    for size in range(1, min(4, len(said) - at)):
        dropped, rest = said[at + 1 : at + 1 + size], said[at + 1 + size :]
        for start in range(1, at):
            for end in range(start + 1, min(start + size, at) + 1):
                chosen = all(word.is_content for word in new[start:end]) and said[start:end] != dropped
                if chosen and told == [*said[:start], *dropped, *said[end:at], *rest]:
                    return f"{spell(new[start:end])} replaces {spell(new[at + 1 : at + 1 + size])}"
    return ""


def _updated(old: Statement, new: Statement) -> str:
    """The same frame with one new value, and a cue that the value has changed."""
    one, other = ([word for word in _unpaused(side.head) if not word.among(_SWEEPING)] for side in (old, new))
    if new.change is None or len(one) != len(other) or NOT in keys(one):
        return ""
    places = [at for at in range(len(one)) if one[at].key != other[at].key]
    if len(places) != 1 or not any(word.is_content for word in one[: places[0]]):
        return ""
    at = places[0]
    was, now, before = one[at], other[at], one[at - 1]
    # "Indent with tabs" names the one means of doing a thing, so its last word is a value even as a plain word.
    means = at > 1 and before.key == "with" and was.is_content and one[0].part is Part.PLAIN
    if (
        not (was.is_value or means)
        or was.part is not now.part
        or any(word.root in lexicon.ADDITIVE for word in one[:at])
    ):
        return ""
    if Difference(one, other).rivals(lexicon.SCOPES) or not _in_main_clause(one, at):
        return ""
    last = at == len(one) - 1
    # "Room 101" is which thing is meant; "port 80", "Node 18" and "is 30" are what is said of it.
    measure = before.part in (Part.GLUE, Part.NAME) or before.key in ("port", "version")
    predicate = any(word.part is Part.GLUE for word in one[:at]) or 0 < new.change <= at
    if was.part is Part.NUMBER:
        sure = measure and predicate and (last or at + 2 == len(one))
    else:
        sure = last and (
            new.replaces
            or means
            or before.among(lexicon.COPULAS)
            or ("/" in was.key and "/" in now.key and new.change > 0)
        )
    return f"{spell([was])} is now {spell([now])}" if sure else ""
