"""What `codec.to_payload` wrote. The sender is not trusted to have redacted it."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from dreaming.transcripts.codec import VERSION_KEY, from_payload
from dreaming.transcripts.draft import Draft
from dreaming.transcripts.model import Transcript, Turn
from dreaming.transcripts.values import Record, moment


def matches(record: Record) -> bool:
    return VERSION_KEY in record


def read(records: Iterator[Record]) -> Iterator[Draft]:
    return (_draft(from_payload(record)) for record in records if matches(record))


def _draft(sent: Transcript) -> Draft:
    draft = Draft(sent.format, sent.id, sent.agent)
    draft.named, draft.cwd, draft.git_remote = sent.named, sent.cwd or "", sent.git_remote or ""
    draft.branch, draft.parent = sent.branch or "", sent.parent or ""
    draft.warnings += sent.warnings
    for turn in sent.turns:
        at, draft.automated = _local_time(turn), turn.automated
        if turn.call:
            draft.tool(turn.call, turn.text, at, turn.failed or None)
        else:
            draft.say(turn.role, turn.text, at)
    return draft


def _local_time(turn: Turn) -> datetime | None:
    at = moment(turn.at.isoformat()) if turn.at else None
    try:
        return at.astimezone(timezone(timedelta(minutes=turn.offset or 0))) if at else None
    except OverflowError:
        return None
