"""A candidate's quote as the session has it, and the faults for which a candidate is dropped outright."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta, timezone, tzinfo
from enum import Enum, auto

from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.signals.speech import around, own_spans
from dreaming.pipelines.types import Candidate
from dreaming.pipelines.verify import dates
from dreaming.pipelines.verify.facts import SessionFacts, is_told
from dreaming.pipelines.verify.quotes import cited, locate
from dreaming.pipelines.verify.sources import links, origin_of
from dreaming.text.language import changes_language
from dreaming.text.wording import shared, stands_alone, weight
from dreaming.text.words import subject
from dreaming.transcripts.model import Role, Turn, time_of
from dreaming.vocabulary import Origin

LONGEST = 600
SECRET = "[REDACTED"
_TOLD = "It only repeats a system prompt, an instruction file or a recalled memory."


class _Tie(Enum):
    """How far a lesson is about its quote."""

    NONE = auto()
    LOOSE = auto()
    CLOSE = auto()


@dataclass(frozen=True, slots=True)
class Evidence:
    turn: int
    quote: str
    source: str
    """The whole sentences that the quote was cut from, since a cut can lose a "never"."""
    origin: Origin
    failure: Failure | None
    zone: tzinfo
    day: date | None
    """The speaker's own day."""


def evidence_of(
    turns: Sequence[Turn], candidate: Candidate, failures: dict[int, Failure], zone: tzinfo
) -> Evidence | None:
    """`zone` is the project's, for a turn whose time names none."""
    found = cited(turns, candidate.turn, candidate.quote)
    if found is None:
        return None
    number, span = found
    turn, failure, at = turns[number], failures.get(number), time_of(turns, number)
    zone = zone if turn.offset is None else timezone(timedelta(minutes=turn.offset))
    quote, source = turn.full_text[span[0] : span[1]], around(turn.full_text, span)
    day = at.astimezone(zone).date() if at and 1 < at.year < 9999 else None
    return Evidence(number, quote, source, origin_of(turn, span, failure), failure, zone, day)


def why_unfound(turns: Sequence[Turn], quote: str) -> str:
    if not quote.strip():
        return "It has no quote."
    told = any(turn.role is Role.INJECTED and locate(quote, turn.text) for turn in turns)
    return _TOLD if told else "Its quote is not in the session."


def fault_of(turns: Sequence[Turn], facts: SessionFacts, text: str, evidence: Evidence) -> str:
    """Why the candidate is dropped; empty if it is not."""
    spoken = turns[evidence.turn].role is not Role.TOOL and evidence.origin is not Origin.CONTENT
    if SECRET in text or SECRET in evidence.quote:
        return "It holds or rests on a secret."
    if len(text) > LONGEST:
        return f"It is longer than {LONGEST} characters, which is more than one lesson."
    if not stands_alone(text):
        return "It does not stand alone: it does not name what it is about."
    if spoken and changes_language(text, evidence.source):
        return "It is not in its speaker's language."
    if _is_echo(turns, facts, text, evidence):
        return _TOLD
    if _tie(turns, text, evidence) is _Tie.NONE:
        return "It is not about its quote."
    if missing := next(facts.missing(undated(text, evidence)), ""):
        return f"It names {missing}, which is not in the session."
    return ""


def _is_echo(turns: Sequence[Turn], facts: SessionFacts, text: str, evidence: Evidence) -> bool:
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


def _tie(turns: Sequence[Turn], text: str, evidence: Evidence) -> _Tie:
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


def _beside(turns: Sequence[Turn], evidence: Evidence) -> str:
    if failure := evidence.failure:
        calls = (turns[at].call for at in (failure.turn, failure.passed) if at is not None)
        printed = turns[failure.turn].text[:1000]
        return " ".join([evidence.source, printed, failure.remedy, *(call.input[:500] for call in calls if call)])
    text = turns[evidence.turn].full_text
    at = text.find(evidence.quote)
    return text[max(at - 300, 0) : at + len(evidence.quote) + 300]


def undated(text: str, evidence: Evidence) -> str:
    """Without the dates that the turn's own time accounts for, and which the session need not spell out."""
    if evidence.day is None:
        return text
    years = [str(evidence.day.year + step) for step in (-1, 0, 1)]
    counted = dates.is_relative(evidence.source)
    return dates.DATE.sub(lambda day: " " if counted or any(year in day[0] for year in years) else day[0], text)


def overstates(turns: Sequence[Turn], text: str, evidence: Evidence) -> bool:
    """A person's word covers what they said, not what a model added to it or took from a page."""
    said = turns[evidence.turn].text[:20_000]
    own = own_words(turns[evidence.turn])
    before = [turn for turn in turns[max(evidence.turn - 3, 0) : evidence.turn] if turn.role is not Role.INJECTED]
    context = " ".join([own, *(turn.call.input[:500] if turn.call else turn.text[-2000:] for turn in before)])
    about = subject(text)
    added = about - shared(about, subject(context))
    numbers, stated = (set(re.findall(r"\d+", dates.DATE.sub("", one))) for one in (text, evidence.source))
    other_number = bool(stated and numbers and not numbers & set(re.findall(r"\d+", own)))
    foreign = any(link not in context for link in links(text))
    pasted = len(shared(added, subject(said))) > len(about - added)
    invented = weight(added) > max(5, 2 * weight(about - added))
    bolder = bool(risky(text)) and not risky(own)
    return bolder or foreign or other_number or pasted or invented or _tie(turns, text, evidence) is _Tie.LOOSE


def own_words(turn: Turn) -> str:
    said = turn.text[:20_000]
    return " ".join(said[start:end] for start, end in own_spans(said))


def is_about(turns: Sequence[Turn], text: str, evidence: Evidence) -> bool:
    """The looser tie that an observation needs: it shares words with its quote, or with the turns around it."""
    about = subject(text)
    nearby = " ".join(turn.full_text[:2000] for turn in turns[max(evidence.turn - 1, 0) : evidence.turn + 3])
    return bool(shared(about, subject(evidence.source))) or len(shared(about, subject(nearby))) * 3 >= len(about) > 0
