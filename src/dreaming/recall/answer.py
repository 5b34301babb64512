"""One recall: choose the notes, fit them to the budget, and record what was served."""

from dreaming.errors import BadInput
from dreaming.recall import notes
from dreaming.recall.audience import Audience
from dreaming.recall.brief import brief
from dreaming.recall.servings import Serving
from dreaming.records import Checkpoint, Episode, Recall
from dreaming.runtime import Runtime
from dreaming.scope import check_name
from dreaming.store import views
from dreaming.store.tables.memory import MemoryRow

QUERY_BUDGET = 800


def recall(
    runtime: Runtime,
    audience: Audience,
    query: str,
    budget: int | None,
    session_id: str | None,
    cold: bool | None,
) -> Recall:
    if budget is not None and budget < 1:
        raise BadInput(f"The budget must be at least 1 token, not {budget}.")
    if session_id is not None:
        check_name("session id", session_id)
    if searched := bool(query.strip()):
        from dreaming.recall.search import search

        budget = budget or QUERY_BUDGET
        groups, beyond = search(runtime, audience, query, budget, cold), 0
    else:
        budget = budget or runtime.settings.hot_tokens * 3 // 2
        with runtime.store.read() as db:
            groups, beyond = brief(db, audience, budget, runtime.clock())
    answer = _answer(runtime, groups, beyond, budget)
    if answer.memories and (searched or session_id):
        versions = {memory.id: memory.version for memory in answer.memories}
        runtime.servings.add(Serving(audience.scope, session_id, versions, runtime.clock(), searched))
    return answer


def _answer(runtime: Runtime, groups: list[list[notes.Note]], beyond: int, budget: int) -> Recall:
    total = beyond + len({note.text for group in groups for note in group})
    kept = notes.fit(groups, budget, total)
    served, left_out = [note.about for note in kept], total - len({note.text for note in kept})
    ids = [one.id for one in served if isinstance(one, notes.Entry)]
    with runtime.store.read() as db:
        rows = {row.id: row for row in db.query(MemoryRow).where(MemoryRow.id.in_(ids))}
        memories = views.memories(db, [rows[one] for one in ids if one in rows])
    return Recall(
        memories=memories,
        episodes=[one for one in served if isinstance(one, Episode)],
        unfinished=next((one for one in served if isinstance(one, Checkpoint)), None),
        left_out=left_out,
        text=notes.text_of(kept, left_out, budget),
    )
