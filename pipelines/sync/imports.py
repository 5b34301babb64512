"""People's own text as hand-written memories, which follow when that text changes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rapidfuzz import fuzz, process
from sqlalchemy import select

from dreaming.files.exchange import Document, Passage
from dreaming.files.globs import limit_of
from dreaming.llm.embed import Embedder
from dreaming.llm.meter import Meter
from dreaming.pipelines.compare.judge import Finding, Judge, Pair
from dreaming.pipelines.sync.writer import SIGNAL, SyncWriter, for_paths, lesson_of, too_many
from dreaming.pipelines.types import Lesson, digest
from dreaming.scope import Scope
from dreaming.store.tables.files import FileRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Op, Relation, Status

_REWORDED = 70
"""The similarity, out of 100, from which a new passage is a vanished one in other words."""
_MAY_REPEAT = 0.9
_SIDE_BY_SIDE = Finding(Relation.DISTINCT, True, "a person wrote both")
_STATES = 50
_OLD_COPY = "The file may be an old copy, or from another branch."
_NOT_ONLY = "It has also been stated or seen elsewhere."
_CHANGED = "The memory no longer has the words of that line."


class ImportJudge(Judge):
    """Lines that a person keeps side by side are not rivals, and no line overturns a memory unasked."""

    def __init__(self, documents: list[Document]) -> None:
        super().__init__()
        self._files: dict[str, set[str]] = defaultdict(set)
        for document in documents:
            for passage in document.passages:
                self._files[passage.text].add(document.name)
        self._logs = {document.name for document in documents if document.log}

    def consult(self, meter: Meter, embedder: Embedder, pairs: Iterable[Pair]) -> None:
        super().consult(meter, embedder, [pair for pair in pairs if not self._are_together(pair)])

    def _are_together(self, pair: Pair) -> bool:
        return bool(self._files.get(pair.old, set()) & self._files.get(pair.new, set()))

    def relate(self, pair: Pair) -> Finding:
        old, new = self._files.get(pair.old), self._files.get(pair.new)
        if self._are_together(pair) and (pair.cosine or 1) < _MAY_REPEAT:
            return _SIDE_BY_SIDE  # Comparing is most of the time that an import takes.
        finding = super().relate(pair)
        if not new or finding.settles(Relation.DUPLICATE, Relation.DISTINCT):
            return finding
        if new <= self._logs or (old and (old & new or not finding.settles(Relation.CONFLICT))):
            return _SIDE_BY_SIDE
        return replace(finding, certain=False)


def key_of(text: str, user: str | None, folder: str | None) -> str:
    words = f"{user or None} {text}"
    return "own:" + digest(f"{words}\0{folder}" if folder else words)


def keyed(document: Document, scope: Scope) -> dict[str, Passage]:
    """Two people's personal notes may hold the same line, and so may the rules for two folders."""
    user, folder = scope.user if document.personal else None, limit_of(document.paths)
    return {key_of(one.text, user, folder): one for one in document.passages}


def lesson_for(document: Document, passage: Passage, scope: Scope, by_agent: bool) -> Lesson:
    lesson = lesson_of(passage.text, document.at, scope, by_agent=by_agent, quote=passage.quote)
    whose = Scope(scope.project, scope.user if document.personal else None)
    lesson = replace(lesson, kind=passage.kind, reason=passage.reason, scope=whose, handwritten=True, cold=document.log)
    return for_paths(lesson, document.paths)


