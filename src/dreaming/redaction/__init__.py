"""Makes text safe to store, log and send.

One pass finds every trigger word. A bounded pattern then looks only at that place, so time stays linear.
"""

from collections import defaultdict
from functools import cache

from ahocorasick_rs import AhoCorasick, Implementation

from dreaming.redaction import names, shapes
from dreaming.redaction.shapes import PLACEHOLDER, Rule, Span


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


@cache
def _triggers() -> tuple[AhoCorasick, list[list[Rule]]]:
    rules = defaultdict(list)
    for trigger, rule in (*shapes.rules(), *names.rules()):
        rules[trigger].append(rule)
    return AhoCorasick(list(rules), implementation=Implementation.DFA), list(rules.values())


def _find(text: str) -> list[Span]:
    automaton, rules = _triggers()
    spans: list[Span] = []
    for trigger, start, end in automaton.find_matches_as_indexes(text, overlapping=True):
        if spans and spans[-1].start <= start and end <= spans[-1].end:
            continue
        for rule in rules[trigger]:
            if (span := rule(text, start, end)) and PLACEHOLDER not in text[span.start : span.end]:
                spans.append(span)
    return spans


def _replace(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for span in sorted(spans):
        if span.start >= position:
            parts += [text[position : span.start], f"{PLACEHOLDER}{span.kind}]"]
        position = max(position, span.end)
    return "".join([*parts, text[position:]])
