"""One sync, as one run that can be undone. It calls no chat model."""

from datetime import UTC, datetime

from sqlalchemy import select

from dreaming.errors import BadInput
from dreaming.files.exchange import Document, Line, Offer, Passage, Reading
from dreaming.llm.embed import pack
from dreaming.pipelines.reconcile.apply import Applier
from dreaming.pipelines.sync import offer
from dreaming.pipelines.sync.blocks import read_back
from dreaming.pipelines.sync.imports import Importer, ImportJudge, keyed
from dreaming.pipelines.sync.writer import SyncWriter
from dreaming.pipelines.types import TEXT_LIMIT, statement
from dreaming.redaction import redact
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.embeddings import fill_vectors
from dreaming.store import projects, views
from dreaming.store.tables.files import LineRow


def sync(runtime: Runtime, scope: Scope, actor: str, reading: Reading, *, by_agent: bool) -> Offer:
    lines = [_checked(line) for line in reading.lines]
    documents = [_redacted(document, runtime.clock()) for document in reading.documents]
    vectors = _vectors_of_new(runtime, scope, documents, lines, by_agent)
    with runtime.ledger(scope.project, "sync", actor) as ledger:
        writer = SyncWriter(ledger, Applier(runtime, ledger, ImportJudge(documents)), vectors, scope, by_agent)
        foreign = read_back(writer, lines, documents)
        Importer(writer, reading.checkout, documents).run()
        memories = offer.exports(writer, documents)
        offer.note_exported(writer, memories)
        timezone = projects.settings_of(ledger.db, scope.project, runtime.settings).timezone
        days = offer.days(ledger.db, scope, timezone)
        changes = views.changes(ledger.db, list(ledger.changes.values()))
    if changes:
        fill_vectors(runtime.store, runtime.embedder, scope.project)
    return Offer(changes=changes, entries=memories, foreign=foreign, days=days, notes=writer.notes)


def _checked(line: Line) -> Line:
    if line.id and not (line.text and line.edited):
        return line
    try:
        return line.model_copy(update={"text": statement(line.text)})
    except BadInput as error:
        raise BadInput(f"{line.file}, at {redact(line.text)[:40]!r}: {error} Nothing was changed.") from error


def _redacted(document: Document, now: datetime) -> Document:
    """Again, because the sender may not be our own client."""
    passages = [
        Passage(kind=one.kind, **{name: redact(text)[:TEXT_LIMIT] for name, text in one if name != "kind"})
        for one in document.passages
    ]
    kept = [passage for passage in passages if passage.text.strip()]
    return document.model_copy(
        update={"passages": kept, "at": max(min(document.at, now), datetime.fromtimestamp(0, UTC))}
    )


def _vectors_of_new(
    runtime: Runtime, scope: Scope, documents: list[Document], lines: list[Line], by_agent: bool
) -> dict[str, bytes]:
    """Worked out before the project is locked. Empty if the embedding model cannot be had."""
    with runtime.store.read() as db:
        rows = select(LineRow.key).filter_by(project=scope.project).where(LineRow.by_agent.in_({False, by_agent}))
        known = set(db.scalars(rows))
    texts = [one.text for each in documents for key, one in keyed(each, scope).items() if key not in known]
    texts += [line.text for line in lines if line.edited or not line.id]
    vectors = runtime.embedder.embed(texts) if texts else None
    return {} if vectors is None else dict(zip(texts, map(pack, vectors), strict=True))
