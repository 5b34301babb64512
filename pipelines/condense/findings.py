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
_STOP = re.compile(r"[.!?](?=\s)|\n|$")
_READ = 12_000
_LONGEST = 320


def telling(text: str, start: int) -> Iterator[Span]:
    """Sentences with a reason, a limit or a fix. The net is wide, since a model reads them afterwards."""
    low = text[:_READ].replace("İ", "I").lower()  # The one letter that grows in lower case.
    while match := _TELLS.search(low, start):
        at = match.start()
        line, stop = low.rfind("\n", start, at), low.rfind(". ", start, at)
        first = max(line + 1, stop + 2 if stop >= 0 else 0, start, at - _LONGEST // 2)
        end = _STOP.search(low, match.end() - 1, first + _LONGEST)
        start = max(end.end() if end else 0, match.end())
        yield first, first + len(text[first:start].rstrip())
