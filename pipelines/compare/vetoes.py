"""Signs that two statements are not what a model says they are. Each gives a reason, or "" for none."""

from itertools import pairwise

from dreaming.pipelines.compare import lexicon
from dreaming.pipelines.compare.difference import Difference, Gap, content, negative
from dreaming.pipelines.compare.lexicon import INSTEAD, NOT
from dreaming.pipelines.compare.statement import Part, Statement, Word, Words, keys, spell
from dreaming.text.words import wordset

_NARROWING = lexicon.CONDITIONS | wordset("in on for during before after")
_CHOOSING = frozenset(map(lexicon.root, wordset("use prefer target pin set choose")))
_INTERCHANGEABLE = wordset("if when whenever each every all any with using via in for")


def sole_difference(old: Statement, new: Statement) -> str:
    """The value or the negation in which two statements differ, if they differ in nothing else."""
    heads = Difference(old.head, new.head)
    lost, added = heads.lost, heads.added
    if not lost and not added:
        return "one is negated and the other is not" if heads.flipped else ""
    if len(lost) == len(added) == 1 and not heads.flipped and not heads.rivals(lexicon.SCOPES):
        swapped = lost[0].is_value and added[0].is_value
        one = heads.substitutions[0] if len(heads.substitutions) == 1 else None
        if one and (swapped or heads.rivals(lexicon.OPPOSITES)) and not _both_hold(heads, one, new):
            return str(one)
    return ""


def disagreement(old: Statement, new: Statement) -> str:
    """A changed polarity, number, name or path."""
    whole, heads = Difference(old.words, new.words), Difference(old.head, new.head)
    if whole.turned_down:
        return f"one chooses {spell(whole.turned_down[:1])} and the other turns it down"
    # "A before B" is "B after A".
    if (opposed := heads.rivals(lexicon.OPPOSITES)) and not _converse(heads, opposed):
        return str(opposed)
    if heads.flipped and (whole.flipped or heads.overlap > 0.8) and _denies(heads) and not _refuses_alike(heads, whole):
        return "one is negated and the other is not"
    if heads.exchanged:
        return f"words change places around {spell(heads.exchanged)}"
    lost, added = _values(whole.lost, new.words), _values(whole.added, old.words)
    if lost and added:
        return f"{spell(lost[:3])} becomes {spell(added[:3])}"
    return ""


def _denies(heads: Difference) -> bool:
    """Whether the negation can fall on what the other says. "Keep tests offline" is "Never use the network"."""
    denying, other = (heads.old, heads.new) if negative(heads.old) else (heads.new, heads.old)
    at = next(at for at, word in enumerate(denying) if word.key == NOT or word.prohibits)
    denied = {word.root for word in content(denying[at + 1 :])[:1] or content(denying[:at])[-1:]}
    return max(heads.kept, heads.known) >= 0.75 or not denied.isdisjoint(word.root for word in other)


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
    """The new statement would be dropped, so it may hold no number, name or path of its own."""
    whole = Difference(old.words, new.words)
    if why := _changed(old, new, whole):
        return why
    if added := _values(whole.added, old.words):
        return f"{spell(added[:3])} would be lost"
    if narrowed := (whole.known == 1 and _narrowed(new, old)) or (whole.kept == 1 and _narrowed(old, new)):
        return f"only one of them is about {spell(narrowed)}"
    return ""


def to_refinement(old: Statement, new: Statement) -> str:
    """The old statement would be replaced, so the new one must hold all of it."""
    whole = Difference(old.words, new.words)
    if why := _changed(old, new, whole):
        return why
    if _values(whole.lost, new.words) or whole.kept < 0.5 or _narrowed(new, old):
        return f"{spell(whole.lost[:5])} would be lost"
    if narrowed := _narrowed(old, new):
        return f"it would now hold only for {spell(narrowed)}"
    return ""


