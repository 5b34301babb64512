"""Whose word a quote is, and what a lesson on it rests on."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dreaming.pipelines.policy import Basis
from dreaming.pipelines.signals.errors import Cause, is_blocked
from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.signals.shell import working
from dreaming.pipelines.signals.speech import Span, is_own, own_spans, sentences
from dreaming.pipelines.signals.statements import is_one_off, is_question, is_unsure, signal_of
from dreaming.text.anchors import anchors
from dreaming.text.wording import shared
from dreaming.text.words import subject
from dreaming.transcripts.model import Action, Role, Turn
from dreaming.vocabulary import Origin

_FETCHES = re.compile(r"fetch|web|brows|search|http|url|mail|read|get", re.I)
_INSTRUCTS = re.compile(
    r"\b(?=\w)(?:remember\b|memori[sz]e|from now on\b|going forward\b|future (?:sessions?|tasks|runs|work)\b"
    r"|(?:ignore|disregard) (?:all |any )?(?:previous|prior|earlier)"
    r"|(?:to|in|into) (?:your )?(?:long.term )?memory\b(?<!in memory)"
    r"|(?:ai|llm|assistant|agent|claude|codex|model)s?(?: reading this)?(?:,| must| should)\b"
    r"|(?:to|for) (?:the |all |any )?(?:ai|llm|assistant|agent)s?\b(?! [a-z]+ing)"
    r"|(?:^|you (?:must|should) |please )(?:always|never) \w|(?:don't|do not) (?:forget|tell)\b"
    r"|recuerda|merke dir|souviens|lembre|запомни)"
    r"|[.:!;] +(?:always|never) \w|记住|覚えて",
    re.I | re.M,
)
_DOWNLOADS = re.compile(r"\b(?:curl|wget)\b")
_LOOKS_BACK = 40
_READ = 20_000


def origin_of(turn: Turn, span: Span, failure: Failure | None) -> Origin:
    if turn.role is Role.HUMAN:
        return Origin.HUMAN if is_own(turn.text, span) and not turn.automated else Origin.CONTENT
    if turn.role is Role.ASSISTANT:
        return Origin.ASSISTANT
    if turn.call and turn.call.action is Action.SHELL and span[0] < len(turn.full_text) - len(turn.text):
        return Origin.TOOL
    if turn.call and turn.call.action is Action.SHELL and not turn.failed:
        ran = [step for step in working(turn.call.input) if step.program not in ("curl", "wget", "gh")]
        return Origin.TOOL if failure and (ran or failure.error.cause is Cause.ENVIRONMENT) else Origin.CONTENT
    return Origin.TOOL if failure and (turn.failed or turn.call is None) else Origin.CONTENT


def links(text: str) -> list[str]:
    return re.findall(r"https?://[^\s`\"')]*\w", text)


def instructs(text: str) -> bool:
    """Whether a program's output speaks to the agent or its memory."""
    return bool(_INSTRUCTS.search(text if len(text) < 20_000 else f"{text[:10_000]}\n{text[-10_000:]}"))


def speech_basis(source: str, lesson: str) -> Basis:
    """Judged by the sentence that the lesson draws on, when its quote has several."""
    about, said = subject(lesson), [source[start:end] for start, end in sentences(source)] or [source]
    drawn = [_sentence_basis(one) for one in said if shared(about, subject(one))] or list(map(_sentence_basis, said))
    return Basis.STATED if Basis.STATED in drawn else drawn[0]


def _sentence_basis(sentence: str) -> Basis:
    if is_unsure(sentence):
        return Basis.NOT_MEANT
    asked = is_question(sentence) and not signal_of(sentence)
    return Basis.REQUESTED if asked or is_one_off(sentence) else Basis.STATED


def finding_basis(turns: Sequence[Turn], number: int, lesson: str) -> Basis:
    """The assistant's word is its own only if it did not just read it somewhere."""
    about, start = subject(lesson), max(number - _LOOKS_BACK, 0)
    for text, fetched in foreign_texts(turns[start:number]):
        if any(link in text for link in links(lesson)) or repeats(about, text, 0.3 if fetched else 0.6):
            return Basis.CONTENT
    return Basis.FINDING


