"""What people did inside our blocks: lines edited, deleted and typed."""

from collections import Counter
from dataclasses import replace

from dreaming.files.exchange import SHORT, Document, Line
from dreaming.files.lines import checksum
from dreaming.pipelines.sync.writer import SyncWriter, for_paths, lesson_of, stamp_of, too_many
from dreaming.pipelines.types import Dropped, Lesson, digest
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Kind, Op, Status

EXPORTED = "exported:"
_MOVED_ON = "The memory has changed since this copy of the file was written."
_KINDS = {"MEMORY.md": Kind.FACT, "SKILL.md": Kind.PROCEDURE}


def read_back(writer: SyncWriter, lines: list[Line], documents: list[Document]) -> list[str]:
    """Returns the ids that are not ours."""
    untagged = {checksum(line.text) for line in lines if not line.id}
    untagged |= {checksum(one.quote) for document in documents for one in document.passages}
    ours = {row.memory_id[-SHORT:]: row.memory_id for key, row in writer.lines.items() if key.startswith(EXPORTED)}
    known = [line for line in lines if line.id[-SHORT:] in ours]
    written = Counter(line.file for line in known)
    gone = Counter(line.file for line in known if not line.text)
    for line in known:
        memory = writer.memory(ours[line.id[-SHORT:]])
        if memory and not line.text:
            if checksum(memory.text) not in untagged:  # Or it only lost its comment.
                _deleted(writer, line, memory, too_many(gone[line.file], written[line.file]))
        elif memory and line.edited:
            _edited(writer, line, memory)
    for line in lines:
        if not line.id:
            _typed(writer, line)
    return [line.id for line in lines if line.id and line.id[-SHORT:] not in ours]


def _deleted(writer: SyncWriter, line: Line, memory: MemoryRow, hold: str) -> None:
    if memory.status != Status.ACTIVE:
        return
    if _is_current(line, memory):
        reason = f"A person deleted its line from {line.file}, so it stays out."
        writer.change(Op.FORGET, memory, reason, hold, status=Status.RETRACTED)
    else:
        writer.notes.append(f"{line.file}: the deleted line of {memory.id} is back. {_MOVED_ON}")


def _edited(writer: SyncWriter, line: Line, memory: MemoryRow) -> None:
    key = f"edited:{memory.id}.{line.stamp}:{digest(line.text)}"
    if key in writer.lines or line.text == memory.text:
        return
    writer.record(key, memory.id)
    if memory.status == Status.ACTIVE:
        hold = "" if _is_current(line, memory) else _MOVED_ON
        writer.change(Op.EDIT, memory, f"A person reworded it in {line.file}.", hold, text=line.text)
    else:
        _place(
            writer, line, replace(_lesson(writer, line), hold=_MOVED_ON, kind=Kind(memory.kind), folder=memory.folder)
        )


def _typed(writer: SyncWriter, line: Line) -> None:
    key = f"typed:{digest(' '.join([line.text, *line.paths]))}"
    if key not in writer.lines:
        memory_id = _place(writer, line, replace(_lesson(writer, line), explicit=not writer.by_agent))
        writer.record(key, memory_id, typed_in=line.file)
    elif not (memory := writer.memory(writer.lines[key].memory_id)) or memory.status != Status.ACTIVE:
        writer.notes.append(
            f"{line.file}: an earlier sync read {line.text!r}, which is not in use now. "
            "`dreaming remember` brings it back."
        )


def _place(writer: SyncWriter, line: Line, lesson: Lesson) -> str:
    outcome = writer.place(lesson)
    if isinstance(outcome, Dropped):
        writer.notes.append(f"{line.file}: {line.text!r} was not added. {outcome.reason}")
    return outcome.memory_id


def _lesson(writer: SyncWriter, line: Line) -> Lesson:
    lesson = lesson_of(line.text, writer.ledger.now, writer.scope, by_agent=writer.by_agent)
    return for_paths(replace(lesson, kind=_KINDS.get(line.file.rpartition("/")[2], Kind.CONVENTION)), line.paths)


def _is_current(line: Line, memory: MemoryRow) -> bool:
    return line.stamp == stamp_of(memory.version, memory.top_version)