def to_conflict(old: Statement, new: Statement) -> str:
    """The old statement would be retired, so both must speak of one thing, and differ about it."""
    whole, heads = Difference(old.words, new.words), Difference(old.head, new.head)
    if scopes := whole.rivals(lexicon.SCOPES):
        return f"they are about different things: {scopes}"
    if whole.turned_down:
        return ""
    if why := _other_case(old, new, heads):
        return why
    if new.change is not None or limited(old, new) or _regrouped(whole):
        return ""
    differs = heads.substitutions or disagreement(old, new)
    return "" if differs and (heads.flipped or not _other_property(heads)) else "nothing in one denies the other"


def _other_property(heads: Difference) -> bool:
    """Whether each says another thing of one subject, as "is written in Go" and "is owned by Sales" do."""
    if not heads.gaps or heads.overlap >= 0.6 or heads.rivals(lexicon.OPPOSITES):
        return False
    first = heads.gaps[0]
    last = first.before[-1:]
    opens_predicate = not any(word.part is Part.GLUE and not word.among(lexicon.COPULAS) for word in last)
    plain = not _values([*first.old[:1], *first.new[:1]])
    return opens_predicate and plain and sum(len(gap.old) + len(gap.new) for gap in heads.gaps) > 3


def limited(old: Statement, new: Statement) -> str:
    """An exception or a second thought that only one of them has."""
    marks = (lexicon.EXCEPTIONS - {"until"}) | {"actually", "wrong", "outdated", "obsolete"}
    one, other = ({word.key for word in words if word.among(marks)} for words in (old.words, new.words))
    return f'only one of them is limited by "{min(one ^ other)}"' if one != other else ""


def _other_case(old: Statement, new: Statement, heads: Difference) -> str:
    if len(heads.substitutions) == 1 and (why := _both_hold(heads, heads.substitutions[0], new)):
        return why
    if heads.flipped and (_negated_case(heads.old) or _negated_case(heads.new)):
        return "the negation picks out other cases"
    if new.change is not None:
        return ""
    if narrowed := _narrowed(old, new) or _narrowed(new, old):
        return f"one is only about {spell(narrowed)}"
    return other_subject(heads)


def _negated_case(words: Words) -> bool:
    """Whether a negation stands in a condition, or is said only of some."""
    said = keys(words)
    before = words[: said.index(NOT)] if NOT in said else []
    return any(word.among(lexicon.CLAUSES) or word.key in ("some", "sometimes") for word in before)


def _values(words: Words, others: Words = ()) -> list[Word]:
    """The numbers, names and paths, less those that `others` only spell differently, as "pull request" does "PR"."""
    initials = "".join(word.text[0] for word in others).lower()
    spelled = "".join(word.text for word in others).lower()

    def respelled(word: Word) -> bool:
        text = word.text.lower().rstrip(":")
        return word.part is Part.NAME and (
            text in initials if word.text.isupper() else len(text) > 7 and text in spelled
        )

    return [word for word in words if word.is_value and word.text.lower() != "one" and not respelled(word)]


def _converse(difference: Difference, opposed: Gap) -> bool:
    return opposed.old[0].among(lexicon.ORDERS) and difference.reordered and _crosses(difference, opposed)


def _crosses(difference: Difference, opposed: Gap) -> bool:
    """Whether what follows the old word comes before the new one, and the other way round."""
    old, new = difference.old, difference.new
    at, to = old.index(opposed.old[0]), new.index(opposed.new[0])
    after_old, after_new = ({word.root for word in content(words)} for words in (old[at + 1 :], new[to + 1 :]))
    return not after_old & after_new and bool(after_old & {word.root for word in new[:to]})


def _refuses_alike(heads: Difference, whole: Difference) -> bool:
    """Both "Y instead of X" and "do not X" refuse the same thing, though only one has a negation."""
    for choosing, refusing in ((whole.old, heads.new), (whole.new, heads.old)):
        if INSTEAD in keys(choosing) and negative(refusing):
            dropped = content(choosing[keys(choosing).index(INSTEAD) :])[:1]
            return bool(dropped) and dropped[0].root in [word.root for word in content(refusing)[:2]]
    return False


