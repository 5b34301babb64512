"""Filling in the vectors that are missing because the embedding model was away, or a text was edited."""

from sqlalchemy import bindparam, select, update

from dreaming.llm.embed import Embedder, pack
from dreaming.store import projects
from dreaming.store.database import Store
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow

EPISODE_CHARS = 200
_MISSING = select(MemoryRow.id, MemoryRow.text).where(MemoryRow.project == bindparam("project"), ~MemoryRow.embedded)
_SOME_MISSING = _MISSING.limit(bindparam("most"))


def fill_vectors(store: Store, embedder: Embedder, project: str, limit: int = 200) -> None:
    """Memories only; a bounded batch, so a rerun takes the rest."""
    with store.read() as db:
        rows = db.connection().execute(_SOME_MISSING, {"project": project, "most": limit}).all()
    if not rows or (vectors := embedder.embed([row.text for row in rows])) is None:
        return
    with store.write() as db:
        revision = projects.claim(db, project).revision
        for row, vector in zip(rows, vectors, strict=True):
            unchanged = update(MemoryRow).filter_by(id=row.id, text=row.text)
            db.execute(unchanged.values(vector=pack(vector), embedded=True, examined=False, revision=revision))


def episode_vector(embedder: Embedder, summary: str) -> bytes | None:
    """Of its opening, which is the goal. The rest is found by its words, and embedding it costs several times more."""
    vectors = embedder.embed([summary[:EPISODE_CHARS]]) if summary else None
    return None if vectors is None else pack(vectors[0])


def fill_episode_vectors(store: Store, embedder: Embedder, project: str, limit: int) -> None:
    missing = select(SessionRow.id, SessionRow.summary).filter_by(project=project, vector=None)
    with store.read() as db:
        rows = db.execute(missing.where(SessionRow.summary != "").limit(limit)).all()
    if not (found := [(row, vector) for row in rows if (vector := episode_vector(embedder, row.summary))]):
        return
    with store.write() as db:
        revision = projects.claim(db, project).revision
        for row, vector in found:
            unchanged = update(SessionRow).filter_by(project=project, id=row.id, summary=row.summary)
            db.execute(unchanged.values(vector=vector, revision=revision))
