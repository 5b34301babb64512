"""The background process: it dreams each finished session and keeps the nights, or leaves both to a team server."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from dreaming.errors import (
    BadAnswer,
    BadInput,
    BudgetSpent,
    DreamingError,
    Forbidden,
    ModelError,
    Throttled,
    Unauthorized,
    Unavailable,
)
from dreaming.hooks.folder import HookFolder
from dreaming.hooks.spool import SpooledSession, forget_old_contexts, spooled_sessions
from dreaming.hooks.start import settings_of
from dreaming.scope import Scope

if TYPE_CHECKING:
    from dreaming.client.backend import Backend
    from dreaming.runtime import Runtime

QUIET_SECONDS, LAG_SECONDS = 1.0, 15.0
"""An agent may write its last turns after the end hook. We wait for this much quiet, and this long at most."""
ATTEMPTS = 3
"""For a session that cannot be read or dreamed. While a server or model is down, there is no limit."""


def drain(home: HookFolder) -> None:
    """One process works and one waits for its turn. A third would add nothing, so it leaves."""
    waiting, working = (FileLock(home.folder / f"{name}.lock") for name in ("waiting", "working"))
    try:
        waiting.acquire(blocking=False)
    except Timeout:
        return
    with working:
        waiting.release()
        try:
            with _crash_as_error(home):
                _Background(home).run()
        except _Crash as crash:
            home.report(f"Learning in the background stopped: {crash}")


class _Crash(DreamingError):
    """A fault of Dreaming's own, or of its installation."""


@contextmanager
def _crash_as_error(home: HookFolder) -> Iterator[None]:
    try:
        yield
    except DreamingError:
        raise
    except Exception as error:
        home.log_failure("drain", error)
        raise _Crash(f"Dreaming failed with {type(error).__name__}, and {home.log_file} says how.") from error


class _Background:
    def __init__(self, home: HookFolder) -> None:
        self._home = home
        self._settings, self._project = settings_of(home)

    def run(self) -> None:
        """What a server or a model that is down leaves undone waits for the next hook."""
        forget_old_contexts(self._home)
        found = spooled_sessions(self._home)
        for session in found:
            self._record_briefs(session)
            self._record_reminders(session)
            session.keep(self._home)
        for session in sorted(found, key=lambda session: -session.quiet_seconds()):
            self._await_transcript(session)
            if session.is_due(self._settings.idle_hours) and not self._see_to(session):
                return
        if not self._settings.url:
            self._dream_idle_checkpoints()
            self._make_up_night()

    def _await_transcript(self, session: SpooledSession) -> None:
        while session.ended and time.time() < session.at + LAG_SECONDS:
            self._locate(session)
            if session.state() and (session.quiet_seconds() >= QUIET_SECONDS or session.state() == session.done):
                return
            if not session.state() and any(self._home.spool.glob("*.json")):
                return  # The process that waits behind us has more to do than to wait for this.
            time.sleep(0.2)
        self._locate(session)

    def _locate(self, session: SpooledSession) -> None:
        if session.agent == "codex" and not (session.state() or session.done):
            from dreaming.hooks.history import codex_session

            session.transcript = str(codex_session(session.session_id) or session.transcript)

    def _see_to(self, session: SpooledSession) -> bool:
        """Returns whether other sessions are worth trying."""
        state, failure = session.state(), None
        try:
            with _crash_as_error(self._home):
                outcome = self._deliver(session)
        except DreamingError as error:
            failure, session.failures = error, session.failures + _is_about_session(error)
            outcome = f"{'was given up' if session.failures >= ATTEMPTS else 'waits for the next hook'}: {error}"
            if not isinstance(error, ModelError | Unavailable | Unauthorized):  # A start hook finds these itself.
                self._home.report(f"Session {session.session_id} {outcome}")
        if not failure or session.failures >= ATTEMPTS:
            session.done, session.failures = state, 0
        session.keep(self._home)
        self._home.log(f"Session {session.session_id} {outcome}")
        return not failure or _is_about_session(failure)

    def _deliver(self, session: SpooledSession) -> str:
        from dreaming.transcripts.read import read_file

        transcripts = read_file(Path(session.transcript))
        own = next((one for one in transcripts if one.id == session.session_id), transcripts[-1])
        backend = self._backend(session.agent)
        ended_at = datetime.fromtimestamp(session.at, UTC)
        session_id, _ = backend.receive(replace(own, id=session.session_id, named=True), ended_at)
        if self._settings.url:
            return f"went to {self._settings.url}."
        dream = backend.dream(session_id)
        if dream.error:
            raise dream.error
        return f"was {dream.status}. Changes: {len(dream.changes)}."

    def _record_briefs(self, session: SpooledSession) -> None:
        """Before the session is dreamed, since its dream asks whether they helped."""
        if session.given and not self._settings.url:
            from dreaming.store.deliveries import Delivery, record

            with self._runtime.store.write() as db:
                for at, versions in session.given:
                    when = datetime.fromtimestamp(at, UTC)
                    record(db, Delivery(self._scope(session.agent), session.session_id, versions, when, False))
        session.given = []

    def _record_reminders(self, session: SpooledSession) -> None:
        """They wait for a server that is down, but never hold their session back."""
        if not session.reminders:
            return
        from dreaming.records import Told

        try:
            told = [Told.model_validate(one) for one in session.reminders]
            self._backend(session.agent).record_reminders(session.session_id, told)
        except DreamingError as error:
            self._home.log(f"The reminders of session {session.session_id} are not counted yet: {error}")
        else:
            session.reminders = []

    def _dream_idle_checkpoints(self) -> None:
        from dreaming.client.local import Local

        for dream in Local(self._runtime, self._scope(None), "hook").dream_idle():
            self._home.log(f"Checkpoint {dream.id}: {dream.error or dream.status}")

    def _make_up_night(self) -> None:
        """With no server, nothing else keeps the schedule."""
        from dreaming.jobs.sweep import has_missed_night

        if has_missed_night(self._runtime, self._project):
            night = self._backend(None).nightly()
            self._home.log(f"The nightly pass is run {night.run_id}. Changes: {len(night.changes)}.")
            if night.error:
                self._home.report(f"The nightly pass failed: {night.error} To finish: `dreaming nightly`.")

    def _backend(self, agent: str | None) -> "Backend":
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
    return isinstance(error, BadInput | _Crash) and not isinstance(error, Unauthorized | Forbidden | Throttled)
