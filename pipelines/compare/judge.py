"""How two statements relate: code settles what is certain, one model call the rest, and code has a veto."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from dreaming import prompts
from dreaming.llm.embed import Embedder
from dreaming.llm.meter import Meter
from dreaming.pipelines.compare import compare, remainders, veto
from dreaming.text.tokens import estimate_tokens
from dreaming.vocabulary import Relation

MOST_PAIRS, MOST_CALLS = 60, 5
_RELATED = 0.27
"""The least cosine between the words in which two statements differ, if one is to repeat the other."""
_READS = {
    Relation.DUPLICATE: "the two say the same",
    Relation.REFINES: "the newer one says all of the older and more",
    Relation.CONFLICT: "the two contradict each other",
    Relation.DISTINCT: "the two are about different things",
}


class Pair(NamedTuple):
    old: str
    new: str
    cosine: float | None


@dataclass(frozen=True)
class Finding:
    relation: Relation
    certain: bool
    why: str
    by_model: bool = False

    def settles(self, *relations: Relation) -> bool:
        return self.certain and self.relation in relations


class _Verdict(BaseModel):
    pair: int
    relation: Literal["duplicate", "refines", "conflict", "distinct", "unsure"]


class _Verdicts(BaseModel):
    verdicts: list[_Verdict]


class Judge:
    """`consult` runs outside any transaction. `relate` never calls out, so it can run again at commit."""

    def __init__(self) -> None:
        self._said: dict[tuple[str, str], Relation | None] = {}
        self._unrelated: set[tuple[str, str]] = set()
        self.has_model = False

    def consult(self, meter: Meter, embedder: Embedder, pairs: Iterable[Pair]) -> None:
        """Ask about the pairs that code cannot settle, closest first, in at most MOST_CALLS calls."""
        self.has_model = True
        doubts = {pair[:2]: pair for pair in pairs if not self.has_examined(pair)}
        waiting = sorted(doubts.values(), key=lambda pair: -(pair.cosine or 0))
        for _ in range(MOST_CALLS):
            if waiting:
                waiting = waiting[self._ask(meter, waiting[:MOST_PAIRS]) :]
        for pair in doubts.values():
            rest = remainders(*pair) if self._said.get(pair[:2]) is Relation.DUPLICATE else None
            vectors = embedder.embed(list(rest)) if rest else None
            if vectors is not None and vectors[0] @ vectors[1] < _RELATED:
                self._unrelated.add(pair[:2])

    def has_examined(self, pair: Pair) -> bool:
        """Whether code has proved how the pair relates, or the model has been asked."""
        return pair[:2] in self._said or compare(*pair).certain

    def hear(self, pair: Pair, relation: Relation | None) -> None:
        """None is a model that is unsure."""
        self._said[pair[:2]] = relation

    def relate(self, pair: Pair) -> Finding:
        """A conflict that is not certain is one to ask a person about. Any other doubt only keeps both."""
        code, said = compare(*pair), self._said.get(pair[:2])
        if code.certain or said is None:
            settled = code.certain or code.relation is Relation.DISTINCT
            return Finding(code.relation, settled, f"{code.why[0].upper()}{code.why[1:]}.")
        unrelated = "they only share some words" if pair[:2] in self._unrelated else ""
        if objection := veto(*pair, said) or unrelated:
            return Finding(said, False, f"To the model, {_READS[said]}, but {objection}.", by_model=True)
        return Finding(said, True, f"To the model, {_READS[said]}.", by_model=True)

    def _ask(self, meter: Meter, pairs: list[Pair]) -> int:
        """Returns how many of the pairs fitted in the call."""
        lines: list[str] = []
        room = meter.chat.window // 2
        for number, pair in enumerate(pairs, 1):
            line = json.dumps({"pair": number, "old": pair.old, "new": pair.new}, ensure_ascii=False)
            if (room := room - estimate_tokens(line)) < 0 and lines:
                break
            lines.append(line)
        system = prompts.render("judge", meter.settings.prompts)
        said = {one.pair: one.relation for one in meter.ask("judge", system, "\n".join(lines), _Verdicts).verdicts}
        for number, pair in enumerate(pairs[: len(lines)], 1):
            if number in said:
                self.hear(pair, None if said[number] == "unsure" else Relation(said[number]))
        return len(lines)