def _changed(old: Statement, new: Statement, whole: Difference) -> str:
    if why := disagreement(old, new):
        return why
    if gap := whole.rivals(lexicon.SCOPES):
        return str(gap)
    # In a frame that is otherwise the same, even a plain word names something.
    for difference in (Difference(old.head, new.head), whole):
        gaps = difference.substitutions
        word_for_word = len(difference.old) == len(difference.new) and all(len(gap.new) == 1 for gap in gaps)
        if gaps and (difference.overlap >= 0.4 or word_for_word):
            return str(gaps[0])
    if whole.overlap >= 0.6 and (why := limited(old, new)):
        return why
    numbers = [[w.root for w in words if w.part is Part.NUMBER] for words in (old.words, new.words)]
    if numbers[0] != numbers[1] and sorted(numbers[0]) == sorted(numbers[1]):
        return "the same numbers stand in another order"
    return _regrouped(whole)


def _regrouped(difference: Difference) -> str:
    """The same content, with small words that make it mean something else."""
    if difference.lost or difference.added:
        return ""
    old, new = difference.old, difference.new
    if len(old) == len(new) and not difference.reordered:
        for last, one, other in zip([*old[:1], *old], old, new, strict=False):
            renamed = last.key in ("named", "called") and one.text != other.text
            spelled_alike = one.root == other.root or one.text.rstrip(":") == other.text.rstrip(":")
            if renamed or not (spelled_alike or {one.key, other.key} <= _INTERCHANGEABLE):
                return f"{spell([one])} becomes {spell([other])}"
    odd = {w.key for w in old} ^ {w.key for w in new}
    if modal := odd & {"may", "can", "might", "was", "were", "will"}:
        return f'only one of them says "{min(modal)}"'
    denied = [[b.root for a, b in pairwise(w) if a.key == NOT] for w in (old, new)]
    if sorted(w.root for w in old) == sorted(w.root for w in new) and denied[0] != denied[1]:
        return "the negation falls on different words"
    return ""


def _narrowed(wide: Statement, narrow: Statement) -> Words:
    """Words by which one statement confines the other to some of its cases."""
    difference = Difference(wide.head, narrow.head)
    if difference.reordered:
        return []
    for gap in difference.gaps:
        if gap.new and not gap.old:
            at = difference.new.index(gap.new[0])
            confined = at > 0 and difference.new[at - 1].among(_NARROWING) and gap.new[0].part is not Part.NUMBER
            if confined or content(gap.after):
                return gap.new
    return []


def _both_hold(difference: Difference, gap: Gap, new: Statement) -> str:
    """Why one substitution leaves room for both statements."""
    if difference.flipped:
        return f"they are about different things: {gap}"
    if new.replaces or "only" in keys(gap.before) or Difference(gap.old, gap.new).rivals(lexicon.OPPOSITES):
        return ""
    counted = gap.old[0].part is Part.NUMBER and "support" not in keys(gap.before)
    if negative(difference.old) or (any(word.root in lexicon.ADDITIVE for word in gap.before) and not counted):
        return f"both can hold, of {spell(gap.old)} and of {spell(gap.new)}"
    return f"they are about different things: {gap}" if _names_subject(gap) else ""


def _names_subject(gap: Gap) -> bool:
    """Whether a gap lies in what is spoken of, and not in what is said about it."""
    marks = [word for word in gap.before if word.part is Part.GLUE or word.root in _CHOOSING]
    predicate = any(word.among(lexicon.COPULAS) or word.key in ("use", "has", "have") for word in gap.after)
    if not marks:
        return bool(gap.after) and (predicate or gap.old[0].part is not Part.NUMBER or len(content(gap.after)) > 1)
    if marks[-1].key == "in" and _values(gap.old) and _values(gap.new):
        return predicate
    return marks[-1].among(_NARROWING - {"on"} | {"about"}) or (predicate and len(content(gap.after)) > 1)
