"""Remembering one statement after another, and holding what memory did against how they really relate."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

from dreaming.evaluation.labels import PairLabel
from dreaming.evaluation.scores import Fault, Outcome, PairScores, share
from dreaming.evaluation.scratch import START, Scratch
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.reconcile import embedded, reconcile
from dreaming.pipelines.types import Lesson
from dreaming.scope import Scope
from dreaming.vocabulary import Kind, Op, Origin, Relation, State

_OUTCOMES: dict[Op, Outcome] = {Op.REINFORCE: "merged", Op.REFINE: "refined", Op.SUPERSEDE: "superseded"}
_RIGHT = {Relation.DUPLICATE: "merged", Relation.REFINES: "refined", Relation.CONFLICT: "superseded"}


@dataclass(frozen=True)
class Reconciled:
    pair: PairLabel
    outcome: Outcome

    @property
    def fault(self) -> str:
        relation, outcome = self.pair.relation, self.outcome
        if outcome == "merged" and relation is not Relation.DUPLICATE:
            return "wrongly merged"
        if outcome == "superseded" and relation is not Relation.CONFLICT:
            return "wrongly superseded"
        if outcome == "refined" and relation is not Relation.REFINES:
            return {Relation.CONFLICT: "wrongly merged", Relation.DISTINCT: "wrongly superseded"}.get(relation, "")
        if relation is Relation.DISTINCT:
            return "needlessly asked" if outcome == "asked" else ""
        return "unnoticed" if outcome == "apart" else ""


def remember_pair(scratch: Scratch, project: str, pair: PairLabel) -> Reconciled:
    backend, scratch.now = scratch.memory(project), START
    backend.remember(pair.old)
    scratch.now += timedelta(days=1)
    _ask_first(scratch, project, pair.new)
    change = backend.remember(pair.new)
    if change.state == State.APPLIED and change.op in _OUTCOMES:
        return Reconciled(pair, _OUTCOMES[change.op])
    return Reconciled(pair, "asked" if any(one.targets for one in backend.proposals().items) else "apart")


def _ask_first(scratch: Scratch, project: str, text: str) -> None:
    """`remember` turns a model's failure into a question, which would score. It reuses the answer bought here."""
    runtime = scratch.runtime
    if runtime.chat:
        lesson = Lesson(text, Kind.CONVENTION, Origin.HUMAN, Basis.STATED, "remember", scratch.now, Scope(project), ())
        reconcile(runtime, runtime.meter(project), project, embedded(runtime.embedder, [lesson]))


def score(cases: dict[str, Reconciled]) -> PairScores:
    results = list(cases.values())

    def but(relation: Relation) -> list[Reconciled]:
        return [one for one in results if one.pair.relation is not relation]

    counts = Counter((one.pair.relation, one.outcome) for one in results)
    return PairScores(
        pairs=len(results),
        noticed=share(one.outcome != "apart" for one in but(Relation.DISTINCT)),
        settled=share(one.outcome == _RIGHT[one.pair.relation] for one in but(Relation.DISTINCT)),
        wrongly_merged=share(one.fault == "wrongly merged" for one in but(Relation.DUPLICATE)),
        wrongly_superseded=share(one.fault == "wrongly superseded" for one in but(Relation.CONFLICT)),
        needlessly_asked=share(one.outcome == "asked" for one in results if one.pair.relation is Relation.DISTINCT),
        confusion={truth: {done: counts[truth, done] for done in get_args(Outcome)} for truth in Relation},
        faults=[
            Fault(case=case, kind=one.fault, text=f"{one.pair.relation}: {one.pair.old} / {one.pair.new}")
            for case, one in cases.items()
            if one.fault
        ],
    )
