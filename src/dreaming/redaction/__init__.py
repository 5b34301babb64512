"""Makes text safe to store, log and send.

One pass finds every trigger word. A bounded pattern then looks only at that place, so time stays linear.
"""

from collections import defaultdict
from functools import cache

from dreaming.redaction import keys, names, places
from dreaming.redaction.scan import Scanner
from dreaming.redaction.values import PLACEHOLDER, Rule, Span


def clean(text: str) -> str:
    """Drop NULs and replace lone surrogates, which databases and JSON encoders refuse."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def redact(text: str) -> str:
    """The text, cleaned, with [REDACTED:kind] for each secret. Redacting it again changes nothing."""
    text = clean(text)
    while spans := _find(text):
        text = _replace(text, spans)
    return text


def redact_start(text: str, most: int) -> str:
    """The first `most` characters of the redacted text, at a cost that does not grow with the rest."""
    start = text[: 16 * most]
    if len(start) < len(text):
        start = start.rsplit(maxsplit=1)[0] if start.strip() else ""  # Half a secret may not look like one.
    return redact(start).strip()[:most]


@cache
def _triggers() -> tuple[Scanner, dict[str, list[Rule]]]:
    rules = defaultdict(list)
    for trigger, rule in (*keys.rules(), *places.rules(), *names.rules()):
        rules[trigger].append(rule)
    return Scanner(rules), rules


def _find(text: str) -> list[Span]:
    scanner, rules = _triggers()
    spans: list[Span] = []
    for start, trigger in scanner.find(text):
        end = start + len(trigger)
        if spans and spans[-1].start <= start and end <= spans[-1].end:
            continue
        for rule in rules[trigger]:
            spans += (span for span in rule(text, start, end) if not _touches_placeholder(text, span))
    return spans


def _touches_placeholder(text: str, span: Span) -> bool:
    opened = text.rfind(PLACEHOLDER, max(0, span.start - 40), span.end + len(PLACEHOLDER) - 1)
    return opened >= 0 and (opened >= span.start or text.find("]", opened, span.start) < 0)


def _replace(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for span in sorted(spans):
        if span.start >= position:
            parts += [text[position : span.start], f"{PLACEHOLDER}{span.kind}]"]
        position = max(position, span.end)
    return "".join([*parts, text[position:]])
