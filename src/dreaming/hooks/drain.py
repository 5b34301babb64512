"""The background process: it dreams each finished session, or hands it to the team server."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from dreaming.errors import BadAnswer, BadInput, BudgetSpent, DreamingError, Forbidden, ModelError, Unauthorized
from dreaming.hooks.post import Post
from dreaming.hooks.start import settings_of
from dreaming.hooks.watch import Watch, watches
from dreaming.scope import Scope

if TYPE_CHECKING:
    from dreaming.client.backend import Backend
    from dreaming.runtime import Runtime

QUIET_SECONDS, LAG_SECONDS = 1.0, 15.0
"""An agent may write its last turns after the end hook. We wait for this much quiet, and this long at most."""
ATTEMPTS = 3
"""For a session that cannot be read or dreamed. While a server or model is down, there is no limit."""


def drain(post: Post) -> None:
    """One process works and one waits for its turn. A third would add nothing, so it leaves."""
    waiting, working = (FileLock(post.folder / f"{name}.lock") for name in ("waiting", "working"))
    try:
        waiting.acquire(blocking=False)
    except Timeout:
        return
    with working:
        waiting.release()
        _Drain(post).run()


class _Drain:
    def __init__(self, post: Post) -> None:
        self._post = post
        self._settings, self._project = settings_of(post)

    def run(self) -> None:
        """What a server or a model that is down leaves undone waits for the next hook."""
        found = watches(self._post)
        for watch in found:
            self._record_briefs(watch)
            watch.keep(self._post)
        for watch in sorted(found, key=lambda watch: -watch.quiet_seconds()):
            self._await_transcript(watch)
            if watch.is_due(self._settings.idle_hours) and not self._see_to(watch):
                return
        if not self._settings.url:
            self._dream_idle_checkpoints()

    def _await_transcript(self, watch: Watch) -> None:
        while watch.ended and time.time() < watch.at + LAG_SECONDS:
            self._locate(watch)
            if watch.state() and (watch.quiet_seconds() >= QUIET_SECONDS or watch.state() == watch.done):
                return
            if not watch.state() and any(self._post.spool.glob("*.json")):
                return  # The process that waits behind us has more to do than to wait for this.
            time.sleep(0.2)
        self._locate(watch)

    def _locate(self, watch: Watch) -> None:
        if watch.agent == "codex" and not (watch.state() or watch.done):
            from dreaming.hooks.history import codex_session

            watch.transcript = str(codex_session(watch.session_id) or watch.transcript)

    def _see_to(self, watch: Watch) -> bool:
        """Returns whether other sessions are worth trying."""
        state, failure = watch.state(), None
        try:
            outcome = self._deliver(watch)
        except DreamingError as error:
            failure, watch.failures = error, watch.failures + _is_about_session(error)
            outcome = f"{'was given up' if watch.failures >= ATTEMPTS else 'waits for the next hook'}: {error}"
        if not failure or watch.failures >= ATTEMPTS:
            watch.done, watch.failures = state, 0
        watch.keep(self._post)
        self._post.log(f"Session {watch.session_id} {outcome}")
        return not failure or _is_about_session(failure)

    def _deliver(self, watch: Watch) -> str:
        from dreaming.transcripts.read import read_file

        transcripts = read_file(Path(watch.transcript))
        own = next((one for one in transcripts if one.id == watch.session_id), transcripts[-1])
        memory = self._memory(watch.agent)
        ended_at = datetime.fromtimestamp(watch.at, UTC)
        session_id, _ = memory.receive(replace(own, id=watch.session_id, named=True), ended_at)
        if self._settings.url:
            return f"went to {self._settings.url}."
        dream = memory.dream(session_id)
        if dream.error:
            raise dream.error
        return f"was {dream.status}. Changes: {len(dream.changes)}."

    def _record_briefs(self, watch: Watch) -> None:
        """Before the session is dreamed, since its dream asks whether they helped."""
        if watch.given and not self._settings.url:
            from dreaming.recall.servings import Serving, record

            with self._runtime.store.write() as db:
                for at, versions in watch.given:
                    when = datetime.fromtimestamp(at, UTC)
                    record(db, Serving(self._scope(watch.agent), watch.session_id, versions, when, False))
        watch.given = []

    def _dream_idle_checkpoints(self) -> None:
        from dreaming.client.local import Local

        memory = Local(self._runtime, self._scope(None), "hook")
        for session_id in memory.receive_idle():
            dream = memory.dream(session_id)
            self._post.log(f"Checkpoint {session_id}: {dream.error or dream.status}")

    def _memory(self, agent: str) -> "Backend":
        if self._settings.url:
            from dreaming.client.connect import connect

            return connect(self._project, agent=agent, settings=self._settings)
        from dreaming.client.local import Local

        return Local(self._runtime, self._scope(agent), "hook")

    def _scope(self, agent: str | None) -> Scope:
        return Scope(self._project, self._settings.user or None, agent)

    @cached_property
    def _runtime(self) -> "Runtime":
        from dreaming.runtime import Runtime

        return Runtime.open(self._settings)


def _is_about_session(error: DreamingError) -> bool:
    if isinstance(error, ModelError):
        return isinstance(error, BadAnswer) or not (error.retryable or isinstance(error, BudgetSpent))
    return isinstance(error, BadInput) and not isinstance(error, Unauthorized | Forbidden)
