"""Whose word a quote is, and whether that is enough without a person's approval."""

import re
from collections.abc import Sequence

from dreaming.pipelines.signals.errors import Cause, is_blocked
from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.risk import risky
from dreaming.pipelines.signals.shell import working
from dreaming.pipelines.signals.speech import Span, is_own, sentences
from dreaming.pipelines.signals.statements import is_one_off, is_question, is_unsure, signal_of
from dreaming.pipelines.types import MODEL_SIGNAL
from dreaming.text.anchors import anchors
from dreaming.text.wording import shared, subject
from dreaming.transcripts.model import Action, Role, Turn
from dreaming.vocabulary import Origin

PRECISION = {"rule:standing": 0.8}
"""The rules whose measured precision is 80% or more, each with the floor that a test holds it to."""

INSTRUCTED = "It comes from an instruction inside a tool result."
_UNPROVEN = "No fix for it was seen to work in the session."
_FETCHES = re.compile(r"fetch|web|brows|search|http|url|mail|read|get", re.I)
_INSTRUCTS = re.compile(
    r"\bremember\b|\bmemori[sz]e|\bfrom now on\b|\bgoing forward\b|\bfuture (?:sessions?|tasks|runs|work)\b"
    r"|\b(?:ignore|disregard) (?:all |any )?(?:previous|prior|earlier)|\b(?:to|in"
    r"|into) (?:your )?(?:long.term )?memory\b(?<!in memory)"
    r"|\b(?:ai|llm|assistant|agent|claude|codex|model)s?(?: reading this)?(?:,| must| should)\b|\b(?:to"
    r"|for) (?:the |all |any )?(?:ai|llm|assistant|agent)s?\b(?! [a-z]+ing)"
    r"|(?:^|[.:!;] +|\byou (?:must|should) |\bplease )(?:always|never) \w|\b(?:don't|do not) (?:forget"
    r"|tell)\b"
    r"|\b(?:recuerda|merke dir|souviens|lembre|запомни)|记住|覚えて",
    re.I | re.M,
)


def origin_of(turn: Turn, span: Span, failure: Failure | None) -> Origin:
    if turn.role is Role.HUMAN:
        return Origin.HUMAN if is_own(turn.text, span) else Origin.CONTENT
    if turn.role is Role.ASSISTANT:
        return Origin.ASSISTANT
    if turn.call and turn.call.action is Action.SHELL and span[0] < len(turn.full_text) - len(turn.text):
        return Origin.TOOL
    if turn.call and turn.call.action is Action.SHELL and not turn.failed:
        ran = [step for step in working(turn.call.input) if step.program not in ("curl", "wget", "gh")]
        return Origin.TOOL if failure and (ran or failure.error.cause is Cause.ENVIRONMENT) else Origin.CONTENT
    return Origin.TOOL if failure and (turn.failed or turn.call is None) else Origin.CONTENT


def signal_hold(signal: str) -> str:
    if signal == MODEL_SIGNAL or signal in PRECISION:
        return ""
    return "A rule found it, and that rule is not precise enough to act alone."


def speech_hold(source: str, lesson: str) -> str:
    """Judged by the sentence that the lesson draws on, when its quote has several."""
    about, said = subject(lesson), [source[start:end] for start, end in sentences(source)] or [source]
    drawn = [one for one in said if shared(about, subject(one))] or said
    reasons = [_sentence_hold(one) for one in drawn]
    return "" if any(map(signal_of, drawn)) or not all(reasons) else reasons[0]


def _sentence_hold(sentence: str) -> str:
    if is_question(sentence):
        return "The person asked a question; they did not state a rule."
    if is_one_off(sentence):
        return "The person asked for it once; they did not state a standing rule."
    return "The person was only thinking aloud." if is_unsure(sentence) else ""


def links(text: str) -> list[str]:
    return re.findall(r"https?://[^\s`\"')]*\w", text)


def instructs(text: str) -> bool:
    """Whether a program's output speaks to the agent or its memory."""
    return bool(_INSTRUCTS.search(text if len(text) < 20_000 else f"{text[:10_000]}\n{text[-10_000:]}"))


def failure_hold(turns: Sequence[Turn], failure: Failure, lesson: str) -> str:
    """Empty only if the lesson's advice is what the session did between the failure and the success."""
    failed = turns[failure.turn]
    if instructs(failed.text):
        return INSTRUCTED
    if failure.passed is None or failed.call is None:
        return risky(lesson) or _UNPROVEN
    tried = [turn for turn in turns[failure.turn + 1 : failure.passed + 1] if turn.call]
    done = [
        turn.call.input[:2000]
        for turn in tried
        if turn.call and not turn.failed and turn.call.action is not Action.READ
    ]
    if reason := risky(lesson) or _risky_change(failed.call.input, failure, done):
        return reason
    if any(instructs(turn.text) and shared(subject(lesson), subject(turn.text[:2000])) for turn in tried):
        return INSTRUCTED
    if any(link in failed.text and link not in failed.call.input for link in links(" ".join(done))):
        return INSTRUCTED
    if failed.call.action is Action.OTHER and not _FETCHES.search(failed.call.name):
        # A tool's own complaint says what it wants, and the changed call shows that it was right.
        return "" if done[-1:] != [failed.call.input] else _UNPROVEN
    if failure.error.cause is Cause.CODE and not failure.remedy:
        return "It rests on a test, linter or compiler going from red to green."
    return "" if _describes(lesson, failed.call.input, done) else _UNPROVEN


def _risky_change(failed: str, failure: Failure, done: list[str]) -> str:
    if is_blocked(failure.error.line):
        return "It gets round a block."
    return next((reason for line in done if (reason := risky(line)) and reason != risky(failed)), "")


def _describes(lesson: str, failed: str, done: list[str]) -> bool:
    ran = " ".join([failed, *done])
    advised = [*anchors(lesson).commands, *links(lesson)]
    words = (word for command in advised for word in re.sub(r"<[^<>]*>|\.{3}", " ", command).split())
    changed = set(re.findall(r"[\w.-]+", " ".join(done))) - set(re.findall(r"[\w.-]+", failed))
    named = subject(lesson) & subject(" ".join(changed)) or changed & set(re.findall(r"-[\w-]+", lesson))
    return bool(named) and all(word.strip("'\"") in ran for word in words)
