"""Lessons and a WORKLOG with no model: the moments of a session, in the speaker's own words."""

import re
from collections.abc import Iterable, Sequence

from dreaming.pipelines.condense.excerpts import clip
from dreaming.pipelines.signals.errors import Cause, error_key, error_of, is_blocked
from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.findings import diagnosis
from dreaming.pipelines.signals.moments import Moment, find_moments
from dreaming.pipelines.signals.reversals import surviving
from dreaming.pipelines.signals.shell import working
from dreaming.pipelines.signals.speech import own_spans, sentences
from dreaming.pipelines.signals.statements import Signal, is_question
from dreaming.pipelines.types import Candidate
from dreaming.text.wording import stands_alone
from dreaming.text.words import canonical
from dreaming.transcripts.model import Action, Role, Transcript, Turn
from dreaming.vocabulary import Kind
from dreaming.worklog import Worklog

_KINDS = {
    Signal.STANDING: Kind.CONVENTION,
    Signal.RULE: Kind.CONVENTION,
    Signal.CORRECTION: Kind.CONVENTION,
    Signal.TASTE: Kind.PREFERENCE,
    Signal.DECISION: Kind.DECISION,
    Signal.FINDING: Kind.FACT,
}
_FILLER = re.compile(
    r"(?:(?:no|nope|ok|okay|oh|yes|well|so|now|great|good|also|and|but|btw|actually|additionally|wait|hm+)"
    r"(?:[,.!:]| [-–—])\s+|(?:also|and|but|so|ok|okay|please) )+",
    re.I,
)
_PERSONAL = re.compile(
    r"\b(?:call|address|answer|tell|give|send) me\b|\bI(?:'d| would| really| always)? (?:prefer|hate|like"
    r"|dislike)\b"
    r"|\bI (?:don.?t|do not) like\b|\ballergic\b|prefiero|prefiro|préfère|bevorzuge|предпочитаю|我不?喜欢",
    re.I,
)
_SHARED = re.compile(r"\b(?:we|our|here|this (?:repo\w*|project|codebase)|team)\b", re.I)

_CHECKS = re.compile(r"test|lint|check|build|vet|mypy|tsc|ruff|clippy|spec")
_NEXT = re.compile(r"\b(?:next steps?|next,|still needs?|remaining|remains to|to-?do|follow-up|not yet)\b", re.I)
_MOST_ITEMS = 6


def extract_offline(transcript: Transcript, moments: list[Moment]) -> list[Candidate]:
    """One candidate for each statement and each different failure."""
    found: dict[str, Candidate] = {}
    fixed = {(error_key(one.quote), one.failure.command) for one in moments if one.failure and one.failure.remedy}
    for moment in surviving(transcript.turns, moments):
        if moment.failure and moment.signal is not Signal.FAILURE:
            if moment.signal is Signal.OBSTACLE and (error_key(moment.quote), moment.failure.command) in fixed:
                continue
            if candidate := _of_failure(transcript.turns, moment, moment.failure):
                found.setdefault(f"{moment.signal} {error_key(moment.quote)}", candidate)
        elif candidate := _of_statement(moment):
            found.setdefault(canonical(candidate.text), candidate)
    return list(found.values())


def _of_statement(moment: Moment) -> Candidate | None:
    text = statement(moment.quote)
    if moment.signal not in _KINDS or not stands_alone(text):
        return None
    personal = bool(_PERSONAL.search(text)) and not _SHARED.search(text)
    kind = Kind.PREFERENCE if personal else _KINDS[moment.signal]
    return Candidate(text, kind, moment.turn, moment.quote, personal=personal, signal=f"rule:{moment.signal}")


def _of_failure(turns: Sequence[Turn], moment: Moment, failure: Failure) -> Candidate | None:
    """With no fix to show, the assistant's reading of the failure is the next best thing."""
    if not failure.remedy and ("no matches found" in moment.quote or is_blocked(moment.quote)):
        return None  # A glob that found nothing, or a guard doing its job.
    reply = next((turn.text for turn in turns[moment.turn + 1 : moment.turn + 2] if turn.role is Role.ASSISTANT), "")
    text = pitfall(failure) if failure.remedy else f"{pitfall(failure)} {diagnosis(reply)}".strip()
    return Candidate(text, Kind.PITFALL, moment.turn, moment.quote, signal=f"rule:{moment.signal}")


