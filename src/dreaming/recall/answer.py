"""One recall: choose the notes, fit them to the budget, and record what was served."""

from sqlalchemy.orm import Session

from dreaming.errors import BadInput
from dreaming.recall import notes
from dreaming.recall.audience import Audience
from dreaming.recall.brief import brief
from dreaming.records import Checkpoint, Episode, Recall
from dreaming.runtime import Runtime
from dreaming.scope import check_name
from dreaming.sessions.unfinished import Unfinished
from dreaming.store import views
from dreaming.store.deliveries import Delivery

QUERY_BUDGET = 800


def recall(
    runtime: Runtime, audience: Audience, query: str, budget: int | None, session_id: str | None, cold: bool | None
) -> Recall:
    if budget is not None and budget < 1:
        raise BadInput(f"The budget must be at least 1 token, not {budget}.")
    if session_id is not None:
        check_name("session id", session_id)
    if searched := bool(query.strip()):
        answer = _searched(runtime, audience, query, budget or QUERY_BUDGET, cold)
    else:
        answer = _briefed(runtime, audience, budget or runtime.settings.hot_tokens * 3 // 2)
    if answer.memories and (searched or session_id):
        versions = {memory.id: memory.version for memory in answer.memories}
        runtime.deliveries.add(Delivery(audience.scope, session_id, versions, runtime.clock(), searched))
    return answer


def _briefed(runtime: Runtime, audience: Audience, budget: int) -> Recall:
    with runtime.store.read() as db:
        found, beyond = brief(views.asking(db), audience.scope, audience.reach, budget, runtime.clock())
        return _fitted(db, found, budget, beyond)


def _searched(runtime: Runtime, audience: Audience, query: str, budget: int, cold: bool | None) -> Recall:
    from dreaming.recall.search import question_of, search  # Late, so that the brief loads no numpy.

    question = question_of(runtime.embedder, query, cold)
    with runtime.store.read() as db:
        return _fitted(db, search(db, runtime.catalog, audience, question, budget, runtime.clock()), budget)


def _fitted(db: Session, found: list[notes.Note], budget: int, beyond: int = 0) -> Recall:
    kept, left_out = notes.fit(found, budget, beyond)
    served = [note.about for note in kept]
    return Recall(
        memories=views.memories_named(db, [one.id for one in served if isinstance(one, notes.ServedMemory)]),
        episodes=[one for one in served if isinstance(one, Episode)],
        unfinished=next((Checkpoint(**one._asdict()) for one in served if isinstance(one, Unfinished)), None),
        left_out=left_out,
        text=notes.text_of(kept, left_out, budget),
    )
