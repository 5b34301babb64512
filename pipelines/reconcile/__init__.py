"""Reconciling: finding the memories that a lesson may repeat, refine or contradict, and how it stands to each."""

from collections.abc import Sequence
from dataclasses import replace

from dreaming.llm.embed import Embedder, pack
from dreaming.llm.meter import Meter
from dreaming.pipelines.compare import compare
from dreaming.pipelines.compare.judge import Judge, Pair
from dreaming.pipelines.policy import Standing, standing_of
from dreaming.pipelines.reconcile.shortlist import Shortlist
from dreaming.pipelines.types import MODEL_SIGNAL, Lesson
from dreaming.runtime import Runtime
from dreaming.search.catalog import Label
from dreaming.vocabulary import Relation, Status

_NEAR = 0.35
"""Beyond the nearest memory, the model is asked about those with this cosine, and those that look alike."""


def embedded(embedder: Embedder, lessons: Sequence[Lesson]) -> list[Lesson]:
    """With their vectors; unchanged if the embedding model cannot be had, and `fill_vectors` catches up later."""
    vectors = embedder.embed([lesson.text for lesson in lessons])
    if vectors is None:
        return list(lessons)
    return [replace(lesson, vector=pack(vector)) for lesson, vector in zip(lessons, vectors, strict=True)]


def reconcile(
    runtime: Runtime, meter: Meter | None, project: str, lessons: Sequence[Lesson], judge: Judge | None = None
) -> Judge:
    """A judge that has heard the model, if there is one, on each lesson and its nearest memories."""
    judge = judge or Judge()
    kept = [lesson for lesson in lessons if standing_of(lesson) is not Standing.DROPPED and not lesson.repeats]
    if meter is None or not kept:
        return judge
    pairs, offered = [], {lesson.text for lesson in kept if lesson.signal == MODEL_SIGNAL}
    with runtime.store.read() as db:
        shortlist = Shortlist(runtime.catalog.memories(db, project))
        for number, lesson in enumerate(kept):
            near = [Pair(hit.text, lesson.text, hit.cosine) for hit in shortlist.hits(db, lesson)]
            if not any(judge.relate(pair).settles(Relation.DUPLICATE) for pair in near):
                pairs += _doubts(judge, near, offered)
                label = Label(Status.ACTIVE, "", lesson.scope.user, lesson.scope.agent)
                shortlist.add(str(number), lesson.text, lesson.vector, label)
    judge.consult(meter, runtime.embedder, pairs)
    return judge


def _doubts(judge: Judge, near: list[Pair], offered: set[str]) -> list[Pair]:
    doubts: list[Pair] = []
    for pair in near:
        looks = compare(*pair).relation
        if pair.old in offered and looks is not Relation.CONFLICT:
            # The model has just given these as two lessons. Unless they clash, the night can look again.
            judge.hear(pair, Relation.DISTINCT)
        elif not doubts or looks is not Relation.DISTINCT or (pair.cosine or 1) >= _NEAR:
            doubts.append(pair)
    return doubts