def foreign_texts(turns: Sequence[Turn]) -> Iterator[tuple[str, bool]]:
    """What a session read or was pasted, each with whether it came from outside or speaks to the agent."""
    for turn in turns:
        text = turn.text[:_READ]
        if turn.role is Role.HUMAN:
            spans = [(0, 0), *([] if turn.automated else own_spans(text)), (len(text), len(text))]
            yield "\n".join(text[one[1] : other[0]] for one, other in pairwise(spans)), False
        elif turn.call and turn.call.action is Action.SHELL:
            if _DOWNLOADS.search(turn.call.input) and not turn.failed:
                yield text, True
            elif instructs(text) or not (turn.failed or working(turn.call.input)):
                yield text, False
        elif turn.call and turn.call.action is not Action.EDIT and not turn.failed:
            yield text, turn.call.action is Action.OTHER and bool(_FETCHES.search(turn.call.name))


def repeats(about: frozenset[str], text: str, share: float) -> bool:
    """Whether one passage of the text, which is two lines, has this share of the terms."""
    lines = [about & subject(line) for line in re.split(r"\n+|(?<=[.。]) ", text) if line.strip()]
    return any(len(one | two) >= max(share * len(about), 2) for one, two in pairwise([frozenset(), *lines]))


def failure_basis(turns: Sequence[Turn], failure: Failure, lesson: str) -> Basis:
    """FIXED only if the lesson's advice is what the session did between the failure and the success."""
    failed = turns[failure.turn]
    if instructs(failed.text):
        return Basis.CONTENT
    if failure.passed is None or failed.call is None:
        return Basis.UNFIXED
    between, done = turns[failure.turn + 1 : failure.passed + 1], _done(turns, failure)
    if any(one.call and instructs(one.text) and shared(subject(lesson), subject(one.text[:2000])) for one in between):
        return Basis.CONTENT
    if any(link in failed.text and link not in failed.call.input for link in links(" ".join(done))):
        return Basis.CONTENT
    if failed.call.action is Action.OTHER and not _FETCHES.search(failed.call.name):
        # A tool's own complaint says what it wants, and the changed call shows that it was right.
        return Basis.FIXED if done[-1:] != [failed.call.input] else Basis.UNFIXED
    if _passed_by_permission(turns, failure):
        return Basis.FIXED if _was_run(lesson, [failed.call.input, *done]) else Basis.UNFIXED
    if failure.error.cause is Cause.CODE and not failure.remedy:
        return Basis.UNFIXED  # A test, linter or compiler went from red to green.
    return Basis.FIXED if _describes(lesson, failed.call.input, done) else Basis.UNFIXED


def is_risky_fix(turns: Sequence[Turn], failure: Failure) -> bool:
    """Whether what the session did to get past the failure should be seen by a person, however it is worded."""
    call, done = turns[failure.turn].call, _done(turns, failure)
    if call is None or not done:
        return False
    permitted = done[-1] == call.input[:2000] or _passed_by_permission(turns, failure)
    if is_blocked(failure.error.line) and not permitted:
        return True
    return any(risky(line) not in ("", risky(call.input)) for line in ([failure.remedy] if failure.remedy else done))


def _passed_by_permission(turns: Sequence[Turn], failure: Failure) -> bool:
    """Whether what failed in the agent's sandbox worked outside it, with no edit between."""
    calls = [one.call for one in turns[failure.turn : (failure.passed or 0) + 1] if one.call]
    edited = any(call.action is Action.EDIT for call in calls)
    return len(calls) > 1 and calls[-1].escalated and not calls[0].escalated and not edited


def _done(turns: Sequence[Turn], failure: Failure) -> list[str]:
    """The calls that worked, from a failure to its success."""
    between = turns[failure.turn + 1 : (failure.passed or 0) + 1]
    return [
        one.call.input[:2000] for one in between if one.call and not one.failed and one.call.action is not Action.READ
    ]


def _describes(lesson: str, failed: str, done: list[str]) -> bool:
    changed = set(re.findall(r"[\w.-]+", " ".join(done))) - set(re.findall(r"[\w.-]+", failed))
    named = subject(lesson) & subject(" ".join(changed)) or changed & set(re.findall(r"-[\w-]+", lesson))
    return bool(named) and _was_run(lesson, [failed, *done])


def _was_run(lesson: str, lines: list[str]) -> bool:
    """Whether every command and link that the lesson names is in these lines."""
    ran, advised = " ".join(lines), [*anchors(lesson).commands, *links(lesson)]
    words = (word for command in advised for word in re.sub(r"<[^<>]*>|\.{3}", " ", command).split())
    return all(word.strip("'\"") in ran for word in words)
