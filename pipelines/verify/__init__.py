"""Verification in code: a candidate becomes a lesson only if the session bears it out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto

from dreaming.pipelines.signals.failures import Failure, find_failures
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.signals.speech import around, own_spans
from dreaming.pipelines.types import Candidate, Dropped, Lesson
from dreaming.pipelines.verify import dates
from dreaming.pipelines.verify.facts import SessionFacts, is_told
from dreaming.pipelines.verify.quotes import cited, locate
from dreaming.pipelines.verify.sources import (
    INSTRUCTED,
    failure_hold,
    instructs,
    links,
    origin_of,
    signal_hold,
    speech_hold,
)
from dreaming.text.wording import changes_language, inverts, shared, stands_alone, subject, weight
from dreaming.transcripts.model import Role, Transcript, Turn, time_of
from dreaming.vocabulary import Origin

_LONGEST = 600
_SECRET = "[REDACTED"
_TOLD = "It only repeats a system prompt, an instruction file or a recalled memory."


class _Tie(Enum):
    """How far a lesson is about its quote."""

    NONE = auto()
    LOOSE = auto()
    CLOSE = auto()


@dataclass(frozen=True, slots=True)
class _Evidence:
    turn: int
    quote: str
    source: str
    """The whole sentences that the quote was cut from, since a cut can lose a "never"."""
    origin: Origin
    failure: Failure | None
    day: date | None


def verify(transcript: Transcript, candidates: list[Candidate]) -> tuple[list[Lesson], list[Dropped]]:
    turns, facts = transcript.turns, SessionFacts(transcript.turns)
    failures = find_failures(turns) if candidates else []
    by_turn = {one.passed: one for one in failures if one.passed} | {one.turn: one for one in failures}
    lessons: list[Lesson] = []
    dropped: list[Dropped] = []
    for candidate in candidates:
        evidence = _evidence(turns, candidate, by_turn)
        if evidence is None:
            dropped.append(Dropped(candidate.text, _unfound(turns, candidate.quote), candidate.quote))
        elif fault := _fault(turns, facts, candidate.text.strip(), evidence):
            dropped.append(Dropped(candidate.text, fault, evidence.quote))
        else:
            lessons.append(_lesson(turns, facts, candidate, evidence))
    return lessons, dropped


def _evidence(turns: Sequence[Turn], candidate: Candidate, failures: dict[int, Failure]) -> _Evidence | None:
    found = cited(turns, candidate.turn, candidate.quote)
    if found is None:
        return None
    number, span = found
    turn, failure = turns[number], failures.get(number)
    at = time_of(turns, number)
    quote, source = turn.full_text[span[0] : span[1]], around(turn.full_text, span)
    return _Evidence(number, quote, source, origin_of(turn, span, failure), failure, at.date() if at else None)


def _unfound(turns: Sequence[Turn], quote: str) -> str:
    if not quote.strip():
        return "It has no quote."
    told = any(turn.role is Role.INJECTED and locate(quote, turn.text) for turn in turns)
    return _TOLD if told else "Its quote is not in the session."


def _fault(turns: Sequence[Turn], facts: SessionFacts, text: str, evidence: _Evidence) -> str:
    """Why the candidate is dropped; empty if it is not."""
    spoken = turns[evidence.turn].role is not Role.TOOL and evidence.origin is not Origin.CONTENT
    if _SECRET in text or _SECRET in evidence.quote:
        return "It holds or rests on a secret."
    if len(text) > _LONGEST:
        return f"It is longer than {_LONGEST} characters, which is more than one lesson."
    if not stands_alone(text):
        return "It does not stand alone: it does not name what it is about."
    if spoken and changes_language(text, evidence.source):
        return "It is not in its speaker's language."
    if _is_echo(turns, facts, text, evidence):
        return _TOLD
    if _tie(turns, text, evidence) is _Tie.NONE:
        return "It is not about its quote."
    if missing := next(facts.missing(_undated(text, evidence)), ""):
        return f"It names {missing}, which is not in the session."
    if evidence.origin is Origin.HUMAN and inverts(text, evidence.source):
        return "It says the opposite of its quote."
    return ""


def _is_echo(turns: Sequence[Turn], facts: SessionFacts, text: str, evidence: _Evidence) -> bool:
    turn, about = turns[evidence.turn], subject(text)
    if is_told(turn):
        return True
    if evidence.origin is Origin.TOOL and evidence.failure:
        return False
    told = facts.told(about)
    if evidence.origin is Origin.HUMAN:
        return len(told) >= 0.7 * len(about) and len(shared(told, subject(turn.text[:20_000]))) * 2 < len(told)
    quoted = subject(evidence.quote)
    return len(told) >= 0.7 * len(about) or (len(quoted) > 2 and len(facts.told(quoted)) >= 0.8 * len(quoted))


def _tie(turns: Sequence[Turn], text: str, evidence: _Evidence) -> _Tie:
    about, quoted = subject(text), subject(evidence.source)
    common = len(shared(about, quoted))
    if common >= 3 or (common and common * 4 >= min(weight(about), weight(quoted))):
        return _Tie.CLOSE
    # An error rarely names its fix, and a remark leans on what was said beside it.
    beside = len(shared(about, subject(_beside(turns, evidence))))
    if evidence.failure and (common or beside >= 3):
        return _Tie.CLOSE
    if common and beside * 3 >= len(about):
        return _Tie.CLOSE
    nearby = " ".join(
        turn.full_text[:1000] for turn in turns[max(evidence.turn - 2, 0) : evidence.turn + 3] if not is_told(turn)
    )
    leans = common > 0 or len(quoted) <= 2 < beside
    return _Tie.LOOSE if leans and len(shared(about, subject(nearby))) * 2 >= len(about) else _Tie.NONE


def _beside(turns: Sequence[Turn], evidence: _Evidence) -> str:
    if failure := evidence.failure:
        calls = (turns[at].call for at in (failure.turn, failure.passed) if at is not None)
        return " ".join([evidence.source, failure.remedy, *(call.input[:500] for call in calls if call)])
    text = turns[evidence.turn].full_text
    at = text.find(evidence.quote)
    return text[max(at - 300, 0) : at + len(evidence.quote) + 300]


def _undated(text: str, evidence: _Evidence) -> str:
    """Without the dates that the turn's own time accounts for, and which the session need not spell out."""
    if evidence.day is None:
        return text
    years = [str(evidence.day.year + step) for step in (-1, 0, 1)]
    counted = dates.is_relative(evidence.source)
    return dates.DATE.sub(lambda day: " " if counted or any(year in day[0] for year in years) else day[0], text)