def statement(sentence: str) -> str:
    """A sentence without the noises that open it."""
    filler = _FILLER.match(sentence)
    text = " ".join(sentence[filler.end() if filler else 0 :].split())
    text = text.strip('"') if text.count('"') == 1 or (text[:1] == text[-1:] == '"' and text.count('"') == 2) else text
    orders = re.match(r"(?:always|never|use|do|don|we|from|i|run|keep|the|all|let)\b(?![-.])", text)
    return text[0].upper() + text[1:] if orders else text


def pitfall(failure: Failure) -> str:
    """A failure, and its fix if one was seen, as one statement."""
    words, name = failure.error.line.split(), failure.command or failure.tool
    while len(" ".join(words)) > 160 and len(words) > 1:  # Errors are wrapped from the left, so the cause is last.
        del words[0]
    what, error = f"`{_short(name)}`" if name else "A command", " ".join(words)
    fails = f'{what} fails with "{error}"'
    if not failure.remedy:
        return f"{fails}."
    return f"{fails}; run `{_short(failure.remedy)}` {'first' if failure.setup else 'instead'}."


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 170 else f"{text[:170].rpartition(' ')[0] or text[:170]} ..."


def summarize_offline(transcript: Transcript) -> Worklog:
    turns, moments = transcript.turns, find_moments(transcript)
    last = next((turn.text for turn in reversed(turns) if turn.role is Role.ASSISTANT), "")[:4000]
    closing = [last[start:end] for start, end in sentences(last)]
    edited = _items(turn.call.input.partition("\n")[0] for turn in turns if _did(turn, Action.EDIT) and turn.call)
    rules = (one for one in surviving(turns, moments) if turns[one.turn].role is Role.HUMAN and one.signal in _KINDS)
    stuck = (one.failure for one in moments if one.failure and one.failure.passed is None)
    return Worklog(
        goal=_goal(turns),
        constraints=_items(statement(one.quote) for one in rules),
        done=[
            *(f"Edited {path}" for path in edited),
            *_items(pitfall(one.failure) for one in moments if one.failure and one.failure.remedy),
            *_items(one for one in closing[:2] if not is_question(one) and not _NEXT.search(one)),
        ],
        next=_items(one for one in closing if _NEXT.search(one) and not one.endswith(":")),
        unknowns=_items(
            [
                *(pitfall(one) for one in stuck if one.command and one.error.cause > Cause.NOISE),
                *(one for one in closing if one.endswith(("?", "？"))),
            ]
        ),
        verify=_items(_checks(turns)),
    )


def _goal(turns: Sequence[Turn]) -> str:
    """The person's first real request. Injected text is not even a goal: it would be searched and served."""
    asked = [turn.text[:4000] for turn in turns if turn.role is Role.HUMAN]
    own = [" ".join(" ".join(text[start:end] for start, end in own_spans(text)).split()) for text in asked[:5]]
    opening = (" ".join(turn.text[:400].split()) for turn in turns if turn.role is Role.ASSISTANT)
    goal = next((text for text in own if len(text) > 12), None) or next(filter(None, own), None)
    return clip(goal or next(opening, ""), 300)


def _did(turn: Turn, action: Action) -> bool:
    return turn.call is not None and turn.call.action is action and not turn.failed


def _checks(turns: Sequence[Turn]) -> Iterable[str]:
    for turn in turns:
        if turn.call and _did(turn, Action.SHELL) and _CHECKS.search(turn.call.input) and not error_of(turn):
            yield from (step.text for step in working(turn.call.input) if _CHECKS.search(step.head))


def _items(texts: Iterable[str]) -> list[str]:
    """The last few, each once."""
    return [clip(text, 240) for text in list(dict.fromkeys(filter(None, texts)))[-_MOST_ITEMS:]]
