"""What is shown of each turn when a session is condensed, and how much it matters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from dreaming.pipelines.condense.findings import telling
from dreaming.pipelines.signals.errors import Cause, complaints, error_key
from dreaming.pipelines.signals.failures import Failure
from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.signals.shell import working
from dreaming.pipelines.signals.speech import Span, own_spans, sentences
from dreaming.pipelines.signals.statements import Signal, signal_of
from dreaming.transcripts.model import Action, Call, Role, Transcript, Turn

GAP = "[…]"
DISTILLED = ("daily-log", "checkpoint")
"""The formats of notes that an agent has already distilled, and which are shown whole."""
_PASTE = 2400
_LEAD = 240
"""An assistant gives its finding first and its elaboration after."""
_DETAIL = 220
_CLOSING = 400
_NARRATES = re.compile(r"(?:\w+[.!,] )?(?:now|next|let me|let's|i'll|i’ll|i will)\b", re.I)
_BREAK = re.compile(r"[.!?](?=\s)|[。\n]")


class Worth(IntEnum):
    ROUTINE = 0
    ACCOUNT = 1
    FAILURE = 2
    SPEECH = 3
    MOMENT = 4


@dataclass(frozen=True, slots=True)
class Excerpt:
    turn: int
    worth: Worth
    text: str
    failed: bool = False


def excerpts(transcript: Transcript, moments: list[Moment], start: int) -> list[Excerpt]:
    """In the order of their turns. A turn that adds nothing to an earlier one has none."""
    turns = transcript.turns
    found = {one.turn: one for one in _failures(turns, moments)}
    marked = {moment.turn for moment in moments}
    seen: set[str] = set()
    last = next((at for at in range(len(turns) - 1, -1, -1) if turns[at].role is Role.ASSISTANT), -1)
    log = transcript.format in DISTILLED
    for number, turn in enumerate(turns[start:], start):
        if turn.role is Role.HUMAN:
            found[number] = Excerpt(number, Worth.MOMENT if number in marked else Worth.SPEECH, _said(turn.text))
        elif turn.role is Role.ASSISTANT:
            text = turn.text if log else _account(turn.text, _CLOSING if number == last else _LEAD)
            found[number] = Excerpt(number, Worth.FAILURE if {number, number - 1} & marked else Worth.ACCOUNT, text)
        elif turn.role is Role.TOOL and turn.call and number not in found and number not in marked:
            found[number] = Excerpt(number, Worth.ROUTINE, _routine(turn.call, turn.text, seen))
    return [*_context(turns, start), *(found[number] for number in sorted(found) if found[number].text)]


def clip(text: str, size: int) -> str:
    """The start and the end, where a command and its verdict are."""
    if len(text) <= size + len(GAP):
        return text
    return f"{text[: size * 2 // 3]}{GAP}{text[-(size // 3) :]}"


def _context(turns: Sequence[Turn], start: int) -> Iterator[Excerpt]:
    """What the first new turn answers."""
    if 0 < start <= len(turns) and turns[start - 1].role is Role.ASSISTANT:
        yield Excerpt(start - 1, Worth.ACCOUNT, clip(turns[start - 1].text, _LEAD))


def _said(text: str) -> str:
    """All of a person's own words. Of a long paste, the two ends and whatever reads like a rule."""
    if len(text) <= _PASTE:
        return text
    spans, at = [], 0
    for start, end in [*own_spans(text), (len(text), len(text))]:
        spans += [(at, min(at + _PASTE * 2 // 3, start)), (max(start - _PASTE // 3, at), end)]
        if start - at > _PASTE:
            middle = sentences(text, at, min(start, at + 20_000))
            spans += [(first, last) for first, last in middle if last - first < 400 and signal_of(text[first:last])]
        at = end
    return _joined(text, spans)


def _account(text: str, lead: int) -> str:
    if len(text) < 120 and _NARRATES.match(text) and not any(telling(text, 0)):
        return ""
    stop = _BREAK.search(text, lead, lead + 160)
    end = stop.end() if stop else lead
    if len(text) <= end + 80:
        return text
    spans, room = [(0, end)], _DETAIL + min(len(text) // 25, 2000)
    for first, last in telling(text, end):
        if (room := room - (last - first)) < -150:
            break
        spans.append((first, last))
    if text.endswith(("?", "？")):  # The person's next turn may be only "yes".
        spans.append((max(text.rfind("\n"), len(text) - 160), len(text)))
    return _joined(text, spans)


def _joined(text: str, spans: Iterable[Span]) -> str:
    pieces, at = [], 0
    for start, end in sorted(spans):
        if end > at:
            pieces += [text[at:end]] if start - at <= len(GAP) else [f" {GAP} ", text[start:end]]
            at = end
    return "".join(pieces) + (f" {GAP}" if text[at : at + 20].strip() else "")


def _routine(call: Call, result: str, seen: set[str]) -> str:
    """The first edit of each file and the first run of each command, for the WORKLOG."""
    if call.action is Action.READ:
        return ""
    if call.action is Action.EDIT:
        shown = f"{call.name} {'/'.join(call.input[:300].partition(chr(10))[0].split('/')[-2:])}"
        return shown if _is_new(shown, seen) else ""
    if call.action is Action.OTHER:
        chore = re.search(r"(?i)todo|plan|task|stdin|toolsearch", call.name)
        shown = "" if chore else f"{call.name} {clip(call.input, 120)}\n{clip(result, 150)}"
        return shown if _is_new(shown, seen) else ""
    work = working(call.input)
    warned = [line for line in _warnings(result) if _is_new(line[-60:], seen)] if work else []
    fresh = [step.text for step in work if _is_new(step.head + step.variables, seen)]
    return "\n".join([f"$ {clip('; '.join(fresh) or work[0].text, 80)}", *warned]) if fresh or warned else ""


def _warnings(result: str) -> list[str]:
    low = result[:1500].lower()
    if "warn" not in low and "deprecat" not in low:
        return []
    return [line[:300] for line in result[:1800].splitlines() if re.search(r"(?i)\bwarn(?:ing)?\b|deprecat", line)][:1]


def _is_new(key: str, seen: set[str]) -> bool:
    new = key not in seen
    seen.add(key)
    return new


def _failures(turns: Sequence[Turn], moments: list[Moment]) -> Iterator[Excerpt]:
    """Each different failure with the call that got past it."""
    seen: set[str] = set()
    for moment in moments:
        failure = moment.failure
        if failure is None or failure.error.cause is Cause.NOISE:
            continue
        worth = Worth.MOMENT if moment.signal is Signal.FIX else Worth.FAILURE
        new = _is_new(error_key(failure.error.line), seen)
        yield Excerpt(failure.turn, worth if new else Worth.ROUTINE, _failed(turns[failure.turn], failure, new), True)
        if failure.passed is not None and (failure.remedy or failure.error.cause > Cause.CODE):
            yield from _recovery(turns, failure, failure.passed, worth)


def _failed(turn: Turn, failure: Failure, new: bool) -> str:
    call = turn.full_text[: len(turn.full_text) - len(turn.text)].strip()
    call = f"$ {failure.command}" if failure.command and len(call) > 200 else call
    room = 0 if not new else 400 if failure.error.cause is Cause.CODE and not failure.remedy else 700
    if len(turn.text) <= room:
        return f"{clip(call, 200)}\n{turn.text}"
    lines = [failure.error.line]
    for line in complaints(turn.text) if new else ():
        if line not in lines and (room := room - len(line)) > 0:
            lines.append(line)
    return "\n".join([clip(call, 200 if new else 80), *sorted(lines, key=turn.text.find), GAP])


def _recovery(turns: Sequence[Turn], failure: Failure, passed: int, worth: Worth) -> Iterator[Excerpt]:
    for number in range(failure.turn + 1, passed + 1):
        turn = turns[number]
        if turn.call and (number == passed or (failure.setup and failure.remedy[:40] in turn.call.input)):
            call = turn.full_text[: len(turn.full_text) - len(turn.text)]
            yield Excerpt(number, worth, clip(call, 300) + clip(turn.text, 90))
