"""What a dream would do and cost, found out without changing memory."""

import tempfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from sqlalchemy import URL, select

from dreaming import prompts
from dreaming.pipelines.condense import condense
from dreaming.pipelines.extract import CHARS_PER_TOKEN, MOST_PARTS
from dreaming.pipelines.signals.moments import find_moments
from dreaming.records import Usage
from dreaming.runtime import Runtime
from dreaming.store import projects, sessions
from dreaming.store.copying import copy_project
from dreaming.store.database import Store
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.tokens import estimate_tokens
from dreaming.transcripts.gather import Found, gather
from dreaming.transcripts.model import Transcript

_ANSWER_TOKENS = 700


class DryRun:
    """A scratch copy of the store, on which a dry run does everything for real.

    Model calls are still paid for, so they go on the real store's account, where a later dream finds the answers.
    """

    def __init__(self, real: Runtime) -> None:
        self._real, self._copied = real, set[str]()
        self._folder = tempfile.TemporaryDirectory(prefix="dreaming-")
        scratch = Store(URL.create("sqlite", database=str(Path(self._folder.name, "scratch.db"))))
        scratch.upgrade()
        self._runtime = replace(real, store=scratch, accounts=real.store)

    def runtime_for(self, project: str) -> Runtime:
        with self._real.store.read() as db:
            project = projects.current_name(db, project)
        if project not in self._copied:
            with self._real.store.snapshot() as source, self._runtime.store.write() as target:
                copy_project(source, target, project)
            self._copied.add(project)
        return self._runtime

    def close(self) -> None:
        self._runtime.store.close()
        self._folder.cleanup()


def estimate(runtime: Runtime, project: str, files: list[Path], again: Collection[str] = ()) -> list[Usage]:
    """For each session that would need the model, before anything is stored or sent."""
    usages = (_usage(runtime, *pending) for pending in _pending(runtime, project, files, again))
    return [usage for usage in usages if usage.calls]


def _pending(
    runtime: Runtime, project: str, files: list[Path], again: Collection[str]
) -> Iterator[tuple[Transcript, int]]:
    """Each session that has turns to dream, with the first of them."""
    with runtime.store.read() as db:
        rows = db.execute(select(SessionRow.id, SessionRow.dreamed_turns).filter_by(project=project))
        dreamed, stored = {row.id: row.dreamed_turns for row in rows}, set(sessions.undreamed(db, project))
    dreamed |= dict.fromkeys(again, 0)
    stored.update(again)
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
    parts = condense(
        transcript,
        [one for one in find_moments(transcript) if one.turn >= start],
        start,
        part_chars=room,
        max_parts=MOST_PARTS,
    ).parts
    system = estimate_tokens(prompts.render("extract", settings.prompts))
    sent = min(sum(system + estimate_tokens(part) for part in parts), settings.job_tokens)
    answered = _ANSWER_TOKENS * len(parts)
    cost = (sent * price[0] + answered * price[1]) / 1e6 if price else None
    return Usage(calls=len(parts), prompt_tokens=sent, completion_tokens=answered, cost=cost)
