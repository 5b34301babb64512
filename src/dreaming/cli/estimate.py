"""What a backfill would cost, worked out before anything is stored or sent."""

import sys
from collections.abc import Iterator
from pathlib import Path

import typer
from sqlalchemy import select

from dreaming import prompts
from dreaming.cli import show
from dreaming.cli.terminal import warn
from dreaming.errors import BadInput
from dreaming.pipelines.condense import condense
from dreaming.pipelines.extract import CHARS_PER_TOKEN, MOST_PARTS
from dreaming.pipelines.signals.moments import find_moments
from dreaming.records import Usage
from dreaming.runtime import Runtime
from dreaming.store import sessions
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.tokens import estimate_tokens
from dreaming.transcripts.gather import Found, gather
from dreaming.transcripts.model import Transcript

LARGE_SESSIONS, LARGE_TOKENS = 20, 200_000
_ANSWER_TOKENS = 700


def confirm_cost(runtime: Runtime | None, project: str, files: list[Path], *, yes: bool) -> None:
    """With no runtime, a team server does the work."""
    if runtime is None:
        large = len(files) >= LARGE_SESSIONS
        cost = f"Up to {len(files)} sessions go to the server, whose model dreams the new ones within its budget."
    elif runtime.chat:
        usages = [_usage(runtime, *pending) for pending in _pending(runtime, project, files)]
        usages = [usage for usage in usages if usage.calls]
        total = sum(usages, Usage())
        large = len(usages) >= LARGE_SESSIONS or total.prompt_tokens >= LARGE_TOKENS
        cost = f"Estimated cost of {len(usages)} sessions: about {show.cost(total)}."
    else:
        return
    if large:
        warn(cost)
    if large and not yes and not (sys.stdin.isatty() and typer.confirm("Go on?", err=True)):
        raise BadInput("Nothing was dreamed. Add --yes to accept the cost, or name the sessions to dream.")


def _pending(runtime: Runtime, project: str, files: list[Path]) -> Iterator[tuple[Transcript, int]]:
    """Each session that has turns to dream, with the first of them."""
    with runtime.store.read() as db:
        rows = db.execute(select(SessionRow.id, SessionRow.dreamed_turns).filter_by(project=project))
        dreamed, stored = {row.id: row.dreamed_turns for row in rows}, set(sessions.undreamed(db, project))
    for item in gather(files):
        if isinstance(item, Found) and (start := dreamed.get(item.transcript.id, 0)) < len(item.transcript.turns):
            stored.discard(item.transcript.id)
            yield item.transcript, start
    for session_id in stored:
        with runtime.store.read() as db:
            row = db.get(SessionRow, (project, session_id))
            transcript = row and sessions.transcript_of(row)
        if transcript:
            yield transcript, dreamed[session_id]


def _usage(runtime: Runtime, transcript: Transcript, start: int) -> Usage:
    """The extraction's calls. Judging doubtful pairs may add a small one."""
    settings, price = runtime.settings, runtime.chat and runtime.chat.price
    room = int(min(settings.context_tokens, settings.job_tokens) // 2 * CHARS_PER_TOKEN)
    parts = condense(transcript, find_moments(transcript, start), start, part_chars=room, max_parts=MOST_PARTS).parts
    system = estimate_tokens(prompts.render("extract", settings.prompts))
    sent = min(sum(system + estimate_tokens(part) for part in parts), settings.job_tokens)
    answered = _ANSWER_TOKENS * len(parts)
    cost = (sent * price[0] + answered * price[1]) / 1e6 if price else None
    return Usage(calls=len(parts), prompt_tokens=sent, completion_tokens=answered, cost=cost)