def _lesson(turns: Sequence[Turn], facts: SessionFacts, candidate: Candidate, evidence: _Evidence) -> Lesson:
    text, reason = " ".join(candidate.text.split()), " ".join(candidate.reason.split())
    hold = _hold(turns, text, evidence) or signal_hold(candidate.signal)
    if evidence.day and turns[evidence.turn].role is not Role.TOOL:
        text = dates.pin(dates.recount(text, evidence.source, evidence.day), evidence.day)
        reason = dates.pin(reason, evidence.day)
    sound = (
        _SECRET not in reason
        and len(reason) <= _LONGEST
        and not instructs(reason)
        and risky(reason) in ("", risky(text))
    )
    return Lesson(
        text=text,
        kind=candidate.kind,
        turn=evidence.turn,
        quote=evidence.quote,
        origin=evidence.origin,
        reason=reason if sound and not any(facts.missing(_undated(reason, evidence))) else "",
        personal=candidate.personal and evidence.origin is Origin.HUMAN,
        signal=candidate.signal,
        hold=hold,
    )


def _hold(turns: Sequence[Turn], text: str, evidence: _Evidence) -> str:
    if evidence.origin is Origin.HUMAN:
        return speech_hold(evidence.source, text) or _overreach(turns, text, evidence)
    if evidence.origin is Origin.ASSISTANT:
        return "It rests only on the assistant's word."
    if turns[evidence.turn].role is Role.TOOL and instructs(evidence.source):
        return INSTRUCTED
    if evidence.origin is Origin.CONTENT:
        return "It rests on the content of a file, page or paste."
    if evidence.failure is None:
        return "No failure was seen that it fixes."
    return failure_hold(turns, evidence.failure, text)


def _overreach(turns: Sequence[Turn], text: str, evidence: _Evidence) -> str:
    """A person's word covers what they said, not what a model added to it or took from a page."""
    said = turns[evidence.turn].text[:20_000]
    own = " ".join(said[start:end] for start, end in own_spans(said))
    before = [turn for turn in turns[max(evidence.turn - 3, 0) : evidence.turn] if turn.role is not Role.INJECTED]
    context = " ".join([own, *(turn.call.input[:500] if turn.call else turn.text[-2000:] for turn in before)])
    about = subject(text)
    added = about - shared(about, subject(context))
    numbers, stated = (set(re.findall(r"\d+", dates.DATE.sub("", one))) for one in (text, evidence.source))
    other_number = stated and numbers and not numbers & set(re.findall(r"\d+", own))
    foreign = any(link not in context for link in links(text))
    pasted = len(shared(added, subject(said))) > len(about - added)
    invented = weight(added) > max(5, 2 * weight(about - added))
    if (risky(text) and not risky(own)) or foreign or other_number or pasted or invented:
        return "It says more than the person did."
    if _tie(turns, text, evidence) is _Tie.LOOSE:
        return "Its quote says little of it."
    if evidence.day is None and dates.is_relative(re.sub(r"(?i)\btoday\b", "", text)):
        return "It has a relative date, and the session has no time to count it from."
    return ""
