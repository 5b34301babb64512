"""Finds the format by content, and runs its reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from dreaming.errors import BadInput, NotATranscript
from dreaming.transcripts import records, source
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.formats import JSON_FORMATS, TEXT_FORMATS, JsonFormat, TextFormat
from dreaming.transcripts.model import Role, Transcript
from dreaming.transcripts.values import Record, without_colours

_BLANK_LINES = 1_000_000
_HEAD_LINES = 60
_HEAD_RECORDS = 2_000
_WRAPPERS = 3


def from_lines(lines: Iterator[bytes], path: Path, warnings: list[str]) -> list[Transcript]:
    blank, head = _head(lines)
    if not head:
        raise NotATranscript(warnings[0] if warnings else "it is empty")
    start = next((number for number, line in enumerate(head) if records.opens_json(line)), len(head))
    # Prose can quote JSON, so only what stands above the first JSON says whether this is prose.
    if start and (candidates := _text_formats(head[:start], path)):
        text = _text(source.joined(chain(head, lines)))
        readings = (list(candidate.read(text, path)) for candidate in candidates)
        return _finish(next(filter(None, readings), []), warnings)
    if start == len(head):
        raise NotATranscript("it is text in no known layout")
    if records.one_to_a_line([line for line in head[start:] if line.strip()]) and any(head[1:]):
        return from_records(records.from_lines(chain([b""] * blank, head, lines), warnings), warnings)
    document = source.joined(chain([b""] * (blank + start), head[start:], lines))
    head.clear()
    return from_records(records.from_document(document, warnings), warnings)


def _head(lines: Iterator[bytes]) -> tuple[int, list[bytes]]:
    """The number of blank lines at the top, and the first lines after them."""
    for blank, line in enumerate(islice(lines, _BLANK_LINES)):
        if line.strip(b" \t\r\0"):
            return blank, [line, *islice(lines, _HEAD_LINES)]
    return 0, []


def _text(data: bytes | bytearray) -> str:
    return without_colours(source.decode(data)).replace("\r\n", "\n").replace("\r", "\n")


def _text_formats(head: list[bytes], path: Path) -> list[TextFormat]:
    text = _text(b"\n".join(line[:10_000] for line in head))
    return [candidate for candidate in TEXT_FORMATS if candidate.matches(text, path)]


def from_records(found: Iterator[Record], warnings: list[str], depth: int = 0) -> list[Transcript]:
    head = []
    for record in islice(found, _HEAD_RECORDS):
        head.append(record)
        if json_format := _json_format(record):
            return _finish(json_format.read(chain(head, found)), warnings)
    if len(head) == 1 and depth < _WRAPPERS:
        return _unwrap(head[0], warnings, depth)
    raise NotATranscript(warnings[0] if warnings and not head else "its JSON holds no messages")


def _json_format(record: Record) -> JsonFormat | None:
    return next((candidate for candidate in JSON_FORMATS if candidate.matches(record)), None)


def _unwrap(wrapper: Record, warnings: list[str], depth: int) -> list[Transcript]:
    """Look inside an envelope such as {"exported": ..., "data": [...]}."""
    for value in wrapper.values():
        try:
            return from_records(records.flatten(value), warnings, depth + 1)
        except NotATranscript:
            continue
    raise NotATranscript(warnings[0] if warnings else "its JSON holds no messages")


def _finish(drafts: Iterable[Draft], warnings: list[str]) -> list[Transcript]:
    found = _understood(list(drafts), warnings)
    spoken = [draft for draft in found if any(turn.role is not Role.INJECTED for turn in draft.turns)]
    if not found:
        raise NotATranscript(warnings[0] if warnings else "it holds no messages")
    # The file's own warnings are told once, with its first session.
    kept = spoken or found[:1]
    return _distinct([draft.finish([] if number else warnings) for number, draft in enumerate(kept)])


def _understood(drafts: list[Draft], warnings: list[str]) -> list[Draft]:
    """The sessions that hold turns and were mostly read. A misread session would be marked as dreamed for good."""
    refusals = [refusal for draft in drafts if (refusal := draft.refusal())]
    kept = [draft for draft in drafts if draft.turns and not draft.refusal()]
    if refusals and not kept:
        raise BadInput(f"{refusals[0]}. It may come from an agent, or a version, that Dreaming does not read yet")
    if refusals:
        warnings.append(f"left out {len(refusals):,} session(s); in the first, {refusals[0]}")
    return kept


def _distinct(transcripts: list[Transcript]) -> list[Transcript]:
    """Copies of a session count once. Different sessions that share an id are numbered."""
    kept: dict[str, Transcript] = {}
    counts: dict[str, int] = {}
    for transcript in transcripts:
        earlier = kept.setdefault(transcript.id, transcript)
        if transcript.turns[: len(earlier.turns)] == earlier.turns:
            kept[transcript.id] = replace(earlier, turns=transcript.turns)
        elif earlier.turns[: len(transcript.turns)] != transcript.turns:
            counts[transcript.id] = counts.get(transcript.id, 1) + 1
            numbered = f"{transcript.id}-{counts[transcript.id]}"
            kept[numbered] = replace(transcript, id=numbered)
    return list(kept.values())
