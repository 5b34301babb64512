"""One sync, as one run that can be undone."""

from datetime import UTC, datetime

from sqlalchemy import select

from dreaming.errors import BadInput, ModelError
from dreaming.files.exchange import Document, Line, Offer, Passage, Reading
from dreaming.pipelines.reconcile import embedded, reconcile
from dreaming.pipelines.reconcile.apply import Applier
from dreaming.pipelines.sync import offer
from dreaming.pipelines.sync.blocks import read_back
from dreaming.pipelines.sync.imports import Importer, ImportJudge, keyed, lesson_for
from dreaming.pipelines.sync.writer import SyncWriter, lesson_of
from dreaming.pipelines.types import TEXT_LIMIT, Lesson, statement
from dreaming.redaction import redact
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.search.embeddings import fill_vectors
from dreaming.store import projects, views
from dreaming.store.tables.files import LineRow


def sync(runtime: Runtime, scope: Scope, actor: str, reading: Reading, *, by_agent: bool) -> Offer:
    lines = [_checked(line) for line in reading.lines]
    documents = [_redacted(document, runtime.clock()) for document in reading.documents]
    lessons, judge = _new_lessons(runtime, scope, documents, lines, by_agent), ImportJudge(documents)
    notes = _consult(runtime, scope, lessons, judge)
    vectors = {lesson.text: lesson.vector for lesson in lessons if lesson.vector}
    with runtime.ledger(scope.project, "sync", actor) as ledger:
        writer = SyncWriter(ledger, Applier(runtime, ledger, judge), vectors, scope, by_agent)
        foreign = read_back(writer, lines, documents)
        Importer(writer, reading.checkout, documents).run()
        memories = offer.exports(writer, documents)
        offer.note_exported(writer, memories)
        timezone = projects.settings_of(ledger.db, scope.project, runtime.settings).timezone
        days, emptied = offer.days(ledger.db, scope, timezone)
        changes = views.changes(ledger.db, list(ledger.changes.values()))
    if changes:
        fill_vectors(runtime.store, runtime.embedder, scope.project)
    return Offer(
        changes=changes,
        entries=[memory for memory in memories if not memory.paths],
        scoped=[memory for memory in memories if memory.paths],
        foreign=foreign,
        days=days,
        emptied=emptied,
        notes=notes + writer.notes,
    )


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


def _new_lessons(
    runtime: Runtime, scope: Scope, documents: list[Document], lines: list[Line], by_agent: bool
) -> list[Lesson]:
    """What no sync has read yet, with its vectors. It is worked out before the project is locked."""
    with runtime.store.read() as db:
        rows = select(LineRow.key).filter_by(project=scope.project).where(LineRow.by_agent.in_({False, by_agent}))
        known = set(db.scalars(rows))
    passages = [(each, one) for each in documents for key, one in keyed(each, scope).items() if key not in known]
    lessons = [lesson_for(document, passage, scope, by_agent) for document, passage in passages]
    typed = [line.text for line in lines if not line.id]
    lessons += [lesson_of(text, runtime.clock(), scope, by_agent=by_agent) for text in typed]
    return embedded(runtime.embedder, lessons) if lessons else []


def _consult(runtime: Runtime, scope: Scope, lessons: list[Lesson], judge: ImportJudge) -> list[str]:
    """A person's own lines do not wait for a model that is down. Returns what to tell them."""
    try:
        meter = runtime.meter(scope.project, saving=False) if lessons else None
        reconcile(runtime, meter, scope.project, [lesson for lesson in lessons if not lesson.cold], judge)
    except ModelError as error:
        return [f"{error} The new lines were compared without the model, and the next night asks it."]
    return []
