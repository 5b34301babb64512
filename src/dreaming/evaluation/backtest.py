"""A person's history replayed in time order. Each trouble meets the memory as it stood at that moment."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.errors import BadInput
from dreaming.evaluation.scores import Failed
from dreaming.evaluation.scratch import Scratch
from dreaming.evaluation.troubles import Lookup, asked_again, told_in, troubles
from dreaming.pipelines.outcomes.signs import Sign
from dreaming.records import Evidence, Record, Usage
from dreaming.scope import project_of
from dreaming.store import revisions, sessions
from dreaming.store.operations import Quote
from dreaming.store.spend import midnight
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.gather import Found, gather
from dreaming.vocabulary import Origin, Status


class Known(Record):
    text: str
    state: Literal["active", "waiting"]
    evidence: Evidence
    """The first quote that it rested on."""


class Trouble(Record):
    project: str
    kind: Literal["failure", "correction"]
    evidence: Evidence
    repeated: bool
    """An earlier, independent session had it too."""
    known: Known | None
    forewarned: bool = False
    """The brief or a reminder had told the agent of it in time."""


class Backtest(Record):
    model: str | None
    sessions: int
    nights: int
    repeats: int
    forewarned: int
    """Of the `repeats`: the troubles that had happened before."""
    projects: list[str]
    active: int
    waiting: int
    """`active` and `waiting` count the memories at the end."""
    troubles: list[Trouble]
    failed: list[Failed]
    usage: Usage


@dataclass(frozen=True)
class _Event:
    at: datetime
    project: str
    session_id: str
    what: Sign | Literal["start", "end"]


class Replay:
    def __init__(self, scratch: Scratch, project: str | None, tell: Callable[[str], None]) -> None:
        self._scratch, self._project, self._tell = scratch, project, tell
        self._lookup, self._project_of = Lookup(scratch.runtime), cache(project_of)
        self._failed: list[Failed] = []
        self._troubles: list[Trouble] = []
        self._events: set[tuple[str, str]] = set()
        self._first_seen: dict[tuple[str, str], str] = {}
        self._told: dict[tuple[str, str], dict[str, int]] = {}
        self._days: dict[str, datetime] = {}
        self._dreamed = self._nights = 0

    def run(self, paths: Iterable[Path]) -> Backtest:
        self._receive(paths)
        events = sorted(self._timeline(), key=lambda event: event.at)
        if not events:
            raise BadInput(" ".join(one.error for one in self._failed) or "No sessions were found.")
        total = sum(event.what == "end" for event in events)
        for event in events:
            self._sleep_until(event)
            if isinstance(event.what, Sign):
                self._meet(event, event.what)
            elif event.what == "start":
                self._start(event)
            else:
                self._tell(f"Session {self._dreamed + 1} of {total}: {event.at:%Y-%m-%d} {event.session_id}")
                self._dream(event)
        for project in self._days:
            self._night(project, "the last night")
        self._add_requests()
        return self._result()

    def _receive(self, paths: Iterable[Path]) -> None:
        for item in gather(paths):
            if isinstance(item, Found):
                self._store(item)
            elif not item.passed_over:
                self._failed.append(Failed(case=str(item.path), error=str(item.error)))

    def _store(self, found: Found) -> None:
        one = found.transcript
        project = self._project_of(one.cwd or Path.cwd(), one.git_remote) if self._project is None else self._project
        backend = self._scratch.memory(project)
        try:
            backend.receive(one, found.saved_at)
        except BadInput as error:
            self._failed.append(Failed(case=str(found.path), error=str(error)))

    def _timeline(self) -> Iterator[_Event]:
        """A session teaches only once it has ended, so one that ran beside it gains nothing."""
        with self._scratch.runtime.store.read() as db:
            for row in db.scalars(select(SessionRow).order_by(SessionRow.ended_at, SessionRow.id)).all():
                transcript = sessions.transcript_of(row)
                began = next((turn.at for turn in (transcript.turns if transcript else ()) if turn.at), row.ended_at)
                yield _Event(min(began, row.ended_at), row.project, row.id, "start")
                for sign in troubles(transcript, row) if transcript else ():
                    yield _Event(sign.quote.at, row.project, row.id, sign)
                yield _Event(row.ended_at, row.project, row.id, "end")
                db.expire(row)

    def _sleep_until(self, event: _Event) -> None:
        today = midnight(event.at)
        if self._days.setdefault(event.project, today) < today:
            self._days[event.project] = self._scratch.now = today
            self._nights += 1
            self._night(event.project, f"the night before {today:%Y-%m-%d}")
        self._scratch.now = event.at

    def _night(self, project: str, name: str) -> None:
        while (result := self._scratch.memory(project).nightly()).more and not result.error:
            pass
        if result.error:
            self._failed.append(Failed(case=name, error=result.error))

    def _start(self, event: _Event) -> None:
        with self._scratch.runtime.store.read() as db:
            session = db.get_one(SessionRow, (event.project, event.session_id))
            transcript = sessions.transcript_of(session)
        if transcript:
            self._told[event.project, event.session_id] = told_in(
                self._scratch.memory(event.project), session, transcript
            )

    def _told_before(self, project: str, quote: Quote) -> list[str]:
        return [
            name for name, turn in self._told.get((project, quote.session_id), {}).items() if turn <= (quote.turn or 0)
        ]

    def _add_requests(self) -> None:
        """Only a model can tell that a person has asked for something again, so these are known at the end."""
        met = {(one.project, one.evidence.session_id, one.evidence.turn) for one in self._troubles}
        with self._scratch.runtime.store.read() as db:
            for memory, names, quote in asked_again(db):
                if (memory.project, quote.session_id, quote.turn) not in met:
                    warned = not names.isdisjoint(self._told_before(memory.project, quote))
                    seen = {"project": memory.project, "evidence": Evidence.model_validate(quote), "forewarned": warned}
                    known = _known(db, memory) if warned or memory.created_at < quote.at else None
                    self._troubles.append(
                        Trouble.model_validate(seen | {"kind": "correction", "repeated": True, "known": known})
                    )
        self._troubles.sort(key=lambda one: one.evidence.at)

    def _dream(self, event: _Event) -> None:
        self._dreamed += 1
        if error := self._scratch.memory(event.project).dream(event.session_id).error:
            self._failed.append(Failed(case=event.session_id, error=str(error)))

    def _meet(self, event: _Event, sign: Sign) -> None:
        if (event.project, sign.quote.event) in self._events:
            return
        self._events.add((event.project, sign.quote.event))
        with self._scratch.runtime.store.read() as db:
            memory = self._lookup.memory_for(db, event.project, sign)
            known = _known(db, memory) if memory else None
            told = self._told_before(event.project, sign.quote)
            warned = any(name == (memory and memory.id) or self._lookup.is_about(db, name, sign) for name in told)
        first = self._first_seen.setdefault((event.project, sign.key), event.session_id)
        self._troubles.append(
            Trouble(
                project=event.project,
                kind="correction" if sign.quote.origin is Origin.HUMAN else "failure",
                evidence=Evidence.model_validate(sign.quote),
                repeated=bool(known) or warned or first != event.session_id,
                known=known,
                forewarned=warned,
            )
        )

    def _result(self) -> Backtest:
        scratch, chat = self._scratch, self._scratch.runtime.chat
        active = [offer.active for project in self._days for offer in scratch.offers(project)]
        return Backtest(
            model=chat.model if chat else None,
            sessions=self._dreamed,
            nights=self._nights,
            repeats=sum(one.repeated for one in self._troubles),
            forewarned=sum(one.forewarned for one in self._troubles),
            projects=sorted(self._days),
            active=sum(active),
            waiting=active.count(False),
            troubles=self._troubles,
            failed=self._failed,
            usage=scratch.usage(),
        )


def _known(db: Session, memory: MemoryRow) -> Known:
    first = min(revisions.quotes_of(db, [memory.id]), key=lambda quote: quote.at)
    state: Literal["active", "waiting"] = "active" if memory.status == Status.ACTIVE else "waiting"
    return Known(text=memory.text, state=state, evidence=Evidence.model_validate(first))