class Importer:
    def __init__(self, writer: SyncWriter, checkout: str, documents: list[Document]) -> None:
        self._writer, self._checkout, self._documents = writer, checkout, documents
        self._rows: dict[str, list[FileRow]] = defaultdict(list)
        rows = select(FileRow).filter_by(project=writer.scope.project)
        for row in writer.ledger.db.scalars(rows.where(FileRow.by_agent.in_({False, writer.by_agent}))):
            self._rows[row.name].append(row)

    def run(self) -> None:
        """What went is dealt with first, so that it is no rival to what came."""
        current = [document for document in self._documents if not self._is_old(document)]
        for document in current:
            self._follow(document)
        writer = self._writer
        for document in current:
            for key, passage in writer.ledger.paced(keyed(document, writer.scope).items()):
                if key not in writer.lines:
                    lesson = lesson_for(document, passage, writer.scope, writer.by_agent)
                    writer.record(key, writer.place(lesson).memory_id)

    def _is_old(self, document: Document) -> bool:
        newest = document.commits[0] if document.committed and document.commits else None
        if old := any(newest in row.commits[1:] for row in self._rows[document.name]):
            self._writer.notes.append(
                f"{document.name} is older than a version that was synced, so it was not imported."
            )
        return old

    def _follow(self, document: Document) -> None:
        keys = list(keyed(document, self._writer.scope))
        state, mine = digest(" ".join(sorted(keys))), (self._checkout, self._writer.by_agent)
        row = next((one for one in self._rows[document.name] if (one.checkout, one.by_agent) == mine), None)
        if row is None:
            row = FileRow(project=self._writer.scope.project, name=document.name, states=[])
            row.checkout, row.by_agent = mine
            self._rows[document.name].append(row)
        elif state != row.states[-1]:
            self._compare(document, row.passages, "" if _is_later(document, row, state) else _OLD_COPY)
        row.passages, row.commits = keys, document.commits
        row.states = [*(one for one in row.states if one != state), state][-_STATES:]
        self._writer.ledger.db.add(row)

    def _compare(self, document: Document, before: list[str], doubt: str) -> None:
        lines, earlier = self._writer.lines, set(before)
        came = {key: one.text for key, one in keyed(document, self._writer.scope).items() if key not in earlier}
        came = {key: text for key, text in came.items() if key not in lines or lines[key].removed_in}
        removed = []
        for key, memory in self._vanished(before):
            hold = doubt or _reason_to_ask(document, key, memory)
            if match := process.extractOne(memory.text, came, scorer=fuzz.ratio, score_cutoff=_REWORDED):
                reason = f"A person reworded its line in {document.name}."
                moved = self._new_paths(document, match[2], memory)
                self._writer.change(Op.EDIT, memory, reason, hold, text=came.pop(match[2]), **moved)
                self._writer.record(match[2], memory.id)
                self._writer.record(key, memory.id, removed_in=self._checkout)
            else:
                removed.append((key, memory, hold))
        for key, memory, hold in removed:
            self._remove(document, key, memory, hold or too_many(len(removed), len(before)))
        for key in came.keys() & lines.keys():
            self._restore(document, key, doubt)

    def _new_paths(self, document: Document, key: str, memory: MemoryRow) -> dict[str, Any]:
        """What changes in a memory whose rule file now names other paths."""
        scope = self._writer.scope
        lesson = lesson_for(document, keyed(document, scope)[key], scope, self._writer.by_agent)
        if lesson.folder == memory.folder:
            return {}
        others = [one for one in memory.triggers if one["on"] != "path"]
        return {"folder": lesson.folder, "triggers": others + [one.model_dump() for one in lesson.triggers]}

    def _vanished(self, before: list[str]) -> list[tuple[str, MemoryRow]]:
        """The active memories that no file has a line for any more."""
        lines = self._writer.lines
        present = {key for document in self._documents for key in keyed(document, self._writer.scope)}
        kept = {lines[key].memory_id for key in present if key in lines and not lines[key].removed_in}
        gone = {
            lines[key].memory_id: key
            for key in before
            if key in lines and key not in present and not lines[key].removed_in
        }
        memories = ((key, self._writer.memory(one)) for one, key in gone.items() if one not in kept)
        return [(key, one) for key, one in memories if one and one.status == Status.ACTIVE and one.handwritten]

    def _remove(self, document: Document, key: str, memory: MemoryRow, hold: str) -> None:
        reason = f"A person removed its line from {document.name}."
        self._writer.change(Op.ARCHIVE, memory, reason, hold, status=Status.ARCHIVED)
        if memory.status == Status.ARCHIVED:
            self._writer.record(key, memory.id, removed_in=self._checkout)

    def _restore(self, document: Document, key: str, doubt: str) -> None:
        line = self._writer.lines[key]
        if not (memory := self._writer.memory(line.memory_id)):
            return
        if memory.status == Status.ARCHIVED:
            hold = doubt or ("" if line.removed_in == self._checkout else _OLD_COPY)
            reason = f"Its line is back in {document.name}."
            self._writer.change(Op.RESTORE, memory, reason, hold, status=Status.ACTIVE)
        if memory.status == Status.ARCHIVED or key_of(memory.text, memory.user, memory.folder) == key:
            self._writer.record(key, memory.id)


def _reason_to_ask(document: Document, key: str, memory: MemoryRow) -> str:
    """One person's private notes do not decide about what the team has learned."""
    if document.private and (memory.signal != SIGNAL or memory.support > 1 or memory.pinned):
        return _NOT_ONLY
    return _CHANGED if memory.signal == SIGNAL and key_of(memory.text, memory.user, memory.folder) != key else ""


def _is_later(document: Document, row: FileRow, state: str) -> bool:
    """Text that is exactly as it once was may be a person's change of mind, or an old copy. Only git can tell."""
    if row.commits and row.commits[0] not in document.commits:
        return False
    return state not in row.states or (document.committed and document.commits[:1] != row.commits[:1])
