"""People's own text as hand-written entries, which follow when that text changes."""

from collections import defaultdict
from dataclasses import replace

from rapidfuzz import fuzz, process
from sqlalchemy import select

from dreaming.files.exchange import Document, Passage
from dreaming.pipelines.claims import Claim, digest
from dreaming.pipelines.judge import Finding, Judge, Pair
from dreaming.pipelines.sync.books import SIGNAL, Books, claim_of, too_many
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
_CHANGED = "The entry no longer has the words of that line."


class ImportJudge(Judge):
    """Lines that a person keeps side by side are not rivals, and no line overturns an entry unasked."""

    def __init__(self, documents: list[Document]) -> None:
        super().__init__()
        self._files = defaultdict(set)
        for document in documents:
            for passage in document.passages:
                self._files[passage.text].add(document.name)
        self._logs = {document.name for document in documents if document.log}

    def relate(self, pair: Pair) -> Finding:
        old, new = self._files.get(pair.old), self._files.get(pair.new)
        if old and new and old & new and (pair.cosine or 1) < _MAY_REPEAT:
            return _SIDE_BY_SIDE  # Comparing is most of the time that an import takes.
        finding = super().relate(pair)
        if not new or finding.settles(Relation.DUPLICATE, Relation.DISTINCT):
            return finding
        if new <= self._logs or (old and (old & new or not finding.settles(Relation.CONFLICT))):
            return _SIDE_BY_SIDE
        return replace(finding, certain=False)


def key_of(text: str, user: str | None) -> str:
    return f"own:{digest(f'{user or None} {text}')}"


def keyed(document: Document, scope: Scope) -> dict[str, Passage]:
    """Two people's personal notes may hold the same line."""
    return {key_of(one.text, scope.user if document.personal else None): one for one in document.passages}


def claim_for(document: Document, passage: Passage, scope: Scope, by_agent: bool) -> Claim:
    claim = claim_of(passage.text, document.at, scope, by_agent=by_agent, quote=passage.quote)
    whose = Scope(scope.project, scope.user if document.personal else None)
    return replace(claim, kind=passage.kind, reason=passage.reason, scope=whose, handwritten=True, cold=document.log)


class Importer:
    def __init__(self, books: Books, checkout: str, documents: list[Document]) -> None:
        self._books, self._checkout, self._documents = books, checkout, documents
        self._rows: dict[str, list[FileRow]] = defaultdict(list)
        rows = select(FileRow).filter_by(project=books.scope.project)
        for row in books.ledger.db.scalars(rows.where(FileRow.by_agent.in_({False, books.by_agent}))):
            self._rows[row.name].append(row)

    def run(self) -> None:
        """What went is dealt with first, so that it is no rival to what came."""
        current = [document for document in self._documents if not self._is_old(document)]
        for document in current:
            self._follow(document)
        books = self._books
        for document in current:
            for key, passage in keyed(document, books.scope).items():
                if key not in books.lines:
                    claim = claim_for(document, passage, books.scope, books.by_agent)
                    books.record(key, books.place(claim).memory_id)

    def _is_old(self, document: Document) -> bool:
        newest = document.commits[0] if document.committed and document.commits else None
        if old := any(newest in row.commits[1:] for row in self._rows[document.name]):
            self._books.notes.append(
                f"{document.name} is older than a version that was synced, so it was not imported."
            )
        return old

    def _follow(self, document: Document) -> None:
        keys = list(keyed(document, self._books.scope))
        state, mine = digest(" ".join(sorted(keys))), (self._checkout, self._books.by_agent)
        row = next((one for one in self._rows[document.name] if (one.checkout, one.by_agent) == mine), None)
        if row is None:
            row = FileRow(project=self._books.scope.project, name=document.name, states=[])
            row.checkout, row.by_agent = mine
            self._rows[document.name].append(row)
        elif state != row.states[-1]:
            self._compare(document, row.passages, "" if _is_later(document, row, state) else _OLD_COPY)
        row.passages, row.commits = keys, document.commits
        row.states = [*(one for one in row.states if one != state), state][-_STATES:]
        self._books.ledger.db.add(row)

    def _compare(self, document: Document, before: list[str], doubt: str) -> None:
        lines, earlier = self._books.lines, set(before)
        came = {key: one.text for key, one in keyed(document, self._books.scope).items() if key not in earlier}
        came = {key: text for key, text in came.items() if key not in lines or lines[key].removed_in}
        removed = []
        for key, entry in self._vanished(before):
            hold = doubt or _reason_to_ask(document, key, entry)
            if match := process.extractOne(entry.text, came, scorer=fuzz.ratio, score_cutoff=_REWORDED):
                reason = f"A person reworded its line in {document.name}."
                self._books.change(Op.EDIT, entry, reason, hold, text=came.pop(match[2]))
                self._books.record(match[2], entry.id)
                self._books.record(key, entry.id, removed_in=self._checkout)
            else:
                removed.append((key, entry, hold))
        for key, entry, hold in removed:
            self._remove(document, key, entry, hold or too_many(len(removed), len(before)))
        for key in came.keys() & lines.keys():
            self._restore(document, key, doubt)

    def _vanished(self, before: list[str]) -> list[tuple[str, MemoryRow]]:
        """The active entries that no file has a line for any more."""
        lines = self._books.lines
        present = {key for document in self._documents for key in keyed(document, self._books.scope)}
        kept = {lines[key].memory_id for key in present if key in lines and not lines[key].removed_in}
        gone = {
            lines[key].memory_id: key
            for key in before
            if key in lines and key not in present and not lines[key].removed_in
        }
        entries = ((key, self._books.entry(one)) for one, key in gone.items() if one not in kept)
        return [(key, one) for key, one in entries if one and one.status == Status.ACTIVE and one.handwritten]

    def _remove(self, document: Document, key: str, entry: MemoryRow, hold: str) -> None:
        reason = f"A person removed its line from {document.name}."
        self._books.change(Op.ARCHIVE, entry, reason, hold, status=Status.ARCHIVED)
        if entry.status == Status.ARCHIVED:
            self._books.record(key, entry.id, removed_in=self._checkout)

    def _restore(self, document: Document, key: str, doubt: str) -> None:
        line = self._books.lines[key]
        if not (entry := self._books.entry(line.memory_id)):
            return
        if entry.status == Status.ARCHIVED:
            hold = doubt or ("" if line.removed_in == self._checkout else _OLD_COPY)
            reason = f"Its line is back in {document.name}."
            self._books.change(Op.RESTORE, entry, reason, hold, status=Status.ACTIVE)
        if entry.status == Status.ARCHIVED or key_of(entry.text, entry.user) == key:
            self._books.record(key, entry.id)


def _reason_to_ask(document: Document, key: str, entry: MemoryRow) -> str:
    """One person's private notes do not decide about what the team has learned."""
    if document.private and (entry.signal != SIGNAL or entry.support > 1 or entry.pinned):
        return _NOT_ONLY
    return _CHANGED if entry.signal == SIGNAL and key_of(entry.text, entry.user) != key else ""


def _is_later(document: Document, row: FileRow, state: str) -> bool:
    """Text that is exactly as it once was may be a person's change of mind, or an old copy. Only git can tell."""
    if row.commits and row.commits[0] not in document.commits:
        return False
    return state not in row.states or (document.committed and document.commits[:1] != row.commits[:1])
