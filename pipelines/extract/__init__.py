"""The model stage: a condensed session in, its WORKLOG, candidates and observations out."""

import json
from dataclasses import dataclass, field

from dreaming import prompts
from dreaming.errors import Overflow
from dreaming.llm.meter import Meter
from dreaming.pipelines.condense import condense
from dreaming.pipelines.extract.answers import Answer, LaterAnswer
from dreaming.pipelines.extract.offline import extract_offline, summarize_offline
from dreaming.pipelines.signals.moments import Moment
from dreaming.pipelines.types import Candidate, Dropped
from dreaming.text.tokens import estimate_tokens
from dreaming.transcripts.model import Transcript
from dreaming.worklog import Worklog

MOST_PARTS = 16
SMALLEST_WINDOW = 2048
CHARS_PER_TOKEN = 2.7
"""Logs and code take more tokens than prose, and a part that overflows is wasted."""


@dataclass
class Extraction:
    worklog: Worklog
    candidates: list[Candidate] = field(default_factory=list)
    noticed: list[Candidate] = field(default_factory=list)
    """What is offered only as an observation."""
    dropped: list[Dropped] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def extract(
    meter: Meter | None, transcript: Transcript, moments: list[Moment], start: int, so_far: Worklog | None
) -> Extraction:
    """What the turns from `start` on offer. If the server holds less than we were told, it tries smaller parts."""
    fresh = [moment for moment in moments if moment.turn >= start]
    if meter is None:
        return Extraction(summarize_offline(transcript, moments), extract_offline(transcript, fresh))
    while True:
        window = meter.chat.window
        try:
            return _extract(meter, transcript, fresh, start, so_far or Worklog())
        except Overflow:
            if window <= SMALLEST_WINDOW:
                raise
            if meter.chat.window == window:
                meter.chat.window = max(window // 2, SMALLEST_WINDOW)


def _extract(meter: Meter, transcript: Transcript, moments: list[Moment], start: int, so_far: Worklog) -> Extraction:
    system = prompts.render("extract", meter.settings.prompts)
    window = min(meter.chat.window, meter.settings.job_tokens)
    carry = window // 8
    room = max(window - meter.answer_tokens - carry - estimate_tokens(system), 300)
    most = max(1, min(MOST_PARTS, meter.settings.job_tokens // window - 1))
    condensed = condense(transcript, moments, start, part_chars=int(room * CHARS_PER_TOKEN), max_parts=most)
    if (density := max((estimate_tokens(part) * 4 / len(part) for part in condensed.parts), default=1)) > 1.3:
        chars = int(room * CHARS_PER_TOKEN / density)  # A script that takes more tokens to the character.
        condensed = condense(transcript, moments, start, part_chars=chars, max_parts=most)
    found = Extraction(so_far, left_out=list(condensed.left_out))
    for part in condensed.parts:
        _read_part(meter, system, part, found, carry)
    return found


def _read_part(meter: Meter, system: str, part: str, found: Extraction, carry: int) -> None:
    user = f"<transcript>\n{part}\n</transcript>"
    if found.candidates or found.worklog.goal:
        preface = prompts.render("continue", meter.settings.prompts, earlier=_earlier(found, carry))
        later = meter.ask("extract", system, f"{preface}\n\n{user}", LaterAnswer)
        _withdraw(found, set(later.withdrawn))
        answer: Answer = later
    else:
        answer = meter.ask("extract", system, user, Answer)
    found.worklog = answer.worklog if answer.worklog.summary() else found.worklog
    found.candidates += [offer.candidate() for offer in answer.lessons]
    found.noticed += [note.candidate() for note in answer.observations]


def _earlier(found: Extraction, tokens: int) -> str:
    """As JSON, so that nothing in it can pass for an instruction. Lessons get the room first, newest first."""
    lessons: dict[int, str] = {}
    for number, candidate in reversed(list(enumerate(found.candidates, 1))):
        if (tokens := tokens - estimate_tokens(candidate.text) - 3) > 60:
            lessons[number] = candidate.text
    worklog = found.worklog.summary()[: max(tokens, 60) * 3]
    earlier = {"worklog": worklog, "lessons": dict(sorted(lessons.items()))}
    return json.dumps(earlier, ensure_ascii=False).replace("<", "\\u003c")


def _withdraw(found: Extraction, numbers: set[int]) -> None:
    numbered = list(enumerate(found.candidates, 1))
    found.candidates = [candidate for number, candidate in numbered if number not in numbers]
    found.dropped += [
        Dropped(candidate.text, "A later part of the session reversed it.", candidate.quote)
        for number, candidate in numbered
        if number in numbers
    ]
