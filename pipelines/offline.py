"""Lessons and a WORKLOG with no model: the moments of a session, in the speaker's own words."""

import re
from collections.abc import Iterable, Sequence

from dreaming.pipelines.excerpts import clip
from dreaming.pipelines.lessons import Candidate
from dreaming.pipelines.reversals import surviving
from dreaming.pipelines.signals.errors import Cause, error_of
from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.moments import Moment, find_moments
from dreaming.pipelines.signals.shell import working
from dreaming.pipelines.signals.speech import own_spans, sentences
from dreaming.pipelines.signals.statements import Signal, is_question
from dreaming.pipelines.wording import stands_alone
from dreaming.pipelines.worklog import Worklog
from dreaming.text.words import canonical
from dreaming.transcripts.model import Action, Role, Transcript, Turn
from dreaming.vocabulary import Kind

_KINDS = {
    Signal.STANDING: Kind.CONVENTION,
    Signal.RULE: Kind.CONVENTION,
    Signal.CORRECTION: Kind.CONVENTION,
    Signal.TASTE: Kind.PREFERENCE,
    Signal.DECISION: Kind.DECISION,
}
_FILLER = re.compile(
    r"(?:(?:no|nope|ok|okay|oh|yes|well|so|now|great|good|also|and|but|btw|actually|additionally|wait|hm+)"
    r"(?:[,.!:]| [-–—])\s+|(?:also|and|but|so|ok|okay|please) )+",
    re.I,
)
_PERSONAL = re.compile(
    r"\b(?:call|address|answer|tell|give|send) me\b|\bI(?:'d| would| really| always)? (?:prefer|hate|like|dislike)\b"
    r"|\bI (?:don.?t|do not) like\b|\ballergic\b|prefiero|prefiro|préfère|bevorzuge|предпочитаю|我不?喜欢",
    re.I,
)
_SHARED = re.compile(r"\b(?:we|our|here|this (?:repo\w*|project|codebase)|team)\b", re.I)
_MISSING = re.compile(r"command not found|: not found$|not recognized as")
_CHECKS = re.compile(r"test|lint|check|build|vet|mypy|tsc|ruff|clippy|spec")
_NEXT = re.compile(
    r"\b(?:next steps?|next,|still needs?|remaining|remains to|to-?do|follow-up|not yet)\b", re.I
)
_MOST_ITEMS = 6


def extract_offline(transcript: Transcript, moments: list[Moment]) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for moment in surviving(transcript.turns, moments):
        failure = moment.failure
        if candidate := _of_failure(moment, failure) if failure else _of_statement(moment):
            found.setdefault(error_key(failure) if failure else canonical(candidate.text), candidate)
    return list(found.values())


def _of_statement(moment: Moment) -> Candidate | None:
    text = statement(moment.quote)
    if moment.signal not in _KINDS or not stands_alone(text):
        return None
    personal = bool(_PERSONAL.search(text)) and not _SHARED.search(text)
    kind = Kind.PREFERENCE if personal else _KINDS[moment.signal]
    return Candidate(text, kind, moment.turn, moment.quote, personal=personal, signal=f"rule:{moment.signal}")


def _of_failure(moment: Moment, failure: Failure) -> Candidate | None:
    if not failure.remedy and not (
        failure.passed is None and failure.command and _MISSING.search(moment.quote)
    ):
        return None
    return Candidate(
        pitfall(failure), Kind.PITFALL, moment.turn, moment.quote, signal=f"rule:{moment.signal}"
    )


def statement(sentence: str) -> str:
    """A sentence without the noises that open it."""
    filler = _FILLER.match(sentence)
    text = " ".join(sentence[filler.end() if filler else 0 :].split())
    text = (
        text.strip('"')
        if text.count('"') == 1 or (text[:1] == text[-1:] == '"' and text.count('"') == 2)
        else text
    )
    orders = re.match(r"(?:always|never|use|do|don|we|from|i|run|keep|the|all|let)\b(?![-.])", text)
    return text[0].upper() + text[1:] if orders else text


def pitfall(failure: Failure) -> str:
    """A failure, and its fix if one was seen, as one statement."""
    fails = f'`{_short(failure.command)}` fails with "{_short(failure.error.line)}"'
    if not failure.remedy:
        return f"{fails}."
    return f"{fails}; run `{_short(failure.remedy)}` {'first' if failure.setup else 'instead'}."


def error_key(failure: Failure) -> str:
    """The same for the same complaint, whatever its folder, line number or shell."""
    line = re.sub(
        r"^(?:\S*sh|\(eval\)):(?: line)? ?(?:\d+:)? ?|\S+\.\w+:\d+:? ?", "", failure.error.line.lower()
    )
    line = re.sub(r"(?<=no matches found).*", "", line)
    line = re.sub(r"(\S+): (?:command )?not found", r"command not found: \1", line)
    return " ".join(re.sub(r"\S*[/\\]\S*|\b[0-9a-f]{7,}\b|\b\d+\w*", "#", line).split())[:160]


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 170 else f"{text[:170].rpartition(' ')[0] or text[:170]} ..."


def summarize_offline(transcript: Transcript) -> Worklog:
    turns, moments = transcript.turns, find_moments(transcript)
    last = next((turn.text for turn in reversed(turns) if turn.role is Role.ASSISTANT), "")[:4000]
    closing = [last[start:end] for start, end in sentences(last)]
    edited = _items(
        turn.call.input.partition("\n")[0] for turn in turns if _did(turn, Action.EDIT) and turn.call
    )
    rules = (one for one in surviving(turns, moments) if one.signal in _KINDS)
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
    own = [
        " ".join(" ".join(text[start:end] for start, end in own_spans(text)).split()) for text in asked[:5]
    ]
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
