"""The memories and past sessions that bear on a question or a working context."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from dreaming.llm.embed import Embedder
from dreaming.recall.audience import FOLLOWED, Audience
from dreaming.recall.notes import Note, ServedMemory, distinct, episode_note, memory_note
from dreaming.records import Episode
from dreaming.redaction import clean
from dreaming.scope import Scope
from dreaming.search.catalog import Catalog, Label, labelled
from dreaming.search.index import Index, Vector
from dreaming.sessions.withheld import withheld, without
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.store.views import asking
from dreaming.vocabulary import Status, Tier
from dreaming.worklog import Worklog

_TYPED_WORDS, _TYPED_CHARACTERS = 12, 120
_READ = 4000
"""Characters read from each end of a long context: the task opens it, and an error ends it."""
_FEWEST_MEMORIES, _MOST_MEMORIES, _MOST_EPISODES = 10, 200, 3
_FOLLOWED = select(MemoryRow.id, MemoryRow.text, MemoryRow.vector, MemoryRow.tier).where(FOLLOWED)
_EPISODES = select(SessionRow.id, SessionRow.worklog, SessionRow.ended_at, SessionRow.agent).where(
    SessionRow.project == bindparam("project"), SessionRow.id.in_(bindparam("ids"))
)


class Question(NamedTuple):
    text: str
    vector: Vector | None
    cold: bool


def question_of(embedder: Embedder, query: str, cold: bool | None) -> Question:
    """Unless `cold` says otherwise, only a query that is short enough to be typed finds cold memories."""
    text = clean(query if len(query) <= 2 * _READ else f"{query[:_READ]}\n{query[-_READ:]}").strip()
    typed = "\n" not in text and len(text) <= _TYPED_CHARACTERS and len(text.split()) <= _TYPED_WORDS
    vectors = embedder.embed([text])
    return Question(text, None if vectors is None else vectors[0], typed if cold is None else cold)


def search(
    db: Session, catalog: Catalog, audience: Audience, question: Question, budget: int, now: datetime
) -> list[Note]:
    """Best first. A memory on trial is told only by its trigger."""
    limit = min(max(budget // 80, _FEWEST_MEMORIES), _MOST_MEMORIES)
    memories = _memories(db, catalog, audience, question, limit)
    episodes = _episodes(db, catalog, audience.scope, question)
    current = [one for one in memories if not one.trial and (one.until is None or one.until > now)]
    return [*map(memory_note, current), *map(episode_note, episodes)]


def _memories(db: Session, catalog: Catalog, audience: Audience, question: Question, limit: int) -> list[ServedMemory]:
    def wanted(label: Label) -> bool:
        ours = label.status == Status.ACTIVE and audience.scope.sees(label.user, label.agent)
        return ours and (question.cold or label.tier != Tier.COLD)

    hits = [
        hit
        for index in (catalog.memories(db, audience.scope.project), _followed(db, audience))
        for hit in index.search(question.text, question.vector, labelled(wanted), limit)
    ]
    hits.sort(key=lambda hit: -hit.score)
    return distinct(audience.memories(db, [hit.id for hit in hits[:limit]]))


def _followed(db: Session, audience: Audience) -> Index:
    """A user has few preferences, so they are indexed afresh, and no other project's index is loaded."""
    index = Index()
    for one in audience.ask(db, _FOLLOWED) if audience.scope.user else ():
        index.put(one.id, one.text, one.vector, Label(Status.ACTIVE, one.tier, None, None))
    return index


def _episodes(db: Session, catalog: Catalog, scope: Scope, question: Question) -> list[Episode]:
    ours = labelled(lambda label: scope.sees(label.user, label.agent))
    hits = catalog.episodes(db, scope.project).search(question.text, question.vector, ours, _MOST_EPISODES)
    if not (ids := [hit.id for hit in hits]):
        return []
    lessons, found = withheld(asking(db), scope.project), {}
    for name, worklog, ended_at, agent in db.connection().execute(_EPISODES, {"project": scope.project, "ids": ids}):
        if summary := Worklog(**without(worklog or {}, lessons)).summary():
            found[name] = Episode(session_id=name, summary=summary, ended_at=ended_at, agent=agent)
    return [found[one] for one in ids if one in found]
