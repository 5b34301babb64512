"""What people did inside our blocks: lines edited, deleted and typed."""

from collections import Counter
from dataclasses import replace

from dreaming.files.exchange import SHORT, Document, Line
from dreaming.files.lines import checksum
from dreaming.pipelines.claims import Claim, digest
from dreaming.pipelines.lessons import Dropped
from dreaming.pipelines.sync.books import Books, claim_of, stamp_of, too_many
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Op, Status

EXPORTED = "exported:"
_MOVED_ON = "The entry has changed since this copy of the file was written."
_KINDS = {"MEMORY.md": Kind.FACT, "SKILL.md": Kind.PROCEDURE}


def read_back(books: Books, lines: list[Line], documents: list[Document]) -> list[str]:
    """Returns the ids that are not ours."""
    untagged = {checksum(line.text) for line in lines if not line.id}
    untagged |= {checksum(one.quote) for document in documents for one in document.passages}
    ours = {row.memory_id[-SHORT:]: row.memory_id for key, row in books.lines.items() if key.startswith(EXPORTED)}
    known = [line for line in lines if line.id[-SHORT:] in ours]
    written = Counter(line.file for line in known)
    gone = Counter(line.file for line in known if not line.text)
    for line in known:
        entry = books.entry(ours[line.id[-SHORT:]])
        if entry and not line.text:
            if checksum(entry.text) not in untagged:  # Or it only lost its comment.
                _deleted(books, line, entry, too_many(gone[line.file], written[line.file]))
        elif entry and line.edited:
            _edited(books, line, entry)
    for line in lines:
        if not line.id:
            _typed(books, line)
    return [line.id for line in lines if line.id and line.id[-SHORT:] not in ours]


def _deleted(books: Books, line: Line, entry: MemoryRow, hold: str) -> None:
    if entry.status != Status.ACTIVE:
        return
    if _is_current(line, entry):
        reason = f"A person deleted its line from {line.file}, so it stays out."
        books.change(Op.FORGET, entry, reason, hold, status=Status.RETRACTED)
    else:
        books.notes.append(f"{line.file}: the deleted line of {entry.id} is back. {_MOVED_ON}")


def _edited(books: Books, line: Line, entry: MemoryRow) -> None:
    key = f"edited:{entry.id}.{line.stamp}:{digest(line.text)}"
    if key in books.lines or line.text == entry.text:
        return
    books.record(key, entry.id)
    if entry.status == Status.ACTIVE:
        hold = "" if _is_current(line, entry) else _MOVED_ON
        books.change(Op.EDIT, entry, f"A person reworded it in {line.file}.", hold, text=line.text)
    else:
        _place(books, line, replace(_claim(books, line), hold=_MOVED_ON, kind=Kind(entry.kind)))


def _typed(books: Books, line: Line) -> None:
    key = f"typed:{digest(line.text)}"
    if key not in books.lines:
        memory_id = _place(books, line, replace(_claim(books, line), explicit=not books.by_agent))
        books.record(key, memory_id, typed_in=line.file)
    elif not (entry := books.entry(books.lines[key].memory_id)) or entry.status != Status.ACTIVE:
        books.notes.append(
            f"{line.file}: an earlier sync read {line.text!r}, which is not in use now. "
            "`dreaming remember` brings it back."
        )


def _place(books: Books, line: Line, claim: Claim) -> str:
    outcome = books.place(claim)
    if isinstance(outcome, Dropped):
        books.notes.append(f"{line.file}: {line.text!r} was not added. {outcome.reason}")
    return outcome.memory_id


def _claim(books: Books, line: Line) -> Claim:
    claim = claim_of(line.text, books.ledger.now, books.scope, by_agent=books.by_agent)
    return replace(claim, kind=_KINDS.get(line.file.rpartition("/")[2], Kind.CONVENTION))


def _is_current(line: Line, entry: MemoryRow) -> bool:
    return line.stamp == stamp_of(entry.version, entry.top_version)
