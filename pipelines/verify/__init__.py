"""Verification in code: a candidate becomes a lesson only if the session bears it out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from itertools import islice

from dreaming.pipelines.policy import Basis, Hold
from dreaming.pipelines.signals.errors import Cause, error_fragment, error_key
from dreaming.pipelines.signals.failures import Failure, pitfall
from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.types import Candidate, Dropped, Lesson, Observation, Remark, Sighting, Whom
from dreaming.pipelines.verify import dates
from dreaming.pipelines.verify.evidence import (
    LONGEST,
    SECRET,
    Evidence,
    evidence_of,
    fault_of,
    is_about,
    overstates,
    own_words,
    undated,
    why_unfound,
)
from dreaming.pipelines.verify.facts import SessionFacts, is_told
from dreaming.pipelines.verify.quotes import cite
from dreaming.pipelines.verify.sources import failure_basis, finding_basis, instructs, is_risky_fix, speech_basis
from dreaming.records import Trigger
from dreaming.scope import Scope
from dreaming.store.operations import Quote
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.negation import inverts, is_negated, polarity
from dreaming.text.words import subject
from dreaming.transcripts.model import Role, Transcript
from dreaming.vocabulary import Kind, Origin

_MOST_FAILURES = 20
_SHORT_MESSAGE = 300
_HERE = re.compile(r"\bthis (branch|folder|directory)\b", re.I)
_SIGHTINGS = {Origin.HUMAN: Sighting.CORRECTION, Origin.TOOL: Sighting.FAILURE}
_HELD_BACK = {Remark.JOKE: Basis.NOT_MEANT, Remark.QUOTED: Basis.CONTENT, Remark.UNREAD: Basis.UNREAD}


@dataclass
class Verified:
    lessons: list[Lesson] = field(default_factory=list)
    """In the order of their turns."""
    dropped: list[Dropped] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)


class Verifier:
    """One session as the witness for what is offered from it. `zone` is the project's."""

    def __init__(
        self, session: SessionRow, transcript: Transcript, moments: list[Moment], zone: tzinfo, now: datetime
    ) -> None:
        self._session, self._transcript, self._zone, self._now = session, transcript, zone, now
        self._turns, self._facts = transcript.turns, SessionFacts(transcript.turns)
        self._failures = [moment.failure for moment in moments if moment.failure]
        passed = {one.passed: one for one in self._failures if one.passed}
        self._by_turn = passed | {one.turn: one for one in self._failures}

    def verify(self, candidates: list[Candidate], noticed: list[Candidate]) -> Verified:
        """Each lesson is an observation too, and so is each failure of the environment that nobody noticed."""
        found = Verified()
        for candidate in candidates:
            if (evidence := self._evidence(candidate)) is None:
                found.dropped.append(
                    Dropped(candidate.text, why_unfound(self._turns, candidate.quote), candidate.quote)
                )
            elif fault := self._fault(candidate, evidence):
                found.dropped.append(Dropped(candidate.text, fault, evidence.quote))
            else:
                found.lessons.append(lesson := self._lesson(candidate, evidence))
                if lesson.kind is not Kind.PREFERENCE or not lesson.scope.user or lesson.basis is not Basis.STATED:
                    unfixed = lesson.basis is Basis.UNREAD and self._seen_basis(candidate, evidence) is Basis.UNFIXED
                    found.observations += self._observed(
                        lesson.text, evidence, Basis.UNFIXED if unfixed else lesson.basis
                    )
        for note in noticed:
            if (evidence := self._evidence(note)) and is_about(self._turns, note.text, evidence):
                found.observations += self._observed(note.text, evidence, self._basis(note, evidence))
        found.observations += islice(self._unnoticed({one.key for one in found.observations}), _MOST_FAILURES)
        found.lessons.sort(key=lambda lesson: lesson.quotes[0].turn or 0)
        return found

    def _evidence(self, candidate: Candidate) -> Evidence | None:
        return evidence_of(self._turns, candidate, self._by_turn, self._zone)

    def _fault(self, candidate: Candidate, evidence: Evidence) -> str:
        opposite = self._is_opposite(candidate, evidence) and candidate.remark is not Remark.RETRACTION
        fault = fault_of(self._turns, self._facts, candidate.text.strip(), evidence)
        return fault or ("It says the opposite of its quote." if opposite else "")

    def _is_opposite(self, candidate: Candidate, evidence: Evidence) -> bool:
        return evidence.origin is Origin.HUMAN and inverts(candidate.text, evidence.source)

    def _basis(self, candidate: Candidate, evidence: Evidence) -> Basis:
        """What code sees, unless the kind of remark makes it less."""
        basis = self._seen_basis(candidate, evidence)
        if basis.is_foreign or not basis.is_observed:
            return basis
        asked_once = evidence.origin is Origin.HUMAN and candidate.remark is Remark.REQUEST
        return _HELD_BACK.get(candidate.remark, Basis.REQUESTED if asked_once else basis)

    def _seen_basis(self, candidate: Candidate, evidence: Evidence) -> Basis:
        turn, text = self._turns[evidence.turn], candidate.text
        if evidence.origin is Origin.CONTENT or (turn.role is Role.TOOL and instructs(evidence.source)):
            return Basis.SCRIPT if turn.automated else Basis.CONTENT
        if evidence.origin is not Origin.HUMAN:
            basis = failure_basis(self._turns, evidence.failure, text) if evidence.failure else Basis.FINDING
            if basis in (Basis.FIXED, Basis.CONTENT):
                return basis
            return basis if finding_basis(self._turns, evidence.turn, text) is Basis.FINDING else Basis.CONTENT
        if self._is_opposite(candidate, evidence) and candidate.remark is Remark.RETRACTION:
            return Basis.RETRACTION
        if (basis := speech_basis(evidence.source, text)) is not Basis.STATED or candidate.remark is Remark.REQUEST:
            return basis
        if self._loses_limit(candidate, evidence):
            return Basis.LIMIT_LOST
        return Basis.OVERSTATED if overstates(self._turns, text, evidence) else basis

    def _loses_limit(self, candidate: Candidate, evidence: Evidence) -> bool:
        """Whether the person tied it to a day or a place that the lesson does not name."""
        own = own_words(self._turns[evidence.turn])
        said = own if len(own) <= _SHORT_MESSAGE else evidence.source
        if dates.is_relative(candidate.text) and evidence.day is None:
            return True
        dated = candidate.until or dates.DATE.search(candidate.text) or dates.is_relative(candidate.text)
        places = {place.lower() for place in _HERE.findall(f"{evidence.source} {candidate.text}")}
        unplaced = ("branch" in places and not self._branch(candidate, evidence)) or (
            places - {"branch"} and not self._folder(candidate) and not candidate.triggers
        )
        return bool(unplaced) or (dates.names_today(said) and not dated)

    def _lesson(self, candidate: Candidate, evidence: Evidence) -> Lesson:
        basis, quote = self._basis(candidate, evidence), self._quote(evidence)
        text, reason = " ".join(candidate.text.split()), " ".join(candidate.reason.split())
        sound = SECRET not in reason and len(reason) <= LONGEST and not instructs(reason)
        sound = sound and risky(reason) in ("", risky(text)) and not any(self._facts.missing(undated(reason, evidence)))
        if evidence.day and self._turns[evidence.turn].role is not Role.TOOL:
            text = dates.pin(dates.recount(text, evidence.source, evidence.day), evidence.day)
            reason = dates.pin(reason, evidence.day)
        triggers, stated = self._triggers(candidate, evidence), evidence.origin is Origin.HUMAN
        own, retracts = candidate.whom is Whom.PERSON, candidate.remark is Remark.RETRACTION
        agent = self._session.agent if candidate.whom is Whom.AGENT else None
        # A person's rule with no trigger would never be told, unless it is in the brief.
        untold = stated and not triggers and candidate.kind is not Kind.PITFALL
        return Lesson(
            text=text,
            kind=Kind.CONVENTION if own and not stated and candidate.kind is Kind.PREFERENCE else candidate.kind,
            origin=evidence.origin,
            basis=basis,
            signal=candidate.signal,
            at=quote.at,
            scope=Scope(self._session.project, self._session.user if own else None, agent),
            quotes=(quote,),
            reason=reason if sound else "",
            hold=self._hold(evidence),
            always=(candidate.always or untold) and not retracts,
            triggers=() if retracts else triggers,
            until=dates.end_of(text, candidate.until if stated else "", evidence.zone),
            branch=self._branch(candidate, evidence),
            folder=self._folder(candidate),
        )

    def _hold(self, evidence: Evidence) -> str:
        return Hold.RISKY_FIX if evidence.failure and is_risky_fix(self._turns, evidence.failure) else ""

    def _quote(self, evidence: Evidence) -> Quote:
        """A time in the future counts as now, or it would outrank all that is said until then."""
        quote = cite(self._transcript, self._session, evidence.turn, evidence.quote, evidence.origin)
        return quote.model_copy(update={"at": min(quote.at, self._now)})

    def _triggers(self, candidate: Candidate, evidence: Evidence) -> tuple[Trigger, ...]:
        """A stop needs a person who ruled that very command out. A failure always has its error as a trigger."""
        forbade = evidence.origin is Origin.HUMAN and is_negated(evidence.source) and is_negated(candidate.text)
        denied = polarity(evidence.source)[1] | polarity(candidate.text)[1]
        triggers = [
            one.model_copy(update={"stop": one.stop and forbade and bool(subject(one.text) & denied)})
            for one in candidate.triggers
            if SECRET not in one.text
        ]
        if evidence.failure and not any(one.on == "error" for one in triggers):
            triggers.append(Trigger(on="error", text=error_fragment(evidence.failure.error.line)))
        return tuple(triggers)

    def _branch(self, candidate: Candidate, evidence: Evidence) -> str | None:
        named = candidate.branch.strip()
        if named and (named == self._transcript.branch or not any(self._facts.missing(f"`{named}`"))):
            return named
        return self._transcript.branch if named or "this branch" in evidence.source.lower() else None

    def _folder(self, candidate: Candidate) -> str | None:
        named = candidate.folder.strip().removeprefix(f"{self._transcript.cwd}/").removeprefix("./").strip("/")
        return named if named not in ("", ".") and not any(self._facts.missing(f"`{named}`")) else None

    def _observed(self, text: str, evidence: Evidence, basis: Basis) -> list[Observation]:
        if not basis.is_observed or SECRET in text + evidence.quote or is_told(self._turns[evidence.turn]):
            return []
        sighting, text = _SIGHTINGS.get(evidence.origin, Sighting.FINDING), " ".join(text.split())[:LONGEST]
        wanted, denied = polarity(text)
        key = " ".join([*sorted(wanted), *(f"-{term}" for term in sorted(denied))])
        key = error_key(evidence.failure.error.line) if evidence.failure else key
        return [Observation(sighting, key[:200], text, self._quote(evidence), basis, self._hold(evidence))]

    def _unnoticed(self, keys: set[str]) -> Iterator[Observation]:
        """Each once. Those with a fix come first, so that one is kept if the same failure was also seen without it."""
        fresh = [one for one in self._failures if one.turn >= self._session.dreamed_turns and _is_lasting(one)]
        for failure in sorted(fresh, key=lambda one: not one.remedy):
            if (key := error_key(failure.error.line)) not in keys:
                keys.add(key)
                note = Candidate(pitfall(failure), Kind.PITFALL, failure.turn, failure.error.line)
                if evidence := self._evidence(note):
                    basis = failure_basis(self._turns, failure, note.text)
                    yield from self._observed(note.text, replace(evidence, failure=failure), basis)


def _is_lasting(failure: Failure) -> bool:
    return failure.error.cause is Cause.ENVIRONMENT or bool(failure.remedy)
