"""How two statements relate: code settles what is certain, one model call the rest, and code has a veto."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel

from dreaming import prompts
from dreaming.llm.meter import Meter
from dreaming.pipelines.compare import compare, veto
from dreaming.text.tokens import estimate_tokens
from dreaming.vocabulary import Relation

MOST_PAIRS = 60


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
        self._said: dict[tuple[str, str], Relation] = {}

    def consult(self, meter: Meter, pairs: Iterable[Pair]) -> None:
        """Ask about the closest of the pairs that code cannot settle. Those that do not fit stay in doubt."""
        doubts = {pair[:2]: pair for pair in pairs if not compare(*pair).certain}
        closest = sorted(doubts.values(), key=lambda pair: -(pair.cosine or 0))[:MOST_PAIRS]
        lines, room = [], meter.chat.window // 2
        for number, pair in enumerate(closest, 1):
            line = json.dumps({"pair": number, "old": pair.old, "new": pair.new}, ensure_ascii=False)
            if (room := room - estimate_tokens(line)) > 0:
                lines.append(line)
        if not lines:
            return
        system = prompts.render("judge", meter.settings.prompts)
        for verdict in meter.ask("judge", system, "\n".join(lines), _Verdicts).verdicts:
            if 1 <= verdict.pair <= len(lines) and verdict.relation != "unsure":
                self.hear(closest[verdict.pair - 1], Relation(verdict.relation))

    def hear(self, pair: Pair, relation: Relation) -> None:
        self._said[pair[:2]] = relation

    def relate(self, pair: Pair) -> Finding:
        code, said = compare(*pair), self._said.get(pair[:2])
        if code.certain or said is None:
            return Finding(code.relation, code.certain, f"{code.why[0].upper()}{code.why[1:]}.")
        if said is not Relation.DISTINCT and (objection := veto(pair.old, pair.new, said)):
            return Finding(code.relation, False, f"The model said '{said}', but code objects: {objection}.")
        return Finding(said, True, f"The model judged the pair '{said}', and code found no objection.", by_model=True)
