"""Where two rows of words differ: what was substituted, added, negated or turned round."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import LCSseq

from dreaming.pipelines.compare import lexicon
from dreaming.pipelines.compare.lexicon import INSTEAD, NOT
from dreaming.pipelines.compare.statement import Part, Word, Words, spell

_NEGATIVE_PREFIXES = ("un", "non", "dis", "in", "im", "de", "не")


@dataclass(frozen=True)
class Gap:
    """A place where the rows part: the content of each there, and the old words on either side."""

    old: Words
    new: Words
    before: Words
    after: Words

    def __str__(self) -> str:
        return f"{spell(self.old)} becomes {spell(self.new)}"


class Difference:
    def __init__(self, old: Words, new: Words) -> None:
        self.old = [word for word in old if word.part is not Part.PAUSE]
        self.new = [word for word in new if word.part is not Part.PAUSE]
        self._rejected = (_rejected(old), _rejected(new))
        self.lost = _missing(self.old, self.new)
        self.added = _missing(self.new, self.old)

    @cached_property
    def kept(self) -> float:
        """The share of the old content that the new row has."""
        return _share(self.old, self.lost)

    @cached_property
    def known(self) -> float:
        """The share of the new content that the old row has."""
        return _share(self.new, self.added)

    @property
    def overlap(self) -> float:
        return 2 * self.kept * self.known / ((self.kept + self.known) or 1)

    @cached_property
    def gaps(self) -> list[Gap]:
        blocks = LCSseq.editops([w.root for w in self.old], [w.root for w in self.new]).as_matching_blocks()
        gaps, i, j = [], 0, 0
        for block in blocks:
            old, new = content(self.old[i : block.a]), content(self.new[j : block.b])
            if old or new:
                gaps.append(Gap(old, new, self.old[:i], self.old[block.a :]))
            i, j = block.a + block.size, block.b + block.size
        return gaps

    @property
    def reordered(self) -> bool:
        left = {word.root for gap in self.gaps for word in gap.old}
        return any(word.root in left for gap in self.gaps for word in gap.new)

    @cached_property
    def substitutions(self) -> list[Gap]:
        """Words that took others' places in the same frame. A rewording moves words, and has none."""

        alike = LCSseq.similarity([w.root for w in self.old], [w.root for w in self.new])
        if self.reordered or alike < 0.33 * max(len(self.old), len(self.new)):
            return []
        return [gap for gap in self.gaps if _missing(gap.old, gap.new) and _missing(gap.new, gap.old)]

    @property
    def flipped(self) -> bool:
        return negative(self.old) != negative(self.new)

    def rivals(self, table: frozenset[tuple[str, str]]) -> Gap | None:
        """A word that only the old row has and its rival in the table, which only the new row has."""
        old, new = {word.root: word for word in self.old}, {word.root: word for word in self.new}
        for one in (root for root in old if root not in new):
            for other in (root for root in new if root not in old):
                if (one, other) in table or (table is lexicon.OPPOSITES and _prefixed(one, other)):
                    return Gap([old[one]], [new[other]], [], [])
        return None

    @cached_property
    def turned_down(self) -> list[Word]:
        """What one row chooses and the other names as the thing not to choose."""
        old, new = self._rejected
        chosen = [(self.old, old, new), (self.new, new, old)]
        return [
            word
            for words, own, other in chosen
            for word in content(words)
            if word.root in other - own and not negative(words)
        ]

    @cached_property
    def exchanged(self) -> Words:
        """The words round which two others changed places, as "calls" in "A calls B" and "B calls A"."""
        old, new = [w.root for w in self.old], [w.root for w in self.new]
        for i, k, j, m in _pivots(old, new):
            pivot, sides = self.old[i:k], (self.old[i - 1], self.old[k], self.new[j - 1], self.new[m])
            crossed = old[i - 1] in new[m:] and old[k] in new[:j] and new[j - 1] in old[k:] and new[m] in old[:i]
            directed = any(word.key not in _SYMMETRIC for word in pivot)
            if crossed and directed and all(w.is_content for w in sides) and set(old[:i]) != set(new[:j]):
                return pivot
        return []


_SYMMETRIC = lexicon.COPULAS | {"and", "or", "of"}


def content(words: Words) -> list[Word]:
    return [word for word in words if word.is_content and not word.prohibits]


def negative(words: Words) -> bool:
    """Whether any clause is negative. Two negatives in one clause cancel, as in "never without"."""
    odd = False
    for word in words:
        if odd and word.key in ("and", "or"):
            break
        odd ^= word.key == NOT or word.prohibits or (odd and word.key == "until")
    return odd


def _pivots(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Where each short run of words starts and ends inside both rows, if each has it once."""
    for size in (1, 2, 3, 4):
        runs = [[tuple(row[at : at + size]) for at in range(1, len(row) - size)] for row in (old, new)]
        counts = Counter(runs[0]), Counter(runs[1])
        for i, run in enumerate(runs[0], 1):
            if counts[0][run] == 1 == counts[1][run]:
                j = runs[1].index(run) + 1
                yield i, i + size, j, j + size


def _missing(words: Words, others: Words) -> list[Word]:
    """A quoted word is also found unquoted, where it is spelled exactly the same."""
    roots, spelled = {word.root for word in others}, {word.text.rstrip(":,") for word in others}
    return [word for word in content(words) if word.root not in roots and word.text.rstrip(":,") not in spelled]


def _share(words: Words, missing: Words) -> float:
    total = len({word.root for word in content(words)})
    return 1 - len({word.root for word in missing}) / total if total else 0.0


def _prefixed(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) > 3 and long.endswith(short) and long.removesuffix(short) in _NEGATIVE_PREFIXES


def _rejected(words: Words) -> set[str]:
    """The roots that stand just after "instead of" or "not use", and nowhere else."""
    rejected: list[str] = []
    for at, word in enumerate(words):
        if word.key == INSTEAD or (word.key == "use" and at and words[at - 1].key == NOT):
            for later in words[at + 1 : at + 3]:
                if not later.is_content:
                    break
                rejected.append(later.root)
    roots = [word.root for word in words]
    return {root for root in rejected if roots.count(root) == rejected.count(root)}
