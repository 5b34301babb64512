"""Finding a quote in a session, as the literal span that it was copied from."""

import re
from collections.abc import Sequence
from itertools import islice

from dreaming.pipelines.signals.speech import Span
from dreaming.pipelines.types import digest
from dreaming.store.operations import Quote
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role, Transcript, Turn, time_of
from dreaming.vocabulary import Origin

_ALIKE = ("'‘’ʼ", '"“”„«»', "-‐‑–—−", ",，", ":：", ";；", "!！", "?？", "(（", ")）", ".。")
_CLASSES = {mark: f"[{re.escape(marks)}]" for marks in _ALIKE for mark in marks}
_IGNORED = r"[\s*`\\\u200b]"
_ELISION = re.compile(r"\[…\]|…|\.{3}")
_LONGEST = 2000
LONG_PROMPT = 200
"""Nobody types this many characters the same way twice, so a second sighting was re-sent."""


def locate(quote: str, text: str) -> Span | None:
    """Spacing, case, typographic marks, Markdown and an elision may differ; the words may not."""
    quote = quote.strip()
    if not any(map(str.isalnum, quote)):
        return None
    if (at := text.find(quote)) >= 0:
        return at, at + len(quote)
    spans: list[Span] = []
    end = 0
    for piece in filter(str.strip, _ELISION.split(quote.strip("\"“”'‘’ ").rstrip(".。")[:_LONGEST])):
        pattern = _loose(piece)
        match = re.compile(pattern, re.I).search(text, end, end + 400 if spans else len(text)) if pattern else None
        if match is None:
            return None
        spans.append(match.span())
        end = match.end()
    return (spans[0][0], end) if spans else None


def _loose(quote: str) -> str:
    marks = (_CLASSES.get(mark) or re.escape(mark) for mark in re.sub(_IGNORED, "", quote))
    return f"{_IGNORED}*+".join(marks)


def cited(turns: Sequence[Turn], number: int, quote: str) -> tuple[int, Span] | None:
    """The cited turn if it has the quote; else the nearest that has it literally, a person's first."""
    if 0 <= number < len(turns) and turns[number].role is not Role.INJECTED:
        span = locate(quote, turns[number].full_text)
        if span:
            return number, span
    quote = quote.strip()
    if not any(map(str.isalnum, quote)):
        return None
    others = [at for at, turn in enumerate(turns) if turn.role is not Role.INJECTED and quote in turn.full_text]
    best = min(others, key=lambda at: (turns[at].role is not Role.HUMAN, abs(at - number)), default=None)
    if best is None:
        return None
    start = turns[best].full_text.index(quote)
    return best, (start, start + len(quote))


def cite(transcript: Transcript, session: SessionRow, number: int, words: str, origin: Origin) -> Quote:
    """Words of a turn as evidence: who said them, when, and what tells the turn from a copy of it."""
    turn = transcript.turns[number]
    if turn.role is Role.HUMAN and len(turn.text) >= LONG_PROMPT:
        event = " ".join(turn.text.casefold().split())[:LONG_PROMPT] + words
    elif turn.at:
        # A copy keeps the time, the words and what led up to them. Clocks alone can be too coarse.
        spoken = (one for one in transcript.turns[number::-1] if one.role is not Role.INJECTED)
        event = " ".join([turn.at.isoformat(), str(session.user), *(one.full_text[:2000] for one in islice(spoken, 3))])
    else:
        event = f"{session.id} {number}"
    at = time_of(transcript.turns, number) or session.ended_at
    return Quote(
        session_id=session.id, turn=number, quote=words, origin=origin, at=at, user=session.user, event=digest(event)
    )
