"""Taking sessions in. Stored turns are only ever added to, so a cited turn keeps its number."""

import hashlib
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import bindparam, literal, select, union_all
from sqlalchemy.orm import Session, undefer

from dreaming.scope import NAME_LIMIT, Scope, check_name
from dreaming.store import forks, projects
from dreaming.store.database import lock
from dreaming.store.tables.loop import CheckpointRow, DeliveryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts import codec
from dreaming.transcripts.model import Role, Transcript, Turn

CHECKPOINT = "checkpoint"
"""The format of a session whose only transcript is its WORKLOG."""
_MARK = 8
_REMOVED = Turn(Role.INJECTED, "[removed by retention]")
_GENERATED = 32
"""An id this long was made by a program, so two people do not choose it by chance."""
_OWNERS = union_all(
    *(
        select(column, column.class_.user, literal(rank).label("rank")).where(
            column.class_.project == bindparam("project"), column.in_([bindparam("sent"), bindparam("apart")])
        )
        for rank, column in enumerate((SessionRow.id, CheckpointRow.session_id, DeliveryRow.session_id))
    )
).order_by("rank")


def receive(
    db: Session, scope: Scope, transcript: Transcript, now: datetime, ended_at: datetime | None = None
) -> SessionRow:
    """Store a new session, or add what is new to one that we have. A repeat changes nothing.

    `ended_at` dates the turns that have no time of their own.
    """
    check_name("session id", transcript.id)
    projects.ensure(db, scope.project)
    lock(db, f"session:{scope.project}:{transcript.id}")
    marks = [_mark(turn) for turn in transcript.turns]
    sent = transcript.id if transcript.named else _id_by_content(db, scope, transcript.id, marks)
    session_id = own_id(db, scope, sent)
    row = db.get(SessionRow, (scope.project, session_id), populate_existing=True)
    if row and row.user != scope.user and len(row.id) < _GENERATED and not _continues(row, marks):
        session_id = own_id(db, scope, _apart(session_id, scope.user))  # One has no user, and their turns differ.
        row = db.get(SessionRow, (scope.project, session_id), populate_existing=True)
    lock(db, f"session:{scope.project}:{session_id}")
    transcript = forks.without_copies(db, scope.project, replace(transcript, id=session_id), marks)
    if row is None:
        row = SessionRow(project=scope.project, id=session_id, user=scope.user, format=transcript.format)
        row.agent, row.dreamed_turns = scope.agent or transcript.agent, 0
        row.parent_id, turns = (transcript.parent or "")[:NAME_LIMIT] or None, list(transcript.turns)
        db.add(row)
    elif grown := _grow(row, transcript, marks):
        (turns, marks), row.user = grown, row.user or scope.user
    else:
        return row
    row.transcript = codec.encode(replace(transcript, turns=tuple(turns)))
    row.marks, row.turn_count, row.received_at = b"".join(marks), len(turns), now
    row.ended_at = max((turn.at for turn in turns if turn.at), default=ended_at or now)
    db.flush()
    return row


def own_id(db: Session, scope: Scope, session_id: str, *, existing: bool = False) -> str:
    """The id under which this user's session is kept: as it was sent, unless another user had it first.

    With `existing`, another id is given only if something is kept under it already.
    """
    apart = _apart(session_id, scope.user)
    rows = db.connection().execute(_OWNERS, {"project": scope.project, "sent": session_id, "apart": apart}).all()
    if (apart, scope.user) in [(one, user) for one, user, _ in rows]:
        return apart
    owner = next((user for one, user, _ in rows if one == session_id and user), scope.user)
    return session_id if existing or scope.user in (None, owner) else own_id(db, scope, apart)


def _apart(session_id: str, user: str | None) -> str:
    digest = hashlib.blake2b(f"{user or ''}\n{session_id}".encode(), digest_size=5).hexdigest()
    return f"{session_id[: NAME_LIMIT - 11]}~{digest}"


def _continues(row: SessionRow, marks: list[bytes]) -> bool:
    ours = b"".join(marks)
    return ours.startswith(row.marks) or row.marks.startswith(ours)


def transcript_of(row: SessionRow) -> Transcript | None:
    return codec.decode(row.transcript) if row.transcript else None


def undreamed(db: Session, project: str, also: Sequence[str] = ()) -> list[str]:
    """With the sessions in `also`, in the order in which they ended."""
    wanted = (SessionRow.dreamed_turns < SessionRow.turn_count) | SessionRow.id.in_(also)
    return list(
        db.scalars(select(SessionRow.id).filter_by(project=project).where(wanted).order_by(SessionRow.ended_at))
    )


def _mark(turn: Turn) -> bytes:
    """A call is the same turn with or without its result, which an earlier copy may lack."""
    words = turn.call.input if turn.call else turn.text
    return hashlib.blake2b(f"{turn.role}\n{words}".encode(), digest_size=_MARK).digest()


def _id_by_content(db: Session, scope: Scope, opening: str, marks: list[bytes]) -> str:
    """Without an id, two transcripts are one session when one is the beginning of the other."""
    ours = b"".join(marks)
    alike = select(SessionRow).where(
        SessionRow.project == scope.project, SessionRow.id.startswith(opening, autoescape=True)
    )
    rows = db.scalars(alike.options(undefer(SessionRow.marks)).order_by(SessionRow.id)).all()
    for row in rows:
        if _continues(row, marks) and (None in (row.user, scope.user) or row.user == scope.user):
            return row.id
    return f"{opening}-{hashlib.blake2b(ours, digest_size=4).hexdigest()}" if rows else opening


def _grow(row: SessionRow, incoming: Transcript, marks: list[bytes]) -> tuple[list[Turn], list[bytes]] | None:
    """The stored turns followed by the incoming ones that are not among them; None if there are none."""
    known = [row.marks[start : start + _MARK] for start in range(0, len(row.marks), _MARK)]
    places: dict[bytes, deque[int]] = defaultdict(deque)
    for place, mark in enumerate(known):
        places[mark].append(place)
    found = [places[mark].popleft() if places[mark] else None for mark in marks]
    if None not in found:
        return None
    stored = transcript_of(row)
    turns = list(stored.turns) if stored else [_REMOVED] * len(known)
    for turn, mark, at in zip(incoming.turns, marks, found, strict=True):
        if at is None:
            turns.append(turn)
            known.append(mark)
        elif not turns[at].text or turns[at] == _REMOVED:
            turns[at] = turn
    return turns, known


def private_to(format: str, agent: str | None) -> str | None:
    """A user's agents share their past sessions, except one that is a checkpoint never handed over."""
    return agent if format == CHECKPOINT else None
