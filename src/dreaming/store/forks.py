"""Turns that a fork shares with its parent count once: in whichever session brought them first."""

from dataclasses import replace

from sqlalchemy import bindparam, select, union_all
from sqlalchemy.orm import Session

from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role, Transcript

_OTHERS = select(SessionRow.marks).where(SessionRow.project == bindparam("project"), SessionRow.id != bindparam("id"))
_RELATIVES = union_all(
    _OTHERS.where(SessionRow.id == bindparam("parent")),
    _OTHERS.where(SessionRow.parent_id.in_([bindparam("id"), bindparam("parent")])),
)


def without_copies(db: Session, project: str, transcript: Transcript, marks: list[bytes]) -> Transcript:
    """The transcript, with the opening turns that its parent, a sibling or a fork of it holds as mere context."""
    named = {"project": project, "id": transcript.id, "parent": transcript.parent}
    relatives = db.connection().execute(_RELATIVES, named).scalars().all()
    shared = max((_shared(transcript, marks, theirs) for theirs in relatives), default=0)
    copies = (turn.as_context() for turn in transcript.turns[:shared])
    return replace(transcript, turns=(*copies, *transcript.turns[shared:])) if shared else transcript


def _shared(transcript: Transcript, marks: list[bytes], theirs: bytes) -> int:
    """How many opening turns are among theirs, in order. Each file has its own injected text."""
    position = 0
    for number, (turn, mark) in enumerate(zip(transcript.turns, marks, strict=True)):
        if turn.role is not Role.INJECTED:
            if (found := theirs.find(mark, position)) < 0:
                return number
            position = found + len(mark)
    return len(marks)
