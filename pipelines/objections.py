"""Signs that two statements are not what a model says they are. Each gives a reason, or "" for none."""

from dreaming.text import lexicon
from dreaming.text.difference import Difference, Gap, content, negative
from dreaming.text.lexicon import INSTEAD
from dreaming.text.statement import Part, Statement, Word, Words, keys, spell
from dreaming.text.words import wordset

_NARROWING = lexicon.CONDITIONS | wordset("in on for during before after")
_CHOOSING = frozenset(map(lexicon.root, wordset("use prefer target pin set choose")))
_LITTLE = "they share too few words for code to see that they are about the same thing"


def disagreement(old: Statement, new: Statement) -> str:
    whole, heads = Difference(old.words, new.words), Difference(old.head, new.head)
    if whole.turned_down:
        return f"one chooses {spell(whole.turned_down[:1])} and the other turns it down"
    # "A before B" is "B after A".
    if (opposed := heads.rivals(lexicon.OPPOSITES)) and not _converse(heads, opposed):
        return str(opposed)
    if heads.flipped and whole.flipped and not _refuses_alike(heads, whole):
        return "one is negated and the other is not"
    if heads.flipped and heads.overlap > 0.8 and not _refuses_alike(heads, whole):
        return "one is negated and the other is not"
    if heads.exchanged:
        return f"words change places around {spell(heads.exchanged)}"
    lost, added = _values(whole.lost), _values(whole.added)
    if lost and added:
        return f"{spell(lost[:3])} becomes {spell(added[:3])}"
    return ""


def other_subject(difference: Difference) -> str:
    """The same frame with both its subject and what is said of it changed."""
    gaps = difference.substitutions
    if len(gaps) < 2 or max(len(gaps[0].old), len(gaps[0].new)) > 4:
        return ""
    first = gaps[0]
    # A command's first word may just be another verb for the same act.
    verb = not first.before and first.after[0].part is Part.GLUE and not _values([*first.old, *first.new])
    if verb and len(gaps) == 2 and not difference.rivals(lexicon.SCOPES) and first.after[0].key != "is":
        return ""
    return f"they are about different things: {first} and {gaps[-1]}"


def to_duplicate(old: Statement, new: Statement) -> str:
    """The new statement would be dropped, so it may hold nothing of its own."""
    whole = Difference(old.words, new.words)
    if why := _changed(old, new, whole):
        return why
    if added := _values(whole.added):
        return f"{spell(added[:3])} would be lost"
    if lost := _values([word for word in whole.lost if word in old.head]):
        return f"only the old statement has {spell(lost[:3])}"
    if whole.known < 0.5 or whole.overlap < 0.45:
        return _LITTLE
    if bool(whole.added) != bool(Difference(old.head, new.words).lost) and not _reordered(whole):
        return f"only one of them has {spell((whole.added or whole.lost)[:5])}"
    return ""


def to_refinement(old: Statement, new: Statement) -> str:
    """The old statement would be replaced, so the new one must hold all of it."""
    whole = Difference(old.words, new.words)
    if why := _changed(old, new, whole):
        return why
    if _values(whole.lost) or whole.kept < 0.75:
        return f"{spell(whole.lost[:5])} would be lost"
    if narrowed := _narrowed(old, new):
        return f"it would now hold only for {spell(narrowed)}"
    return ""


def to_conflict(old: Statement, new: Statement) -> str:
    """The old statement would be retired, so both must speak of one thing, and differ about it."""
    whole, heads = Difference(old.words, new.words), Difference(old.head, new.head)
    if scopes := whole.rivals(lexicon.SCOPES):
        return f"they are about different things: {scopes}"
    if new.change is None and not whole.turned_down and (why := other_subject(whole)):
        return why
    gaps = heads.substitutions
    if len(gaps) == 1 and not whole.turned_down and (why := _both_hold(heads, gaps[0], new)):
        return why
    if max(whole.overlap, heads.overlap) < (0.25 if whole.turned_down else 0.4):
        return _LITTLE
    if not gaps and not disagreement(old, new) and new.change is None:
        return "nothing in one denies the other"
    if not gaps and (narrowed := _narrowed(old, new) or _narrowed(new, old)) and not whole.turned_down:
        return f"one is only about {spell(narrowed)}"
    return ""


def _values(words: Words) -> list[Word]:
    return [word for word in words if word.is_value]


def _converse(difference: Difference, opposed: Gap) -> bool:
    return opposed.old[0].among(lexicon.ORDERS) and _reordered(difference) and _crosses(difference, opposed)


