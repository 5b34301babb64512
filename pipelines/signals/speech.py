"""A person's own words, told apart from what they pasted or quoted, and cut into sentences."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dreaming.pipelines.signals.statements import is_off_the_record, signal_of
from dreaming.transcripts.model import Role, Transcript, Turn

Span = tuple[int, int]

_DELIMITED = re.compile(
    r'''^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|""".*?(?:"""|\Z)'''
    r"|^[ \t]*<([a-zA-Z][\w-]*+)[^<>\n]*>.*?(?:</\2>|\Z)"
    r"|<!--.*?(?:-->|\Z)|^---+[ \r]*\n.*?^---+[ \r]*$",
    re.S | re.M,
)
_MACHINE = re.compile(
    r"\s*(?:[>$❯➜#|│─✗✓⎿{}]|\[[\w:. /-]+\](?!\()|[+-] ?\d+ |={3}|-{3}|\S+@\S+.{0,60}[%$>] |\S+:\d+[:)]"
    r"|(?:\w*(?:Error|Exception)|error|fatal|panic|warning)(?:\[.{1,40}\])?: |(?:ERROR|WARN|INFO|FAIL"
    r"|npm ERR)"
    r"|Traceback |\d{4}-\d\d-\d\d[T ]\d)|(?: {4}|\t)\s*(?![-*•] |\d+\. )\S"
)
_SOURCE = (
    r"e-?mail|mail|tweet|post|article|page|readme|docs?|document|comment|review|feedback|message|ticket|issue"
    r"|thread|chat|transcript|text|snippet|excerpt|letter|file|example|question|answer|blog|website|notes"
)
_INTRODUCES_TEXT = re.compile(
    rf"\b(?:(?:this|these|following|here(?:'s| is| are)|from|got|found)\b.{{0,40}}\b(?:{_SOURCE})"
    r"|says?|said|wrote|writes|sent|reads|pasted?|pasting|copied|forwarded|fwd|summari[sz]e|translate"
    r"|proofread"
    r"|dice|dijo|escribió|resume|correo|schreibt|sagt|fasse|écrit|résume|пишет|письмо)\b|邮件|总结|翻译|写道"
    r"|要約",
    re.I,
)
_PRESENTS = re.compile(r"\b(?:here(?:'s| is| are)|below|following|pasted|summari[sz]e|translate)\b", re.I)
_INTRODUCES_OUTPUT = re.compile(r"\b(?:errors?|output|logs?|trace|traceback|result|fails?|failure)\b", re.I)
_OWN_RULES = re.compile(
    r"\b(?:my|our|house|ground) (?:\w+ )?(?:rules?|conventions?|preferences?)|\bI said\b|\bremember\b"
    r"|\bin mind\b|\bfrom now on\b",
    re.I,
)
_MAIL_HEADER = re.compile(r"(?:From|Subject): |-+ ?(?:Forwarded|Original) message", re.I)
_REPORTED = re.compile(
    r"(?<!\bI )(?<!\bwe )(?<!\byou )(?<!\bI just )(?<!\bthat )(?<!\bshould )(?<!policy )"
    r"\b(?:says|said|wrote|writes|claims|suggests|recommends|according to)\b[^\n]*?(?:[.!?](?=\s)|$)"
    r'|["“„«「](?=(?:[^"“”«»「」\n ]+ ){5}|[^\x00-\u2fff]{10})[^"“”«»「」\n]{10,600}["”“»」]',
    re.I,
)
_ANSWER = re.compile(r'"[^"\n]+"="([^\n]*?)"(?=[,.]? "|[,.]?$)')
_END = re.compile(
    r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!\betc)[.!?][\"”')*]{0,4}(?=\s)|[。！？।؟]+|(?<=\w)\.\.(?=\w)"
    r"|\n(?:(?<![^\n]{59}[a-z,]\n)|(?![a-z]))"  # A long line that runs on in lower case was only wrapped.
)
_BULLET = re.compile(r"\s*(?:(?:[-*•]|\d{1,2}[.)])\s+)?")
_LINE = re.compile(r"[^\r\n]+")
_LONG = 1200


def sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    end = len(text) if end is None else end
    for stop in [*(match.end() for match in _END.finditer(text, start, end)), end]:
        bullet = _BULLET.match(text, start, stop)
        first = bullet.end() if bullet else start
        if words := text[first:stop].rstrip():
            yield first, first + len(words)
        start = stop


def around(text: str, span: Span) -> str:
    """The whole sentences that a span touches."""
    near = sentences(text, max(span[0] - 400, 0), min(span[1] + 400, len(text)))
    touched = [one for one in near if one[0] < span[1] and one[1] > span[0]] or [span]
    return text[touched[0][0] : touched[-1][1]]


def own_spans(text: str) -> list[Span]:
    """The passages that the person wrote themselves."""
    spans: list[Span] = []
    in_output = False
    for start, end in _undelimited_lines(text):
        line = text[start:end]
        if _opens_document(line, len(text) - end):
            break
        if in_output or _MACHINE.match(line[:160]):
            in_output = in_output and not text.startswith(("\n\n", "\r\n\r\n"), end)
            continue
        (_, stop), *rest = _unreported(text, start, end)
        spans += [(spans.pop()[0] if spans and spans[-1][1] == start - 1 else start, stop), *rest]
        paste, in_output = _introduces(line, text[end : end + 200], len(text) - end)
        if paste:
            break
        if (colon := _inline_paste(line)) is not None:
            return [(first, min(last, start + colon)) for first, last in spans if first < start + colon]
    return spans


def is_own(text: str, span: Span) -> bool:
    """Whether most of a span is the person's own wording."""
    own = sum(max(min(end, span[1]) - max(start, span[0]), 0) for start, end in own_spans(text))
    return own * 2 > span[1] - span[0]


def _undelimited_lines(text: str) -> Iterator[Span]:
    at = 0
    for start, end in [*(block.span() for block in _DELIMITED.finditer(text)), (len(text), len(text))]:
        yield from (match.span() for match in _LINE.finditer(text, at, start) if not match[0].isspace())
        at = end


def _opens_document(line: str, following: int) -> bool:
    return bool(_MAIL_HEADER.match(line)) or (line.startswith(("# ", "## ")) and following > _LONG)


def _introduces(line: str, after: str, following: int) -> tuple[bool, bool]:
    """Whether the rest of the turn is pasted, and whether the next paragraph is a program's output."""
    last = line[-160:].rstrip()
    colon = last.endswith((":", "："))
    marked = after.lstrip().startswith(("```", "~~~", '"""', ">", "<"))
    if marked or not after.strip() or _OWN_RULES.search(last):
        return False, False
    if colon and _INTRODUCES_OUTPUT.search(last):
        return False, True
    announced = colon or (after.startswith("\n\n") and (last[-1] not in ".!" or bool(_PRESENTS.search(last))))
    return (announced and bool(_INTRODUCES_TEXT.search(last))) or (colon and following > _LONG), False


def _inline_paste(line: str) -> int | None:
    """Where the pasted part starts in "Summarize this email: ..."."""
    lead, colon, rest = line[:120].replace("：", ": ").partition(": ")
    lead = lead.rpartition(". ")[2]
    pasted = colon and rest[:1] not in '"“' and _INTRODUCES_TEXT.search(lead) and not _OWN_RULES.search(lead)
    return line.index(lead) + len(lead) if pasted else None


def _unreported(text: str, start: int, end: int) -> Iterator[Span]:
    if _ANSWER.match(text, start, end):  # The questions are the agent's, and the quoted answers the person's.
        yield from [(start, start), *(match.span(1) for match in _ANSWER.finditer(text, start, end))]
        return
    for match in _REPORTED.finditer(text, start, end):
        lead = _END.split(text[max(start, match.start() - 200) : match.start()])[-1]
        whole = len(match[0]) + 2 >= len(text) and not match[0][0].isalpha()  # Some logs quote every turn.
        # In 'Always sign off with "..."' the quoted words are part of the person's rule.
        if not whole and not signal_of(lead):
            yield start, match.start()
            start = match.end()
    yield start, end


def on_the_record(transcript: Transcript) -> Transcript:
    """The session without what a person asked to have left unrecorded, or the agent's work in answer to it."""
    turns, hidden = [], False
    for turn in transcript.turns:
        if turn.role is Role.HUMAN:
            hidden = is_off_the_record(turn.text[:20_000])
        turns.append(Turn(Role.INJECTED, "", turn.at) if hidden else turn)
    return replace(transcript, turns=tuple(turns))
