"""The entries and past sessions that bear on a question or a working context."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.recall.audience import Audience, distinct
from dreaming.recall.catalog import Label, labelled
from dreaming.recall.index import Hit, Index, Vector
from dreaming.recall.notes import Note, episode_note
from dreaming.records import Episode
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.secrets import clean
from dreaming.vocabulary import Status, Tier

_TYPED_WORDS, _TYPED_CHARACTERS = 12, 120
_READ = 4000
"""Characters read from each end of a long context: the task opens it, and an error ends it."""
_EPISODES = 3
_MOST = 200


def search(
    runtime: Runtime, audience: Audience, query: str, budget: int, cold: bool | None
) -> list[list[Note]]:
    """Groups of notes, best first. Unless `cold` says otherwise, only a short query finds cold entries."""
    query = clean(query if len(query) <= 2 * _READ else f"{query[:_READ]}\n{query[-_READ:]}").strip()
    vectors = runtime.embedder.embed([query])
    vector = None if vectors is None else vectors[0]
    tiers = set(Tier) if (_is_typed(query) if cold is None else cold) else {Tier.HOT, Tier.WARM}
    scope, limit = audience.scope, min(max(budget // 80, 10), _MOST)
    accept = labelled(
        lambda one: one.status == Status.ACTIVE and one.tier in tiers and scope.sees(one.user, one.agent)
    )
    with runtime.store.read() as db:
        indexes = (runtime.catalog.entries(db, scope.project), _followed(db, audience))
        hits = [hit for index in indexes for hit in index.search(query, vector, accept, limit)]
        hits.sort(key=lambda hit: -hit.score)
        entries = distinct(audience.entries(db, [hit.id for hit in hits[:limit]])) if hits else []
        episodes = _episodes(
            db, scope, _past(runtime.catalog.episodes(db, scope.project), scope, query, vector)
        )
        return audience.notes(db, entries) + [[episode_note(episode)] for episode in episodes]


def _is_typed(query: str) -> bool:
    return "\n" not in query and len(query) <= _TYPED_CHARACTERS and len(query.split()) <= _TYPED_WORDS


def _followed(db: Session, audience: Audience) -> Index:
    index, row = Index(), MemoryRow
    if audience.scope.user:
        for one in db.execute(select(row.id, row.text, row.vector, row.tier).where(audience.followed())):
            index.put(one.id, one.text, one.vector, Label(Status.ACTIVE, one.tier, None, None))
    return index


def _past(index: Index, scope: Scope, query: str, vector: Vector | None) -> list[Hit]:
    return index.search(query, vector, labelled(lambda one: scope.sees(one.user, one.agent)), _EPISODES)


def _episodes(db: Session, scope: Scope, hits: list[Hit]) -> list[Episode]:
    if not hits:
        return []
    row = SessionRow
    columns = select(row.id.label("session_id"), row.summary, row.ended_at, row.agent)
    rows = db.execute(columns.where(row.project == scope.project, row.id.in_([hit.id for hit in hits])))
    found = {one.session_id: Episode.model_validate(one) for one in rows}
    return [found[hit.id] for hit in hits if hit.id in found]
