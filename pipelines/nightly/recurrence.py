"""Verifying what the night generalized: a sentence becomes a lesson only if independent sessions bear it out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from dreaming.pipelines.nightly.gather import Note
from dreaming.pipelines.nightly.generalize import Group
from dreaming.pipelines.nightly.overlap import overlapping
from dreaming.pipelines.policy import Basis, Hold
from dreaming.pipelines.reconcile.shortlist import past_of
from dreaming.pipelines.types import PATTERN_SIGNAL, Dropped, Lesson
from dreaming.pipelines.verify.evidence import LONGEST, SECRET
from dreaming.pipelines.verify.facts import SessionFacts
from dreaming.scope import Scope
from dreaming.store import revisions, sessions
from dreaming.store.operations import Quote
from dreaming.store.tables.loop import DeliveryRow
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.language import changes_language
from dreaming.text.negation import inverts
from dreaming.text.wording import shared, stands_alone
from dreaming.text.words import subject
from dreaming.transcripts.model import Role, Turn
from dreaming.vocabulary import Kind, Origin, Status

MOST_QUOTES = 20
_TRANSCRIPTS = 5
"""How many of a group's latest sessions are searched for the commands and paths that its sentence names."""


def verify_group(db: Session, project: str, group: Group) -> Lesson | Dropped:
    memory = group.memory
    reworded = memory is None or group.text != memory.text
    notes = _independent([note for note in group.notes if _bears_out(db, group, note)])
    group = replace(group, others=tuple(overlapping(db, memory, group.others)) if memory else ())
    held = revisions.quotes_of(db, [one.id for one in (memory, *group.others)]) if memory else []
    trusted = [note for note in notes if not note.basis.is_foreign]
    vouched = held if memory and (memory.status == Status.ACTIVE or memory.origin != Origin.CONTENT) else []
    if not notes or _sessions(notes, held) < 2:
        return Dropped(group.text, "No two independent sessions bear it out.")
    if recurs := bool(trusted) and _sessions(trusted, vouched) > 1:
        notes = trusted  # So the sentence may take nothing from the others.
    elif memory is None and len(notes) - len(trusted) < 2:
        return Dropped(group.text, "One session showed it, and the other only in a script's prompt, a page or a paste.")
    if reworded and (fault := _fault(db, project, group, notes, held)):
        if memory is None:
            return Dropped(group.text, fault, notes[-1].quote.quote)
        group = replace(group, text=memory.text)  # The notes still show the memory again.
    quotes = [note.quote for note in notes][-MOST_QUOTES:]
    origin = next(origin for origin in Origin if any(quote.origin is origin for quote in quotes))
    return Lesson(
        text=group.text,
        kind=Kind(memory.kind) if memory and group.text == memory.text else group.kind,
        origin=origin,
        basis=Basis.RECURRED if recurs else Basis.CONTENT_RECURRED,
        signal=f"{PATTERN_SIGNAL}:{next(note.sighting for note in notes if note.quote.origin is origin)}",
        at=max(quote.at for quote in quotes),
        scope=_whom(project, group, notes, held),
        quotes=tuple(quotes),
        hold=Hold.PROCEDURE if group.kind is Kind.PROCEDURE and memory is None else _hold(notes, memory is None),
        always=group.always,
        triggers=group.triggers,
        until=memory.until if memory else None,
        branch=memory.branch if memory else None,
        folder=memory.folder if memory else None,
        repeats=memory.id if memory else "",
        covers=tuple(one.id for one in group.others),
    )


def _hold(notes: Sequence[Note], new: bool) -> str:
    """A memory's own words were checked when it was made."""
    return next((note.hold for note in notes if note.hold and new), "")


def _bears_out(db: Session, group: Group, note: Note) -> bool:
    """An agent that was told a memory, and then says it, bears out nothing. Nor does what a person put to other use."""
    used = db.get(MemoryRow, note.memory_id) if note.memory_id else None
    if used and not (group.memory and group.memory.id == used.id) and past_of(db, used).settled:
        return False
    said = group.memory if note.quote.origin is Origin.ASSISTANT else None
    if said and db.get(DeliveryRow, (said.project, note.quote.session_id, said.id)):
        return False
    if note.quote.origin is Origin.HUMAN and inverts(group.text, note.quote.quote) and inverts(group.text, note.text):
        return False
    return bool(shared(subject(group.text), subject(f"{note.quote.quote} {note.text}")))


def _independent(notes: list[Note]) -> list[Note]:
    """One for each session, and none that is a fork's or a resumed session's copy of another."""
    events: set[str] = set()
    by_session: dict[str, Note] = {}
    for note in sorted(notes, key=lambda note: note.basis.is_foreign):
        if note.quote.event not in events:
            by_session.setdefault(note.quote.session_id, note)
        events.add(note.quote.event)
    return sorted(by_session.values(), key=lambda note: note.quote.at)


def _sessions(notes: Sequence[Note], held: Sequence[Quote]) -> int:
    return len({quote.session_id for quote in (*held, *revisions.beyond(held, (note.quote for note in notes)))})


def _fault(db: Session, project: str, group: Group, notes: Sequence[Note], held: Sequence[Quote]) -> str:
    text, spoken = group.text, [note.quote.quote for note in notes if note.quote.origin is Origin.HUMAN]
    if SECRET in text or len(text) > LONGEST or not stands_alone(text):
        return "It is not one sentence that stands alone."
    if spoken and all(changes_language(text, words) for words in spoken):
        return "It is not in its speakers' language."
    about, said = subject(text), " ".join(f"{note.quote.quote} {note.text}" for note in notes)
    known = [one.text for one in (group.memory, *group.others) if one]
    if len(shared(about, subject(" ".join([said, *known])))) * 3 < len(about):
        return "It says more than its quotes do."
    turns = [Turn(Role.TOOL, words) for words in (*(note.quote.quote for note in notes), *(one.quote for one in held))]
    turns += [Turn(Role.TOOL, words) for words in known]
    missing = next(SessionFacts(turns).missing(text), "")
    missing = missing and next(SessionFacts([*turns, *_turns(db, project, notes)]).missing(text), "")
    return f"It names {missing}, which is not in its sessions." if missing else ""


def _turns(db: Session, project: str, notes: Sequence[Note]) -> Iterator[Turn]:
    for note in notes[-_TRANSCRIPTS:]:
        session = db.get(SessionRow, (project, note.quote.session_id))
        if session and (transcript := sessions.transcript_of(session)):
            yield from transcript.turns


def _whom(project: str, group: Group, notes: Sequence[Note], held: Sequence[Quote]) -> Scope:
    """For the team if two people met it, else for that person; and never narrower than its memory is."""
    memories = [one for one in (group.memory, *group.others) if one]
    users = {one.user for one in (*(note.quote for note in notes), *held)} | {one.user for one in memories}
    agents = {one.agent for one in memories}
    if not (group.for_agent and memories):  # One agent may meet another's limit, when it runs that one.
        agents |= {note.agent for note in notes}
    one_agent = len(agents) == 1 and (group.for_agent or bool(memories))
    return Scope(project, users.pop() if len(users) == 1 else None, agents.pop() if one_agent else None)
