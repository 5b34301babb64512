"""Candidates and a WORKLOG with no model. Rules cannot tell a rule from a joke, so they vouch for very little."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dreaming.pipelines.condense.excerpts import clip
from dreaming.pipelines.signals.errors import Cause, error_key, error_of
from dreaming.pipelines.signals.failures import pitfall
from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.signals.shell import working
from dreaming.pipelines.signals.speech import own_spans, sentences
from dreaming.pipelines.signals.statements import HENCEFORTH, Signal, is_question, plain
from dreaming.pipelines.types import Candidate, Remark
from dreaming.text.wording import stands_alone
from dreaming.text.words import canonical, subject
from dreaming.transcripts.model import Action, Role, Transcript, Turn
from dreaming.vocabulary import Kind
from dreaming.worklog import Worklog

_FILLER = re.compile(
    r"(?:(?:no|nope|ok|okay|thanks|yes|well|so|now|great|good|also|and|but|btw|actually|additionally|wait|hm+)"
    r"(?:[,.!:]| [-–—])\s+|(?:also|and|but|so|ok|okay|please) )+",
    re.I,
)

_CHECKS = re.compile(r"test|lint|check|build|vet|mypy|tsc|ruff|clippy|spec")
_NEXT = re.compile(r"\b(?:next steps?|next,|still needs?|remaining|remains to|to-?do|follow-up|not yet)\b", re.I)
_MOST_ITEMS = 6
_PLAIN_RULE = re.compile(
    r"(?:remember: |in this (?:repo|repository|project|codebase),? )?"
    rf"(?:(?:{HENCEFORTH},? (?:please )?(?:always |never )?)|(?:we |you (?:must|should) )?(?:always|never) )[^,;:?!()]+"
    r"(?:[,;] (?:not|never|always|because|since|so|we) [^,;:?!()]+)?[.!]?"
)
"""One order, and at most its other side or its reason."""
_POINTS = re.compile(r"\b(?:this|that|these|those|there|it|them|i|me|my)\b")
_THIS_PROJECT = re.compile(
    r"\bthis (?:repo|repository|project|codebase)\b|`[^`]*`|(?<=[,;] )(?:because|since|so|we) .*"
)
_TAKES_BACK = re.compile(r"\b(?:(?:scratch|forget|ignore) that|never ?mind|take (?:that|it) back|kidding|joking)\b")


def extract_offline(transcript: Transcript, moments: list[Moment]) -> list[Candidate]:
    """One candidate for each standing rule, and for each different failure that has a fix."""
    found: dict[str, Candidate] = {}
    for moment in moments:
        signal = f"rule:{moment.signal}"
        if moment.failure and moment.signal is Signal.FIX:
            fix = Candidate(pitfall(moment.failure), Kind.PITFALL, moment.turn, moment.quote, signal=signal)
            found.setdefault(error_key(moment.quote), replace(fix, remark=Remark.UNREAD))
        elif moment.signal is Signal.STANDING and stands_alone(text := without_filler(moment.quote)):
            sure = _is_only_rules(transcript.turns[moment.turn].text) and not _revisited(transcript.turns, moment)
            rule = Candidate(text, Kind.CONVENTION, moment.turn, moment.quote, signal=signal)
            if sure or canonical(text) not in found:
                found[canonical(text)] = rule if sure else replace(rule, remark=Remark.UNREAD)
    return list(found.values())


def _is_only_rules(message: str) -> bool:
    """Whether a message is no more than plain rules, so that there is nothing to misread."""
    said = [plain(without_filler(f"{message[start:end]} ")) for start, end in sentences(message[:1000])]
    return len(message) < 1000 and all(map(_is_plain_rule, filter(None, said)))


def _is_plain_rule(sentence: str) -> bool:
    order = re.sub(r"`[^`]*`", "x", sentence)
    return bool(_PLAIN_RULE.fullmatch(order)) and not _POINTS.search(_THIS_PROJECT.sub("", sentence))


def _revisited(turns: Sequence[Turn], rule: Moment) -> bool:
    """Whether the person may have taken the rule back later, by coming back to its subject in other words."""
    about, later = subject(rule.quote), (one.text[:2000] for one in turns[rule.turn + 1 :] if one.role is Role.HUMAN)
    return any(
        _TAKES_BACK.search(plain(text)) or len(about & subject(text)) * 2 >= len(about)
        for text in later
        if rule.quote not in text and not _is_only_rules(text)
    )


def without_filler(sentence: str) -> str:
    """A sentence without the noises that open it."""
    filler = _FILLER.match(sentence)
    text = " ".join(sentence[filler.end() if filler else 0 :].split())
    text = text.strip('"') if text.count('"') == 1 or (text[:1] == text[-1:] == '"' and text.count('"') == 2) else text
    orders = re.match(r"(?:always|never|use|do|don|we|from|i|run|keep|the|all|let)\b(?![-.])", text)
    return text[0].upper() + text[1:] if orders else text


def summarize_offline(transcript: Transcript, moments: list[Moment]) -> Worklog:
    turns = transcript.turns
    last = next((turn.text for turn in reversed(turns) if turn.role is Role.ASSISTANT), "")[:4000]
    closing = [last[start:end] for start, end in sentences(last)]
    edited = _items(turn.call.input.partition("\n")[0] for turn in turns if _did(turn, Action.EDIT) and turn.call)
    stuck = (one.failure for one in moments if one.failure and one.failure.passed is None)
    return Worklog(
        goal=_goal(turns),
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
    asked = [turn.text[:4000] for turn in turns if turn.role is Role.HUMAN and not turn.automated]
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