def _crosses(difference: Difference, opposed: Gap) -> bool:
    """Whether what follows the old word comes before the new one, and the other way round."""
    old, new = difference.old, difference.new
    at, to = old.index(opposed.old[0]), new.index(opposed.new[0])
    after_old, after_new = (
        {word.root for word in content(words)} for words in (old[at + 1 :], new[to + 1 :])
    )
    return not after_old & after_new and bool(after_old & {word.root for word in new[:to]})


def _reordered(difference: Difference) -> bool:
    left = {word.root for gap in difference.gaps for word in gap.old}
    return any(word.root in left for gap in difference.gaps for word in gap.new)


def _refuses_alike(heads: Difference, whole: Difference) -> bool:
    """ "Y instead of X" and "do not X" refuse the same thing, though only one has a negation."""
    for choosing, refusing in ((whole.old, heads.new), (whole.new, heads.old)):
        if INSTEAD in keys(choosing) and negative(refusing):
            dropped = content(choosing[keys(choosing).index(INSTEAD) :])[:1]
            return bool(dropped) and dropped[0].root in [word.root for word in content(refusing)[:2]]
    return False


def _changed(old: Statement, new: Statement, whole: Difference) -> str:
    if why := disagreement(old, new):
        return why
    if gap := whole.rivals(lexicon.SCOPES) or next(iter(Difference(old.head, new.head).substitutions), None):
        return str(gap)
    if whole.substitutions:
        return str(whole.substitutions[0])
    limits = [{w.key for w in words if w.among(lexicon.EXCEPTIONS)} for words in (old.words, new.words)]
    if limits[0] != limits[1]:
        return f'only one of them is limited by "{min(limits[0] ^ limits[1])}"'
    numbers = [[w.root for w in words if w.part is Part.NUMBER] for words in (old.words, new.words)]
    if numbers[0] != numbers[1] and sorted(numbers[0]) == sorted(numbers[1]):
        return "the same numbers stand in another order"
    return _regrouped(whole)


def _regrouped(difference: Difference) -> str:
    """The same content, with small words that make it mean something else."""
    if difference.lost or difference.added:
        return ""
    old, new = difference.old, difference.new
    if len(old) == len(new) and not _reordered(difference):
        for one, other in zip(old, new, strict=True):
            if one.root != other.root and not {one.key, other.key} <= _INTERCHANGEABLE:
                return f"{spell([one])} becomes {spell([other])}"
    odd = {w.key for w in old} ^ {w.key for w in new}
    if modal := odd & {"may", "can", "might", "was", "were", "will"}:
        return f'only one of them says "{min(modal)}"'
    denied = [[b.root for a, b in zip(w, w[1:], strict=False) if a.key == lexicon.NOT] for w in (old, new)]
    if sorted(w.root for w in old) == sorted(w.root for w in new) and denied[0] != denied[1]:
        return "the negation falls on different words"
    return ""


_INTERCHANGEABLE = wordset("if when whenever each every all any with using via in for")


def _narrowed(wide: Statement, narrow: Statement) -> Words:
    """Words by which one statement confines the other to some of its cases."""
    difference = Difference(wide.head, narrow.head)
    if _reordered(difference):
        return []
    for gap in difference.gaps:
        if gap.new and not gap.old:
            at = difference.new.index(gap.new[0])
            confined = (
                at > 0 and difference.new[at - 1].among(_NARROWING) and gap.new[0].part is not Part.NUMBER
            )
            if confined or content(gap.after):
                return gap.new
    return []


def _both_hold(difference: Difference, gap: Gap, new: Statement) -> str:
    """Why one substitution leaves room for both statements."""
    if new.replaces or (Difference(gap.old, gap.new).rivals(lexicon.OPPOSITES) and not difference.flipped):
        return ""
    if difference.flipped:
        return f"they are about different things: {gap}"
    marks = [word for word in gap.before if word.part is Part.GLUE or word.root in _CHOOSING]
    added = any(word.root in lexicon.ADDITIVE or word.root == "add" for word in gap.before)
    if negative(difference.old) or (added and gap.old[0].part is not Part.NUMBER):
        return f"both can hold, of {spell(gap.old)} and of {spell(gap.new)}"
    subject = any(word.among(lexicon.COPULAS) or word.key in ("use", "has", "have") for word in gap.after)
    if (
        len(content(gap.after)) > 1
        and (not marks or subject)
        or (not marks and gap.after and gap.old[0].part is not Part.NUMBER)
    ):
        return f"they are about different things: {gap}"
    scope = marks and (
        marks[-1].among(lexicon.CONDITIONS) or marks[-1].key in ("for", "in", "before", "after")
    )
    if scope and not (_values(gap.old) and _values(gap.new) and marks[-1].key == "in"):
        return f"they are about different cases: {gap}"
    return ""
