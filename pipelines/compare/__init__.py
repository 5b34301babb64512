"""What code can tell about two statements, and what it forbids a model to do with them."""

from dataclasses import dataclass
from functools import lru_cache

from dreaming.pipelines.compare import lexicon, proofs, vetoes
from dreaming.pipelines.compare.difference import Difference
from dreaming.pipelines.compare.statement import Part, Statement, read
from dreaming.text.words import canonical
from dreaming.vocabulary import Relation

# Longer texts are documents, not statements, and lining their words up takes too long.
_LONGEST = 4000
_ALIKE = 0.6


@dataclass(frozen=True)
class Verdict:
    relation: Relation
    certain: bool
    """When false, `relation` only tells how they look: far apart, alike, or the same but for a value or a negation."""
    why: str


@lru_cache(maxsize=1024)  # A dream asks before the model's call, for it, and again at commit.
def compare(old: str, new: str, cosine: float | None) -> Verdict:
    """How `new` stands to `old`. Only their exact shape makes it certain: overlap and cosine prove nothing."""
    if settled := _settled(old, new):
        return settled
    one, other = read(old[:_LONGEST]), read(new[:_LONGEST])
    difference = Difference(one.words, other.words)
    if why := vetoes.sole_difference(one, other):
        return Verdict(Relation.CONFLICT, False, why)
    if _close(difference, other, _trusted(cosine, one, other)):
        return Verdict(Relation.DUPLICATE, False, "they look alike")
    return Verdict(Relation.DISTINCT, False, "they have little in common")


def veto(old: str, new: str, cosine: float | None, relation: Relation) -> str:
    """Why a model's verdict must not be acted on, or "" when it may be."""
    if relation is Relation.DISTINCT:
        return ""
    if settled := _settled(old, new):
        return _overruled(settled, relation, len(read(new[:_LONGEST]).words) < len(read(old[:_LONGEST]).words))
    if max(len(old), len(new)) > _LONGEST:
        return "they are too long to check"
    one, other = read(old), read(new)
    # Other languages have fewer words set aside as glue. A repeat's meaning is checked further, by `remainders`.
    least = 0.2 if one.english and other.english and relation is not Relation.DUPLICATE else 0.3
    near = 0.25 if relation is Relation.DUPLICATE else 0.35
    if Difference(one.words, other.words).overlap < least and (_trusted(cosine, one, other) or 0) < near:
        return "nothing shows that they are about the same thing"
    return _VETOES[relation](one, other)


def remainders(old: str, new: str, cosine: float | None) -> tuple[str, str] | None:
    """What is left of two English statements without their shared words, unless they are near enough as they are."""
    one, other = read(old[:_LONGEST]), read(new[:_LONGEST])
    whole = Difference(one.words, other.words)
    if (_trusted(cosine, one, other) or 1) >= _ALIKE or not (whole.lost and whole.added):
        return None
    return " ".join(word.text for word in whole.lost), " ".join(word.text for word in whole.added)


def same_lesson(old: str, new: str, cosine: float | None) -> bool:
    """Whether `new` is `old` come back in other words. Its opposite, or another value, is not."""
    if settled := _settled(old, new):
        return settled.relation is not Relation.CONFLICT
    one, other = read(old[:_LONGEST]), read(new[:_LONGEST])
    whole, heads = Difference(one.words, other.words), Difference(one.head, other.head)
    if vetoes.disagreement(one, other) or whole.rivals(lexicon.SCOPES) or vetoes.other_subject(whole):
        return False
    if not whole.lost and vetoes.limited(one, other):
        return False
    if any(len(gap.old) + len(gap.new) <= 3 for gap in heads.substitutions) and heads.overlap >= 0.5:
        return False
    cosine = _trusted(cosine, one, other)
    return max(whole.overlap, heads.overlap) >= 0.55 or (cosine is not None and cosine >= 0.62)


def same_cure(old: str, new: str) -> bool:
    """Whether two statements about one error may be the same advice. Examples may differ, but no number or choice."""
    one, other = read(old[:_LONGEST]), read(new[:_LONGEST])
    whole = Difference(one.words, other.words)
    renumbered = all(any(word.part is Part.NUMBER for word in words) for words in (whole.lost, whole.added))
    return not (renumbered or _turns_round(one, other)) and compare(old, new, None).relation is not Relation.CONFLICT


def broadens(old: str, new: str) -> bool:
    """Whether `new` can be `old` made more general: it keeps a third of it, and turns nothing round."""
    one, other = read(old[:_LONGEST]), read(new[:_LONGEST])
    kept = Difference(one.words, other.words).kept
    return kept * 3 >= 1 and not _turns_round(one, other) and compare(old, new, None).relation is not Relation.CONFLICT


def _turns_round(old: Statement, new: Statement) -> bool:
    whole, heads = Difference(old.words, new.words), Difference(old.head, new.head)
    return bool(whole.turned_down or whole.rivals(lexicon.SCOPES) or heads.rivals(lexicon.OPPOSITES) or heads.flipped)


_VETOES = {
    Relation.DUPLICATE: vetoes.to_duplicate,
    Relation.REFINES: vetoes.to_refinement,
    Relation.CONFLICT: vetoes.to_conflict,
}


def _overruled(settled: Verdict, relation: Relation, shorter: bool) -> str:
    if (settled.relation, relation) == (Relation.DUPLICATE, Relation.REFINES):
        return "the new statement says less than the old" if shorter else ""
    return "" if settled.relation is relation else settled.why


def _settled(old: str, new: str) -> Verdict | None:
    if canonical(old) == canonical(new):
        return Verdict(Relation.DUPLICATE, True, "they differ only in spelling")
    if max(len(old), len(new)) > _LONGEST:
        return None
    one, other = read(old), read(new)
    if proofs.same(one.words, other.words):
        return Verdict(Relation.DUPLICATE, True, "they say the same in the same words")
    if one.change is None and proofs.extends(other.words, one.words):
        return Verdict(Relation.DUPLICATE, True, "the old statement already says all of the new")
    if other.change is None and proofs.extends(one.words, other.words):
        return Verdict(Relation.REFINES, True, "the new statement keeps the old and adds to it")
    why = proofs.conflict(one, other)
    return Verdict(Relation.CONFLICT, True, why) if why else None


def _trusted(cosine: float | None, old: Statement, new: Statement) -> float | None:
    return cosine if old.english and new.english else None


def _close(difference: Difference, new: Statement, cosine: float | None) -> bool:
    overlap = difference.overlap
    if difference.turned_down and (overlap >= 0.25 or any(w.is_value for w in difference.turned_down)):
        return True
    if min(len(difference.old), len(difference.new)) > 1 and max(difference.kept, difference.known) == 1:
        return True
    if new.change is not None and overlap >= 0.3:
        return True
    if cosine is None:
        return overlap >= 0.28
    return cosine >= 0.45 or (cosine >= 0.4 and overlap >= 0.35) or overlap >= 0.6
