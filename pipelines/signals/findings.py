"""The sentences in which an assistant explains something, as opposed to reporting its progress."""

import re
from collections.abc import Iterator

from dreaming.pipelines.signals.speech import Span

_CUES = (
    "because|cause|doesn't|doesn’t|does not|don't|don’t|do not|cannot|can't|can’t|won't|isn't|is not|must "
    "|never|unless"
    "|requires|needs |only |instead|workaround|the fix|the problem|the issue|turns out|by default|setting"
    "|flak|blocked"
    "|note:|caveat|gotcha|important|decided|convention"
)
_TELLS = re.compile(_CUES)
_CAUSE = re.compile(
    r"(?:root cause|culprit|the (?:real |actual |only )?(?:blocker|cause)) (?:is|was)\b|turns out"
    r"|(?:failures?|errors?) (?:is|are|was|were) (?:coming from|caused by|due to)"
    r"|(?:doesn.t|don.t|does not|do not) (?:\w+ly )?(?:support|render|recogni[sz]e|allow|accept|honou?r)\b"
    r"|only supports"
    r"|unless you (?:also )?(?:set|pass|run)"
)
_EXPLAINS = re.compile(r"\b(?:because|needs?|requires?|missing|block\w+|n[o'’]t|so|means|due to|caused?)\b|n['’]t\b")
_STOP = re.compile(r"[.!?](?=\s)|\n|$")
_READ = 12_000
_LONGEST = 320


def telling(text: str, start: int) -> Iterator[Span]:
    """Sentences with a reason, a limit or a fix. The net is wide, since a model reads them afterwards."""
    return _matching(_TELLS, text, start)


def causes(text: str) -> Iterator[str]:
    """Sentences near the top that name a cause or a limit outright."""
    return (text[start:end] for start, end in _matching(_CAUSE, text[:500], 0) if end < 500)


def diagnosis(text: str) -> str:
    """The opening sentence of the assistant's reply to a failure, if it explains it."""
    stop = _STOP.search(text)
    first = text[: stop.end() if stop else 0].strip()
    return first if len(first) <= _LONGEST and _EXPLAINS.search(first.lower()) else ""


def _matching(cue: re.Pattern[str], text: str, start: int) -> Iterator[Span]:
    low = text[:_READ].replace("İ", "I").lower()  # The one letter that grows in lower case.
    while match := cue.search(low, start):
        at = match.start()
        line, stop = low.rfind("\n", start, at), low.rfind(". ", start, at)
        first = max(line + 1, stop + 2 if stop >= 0 else 0, start, at - _LONGEST // 2)
        end = _STOP.search(low, match.end() - 1, first + _LONGEST)
        start = max(end.end() if end else 0, match.end())
        yield first, first + len(text[first:start].rstrip())
