"""One `dream` command: every session is stored first, then dreamed in the order in which it happened."""

import shlex
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import typer

from dreaming.cli import show
from dreaming.cli.options import project_here, say_store
from dreaming.cli.terminal import line, note, print_json, warn
from dreaming.client.backend import Backend
from dreaming.client.checkouts import Checkouts
from dreaming.client.connect import connect, local
from dreaming.client.local import Local
from dreaming.client.preview import DryRun, estimate
from dreaming.errors import BadInput, ModelError, NotATranscript, Unauthorized
from dreaming.hooks.history import sessions_of
from dreaming.pipelines.dream import Dream
from dreaming.records import Change, Usage
from dreaming.runtime import Runtime
from dreaming.sessions.idle import collect_idle
from dreaming.settings import Settings
from dreaming.transcripts.gather import Found, Unread, gather
from dreaming.vocabulary import State

LARGE_SESSIONS, LARGE_TOKENS = 20, 200_000
GIVE_UP_AFTER = 5
"""Failures in a row, after which the model is taken to be down and the other sessions are kept for later."""


class Backfill:
    def __init__(self, project: str | None, *, offline: bool, dry_run: bool, as_json: bool) -> None:
        settings = Settings.load()
        if settings.url and (offline or dry_run):
            flag = "--offline" if offline else "--dry-run"
            raise BadInput(
                f"{flag} needs a local store, and you use {settings.place}, "
                "which dreams in its own way. Leave the flag out, or log out and unset DREAMING_URL."
            )
        settings = replace(settings, api_key="", base_url="") if offline else settings
        self._runtime = None if settings.url else Runtime.open(settings)
        self._dry_run = DryRun(self._runtime) if self._runtime and dry_run else None
        self._connect = cache(self._open)
        self._project, self._as_json = project, as_json
        self._settings, self._project_for = settings, cache(self._find_project)
        self._queue: list[tuple[datetime | None, Backend, str]] = []
        self._unread: list[Unread] = []
        if self._runtime and settings.offline:
            note("Running offline: lessons are found by rules, not by a model. `dreaming init` helps you choose one.")

    def take(self, paths: Iterable[Path], *, named: bool = True) -> None:
        for item in gather(paths):
            if isinstance(item, Found):
                self._receive(item)
            elif named or not isinstance(item.error, NotATranscript):  # Agents leave empty sessions behind.
                self._report(item)
        self._queue.sort(key=lambda queued: queued[0] or datetime.min.replace(tzinfo=UTC))

    def take_past(self, *, yes: bool) -> None:
        """The sessions that agents have kept for this repository, and the unfinished ones."""
        self._project, files = self._project_for(None, None), sessions_of(Path.cwd())
        note(f"Files of past sessions in this repository: {len(files)}.")
        _confirm_cost(self._runtime, self._project, files, yes=yes)
        self.take(files, named=False)
        self._take_unfinished()

    def _take_unfinished(self) -> None:
        """Idle sessions, and those that an earlier run could not dream. A server sees to its own."""
        backend = self._connect(self._project_for(None, None))
        if isinstance(backend, Local):
            collect_idle(backend.runtime, backend.project)
            self._queue = [(None, backend, session_id) for session_id in backend.undreamed()]

    def dream(self) -> int:
        """Returns the exit code."""
        dreams: list[Dream] = []
        for place, (_, backend, session_id) in enumerate(self._queue, 1):
            note(f"Dreaming {place} of {len(self._queue)}: {session_id}")
            if stop := _hopeless(dreams):
                dreams.append(Dream(session_id, backend.project, "failed", error=stop))
            else:
                dreams.append(backend.dream(session_id))
            self._tell(dreams[-1])
        if self._as_json:
            print_json(self._result(dreams))
        elif dreams or not self._unread:
            self._summarize(dreams)
        if self._unread and not dreams:
            return 2
        return 1 if self._unread or any(one.error for one in dreams) else 0

    def close(self) -> None:
        if self._dry_run:
            self._dry_run.close()

    def _receive(self, found: Found) -> None:
        backend = self._connect(self._project_for(found.transcript.cwd, found.transcript.git_remote))
        try:
            session_id, ended_at = backend.receive(found.transcript, found.saved_at)
        except Unauthorized:
            raise
        except BadInput as error:
            self._report(Unread(found.path, BadInput(f"{found.path}: {error}")))
        else:
            self._queue.append((ended_at, backend, session_id))

    def _report(self, unread: Unread) -> None:
        if unread.passed_over:
            note(f"Passed over: {unread.error}")
        else:
            warn(f"Error: {unread.error}")
            self._unread.append(unread)

    def _find_project(self, cwd: str | None, remote: str | None) -> str:
        if self._project is not None:
            return self._project
        if not (cwd or remote):
            return project_here(self._settings)
        project, is_guess = Checkouts(self._settings).of_session(cwd or "", remote)
        if is_guess:
            warn(
                f"Cannot tell which repository {cwd} was, as it is not on this machine. By its name, its sessions go "
                f"to project {project}. To move them: dreaming projects merge {shlex.quote(project)} YOUR_PROJECT"
            )
        return project

    def _open(self, project: str) -> Backend:
        if self._dry_run:
            return local(self._dry_run.runtime_for(project), project)
        backend = local(self._runtime, project) if self._runtime else connect(project, settings=self._settings)
        say_store(self._settings, backend.project)
        return backend

    def _tell(self, dream: Dream) -> None:
        if not self._as_json:
            show.dream(dream)
            line()
            return
        for text in [*dream.notes, *([f"Error: session {dream.id} failed: {dream.error}"] if dream.error else [])]:
            warn(text)

    def _result(self, dreams: list[Dream]) -> dict[str, Any]:
        fields = ("id", "project", "status", "worklog", "run_id", "notes", "usage")
        read = [
            {name: getattr(one, name) for name in fields} | {"error": one.error and str(one.error)} for one in dreams
        ]
        unread = [
            dict.fromkeys(fields) | {"id": str(one.path), "status": "failed", "error": str(one.error)}
            for one in self._unread
        ]
        return {
            "sessions": read + unread,
            "changes": _changes(dreams),
            "dropped": [dropped for one in dreams for dropped in one.dropped],
            "usage": sum((one.usage for one in dreams), Usage()),
            "dry_run": bool(self._dry_run),
        }

    def _summarize(self, dreams: list[Dream]) -> None:
        statuses = Counter(one.status for one in dreams) + Counter({"unreadable": len(self._unread)})
        states = Counter(change.state for change in _changes(dreams))
        sessions = ", ".join(f"{count} {status}" for status, count in statuses.items()) or "nothing new to dream"
        dropped = sum(len(one.dropped) for one in dreams)
        changes = f"{states[State.APPLIED]} applied, {states[State.PENDING]} pending, {dropped} dropped"
        cost = show.cost(sum((one.usage for one in dreams), Usage()))
        line((f"Sessions: {sessions}. Changes: {changes}. Cost: {cost}.", "bold"))
        if self._dry_run:
            line("This was a dry run: memory is unchanged.")
            return
        for project in map(shlex.quote, dict.fromkeys(one.project for one in dreams if one.changes)):
            review = f" and `dreaming review --project {project}`" if states[State.PENDING] else ""
            line(f"Next: `dreaming list --project {project}`{review}.")


def _confirm_cost(runtime: Runtime | None, project: str, files: list[Path], *, yes: bool) -> None:
    """With no runtime, a team server does the work."""
    if runtime is None:
        large = len(files) >= LARGE_SESSIONS
        cost = f"Up to {len(files)} sessions go to the server, whose model dreams the new ones within its budget."
    elif runtime.chat:
        usages = estimate(runtime, project, files)
        total = sum(usages, Usage())
        large = len(usages) >= LARGE_SESSIONS or total.prompt_tokens >= LARGE_TOKENS
        cost = f"Estimated cost of {len(usages)} sessions: about {show.cost(total)}."
    else:
        return
    if large:
        warn(cost)
    if large and not yes and not (sys.stdin.isatty() and typer.confirm("Go on?", err=True)):
        raise BadInput("Nothing was dreamed. Add --yes to accept the cost, or name the sessions to dream.")


def _changes(dreams: list[Dream]) -> list[Change]:
    """A proposal that several sessions supported counts once."""
    return list({change.id: change for one in dreams for change in one.changes}.values())


def _hopeless(dreams: list[Dream]) -> ModelError | None:
    """Only a server that does not answer stops the run: a bad answer may be about that one session."""
    errors = [one.error for one in dreams[-GIVE_UP_AFTER:] if type(one.error) is ModelError and not one.usage.calls]
    return errors[-1] if len(errors) == GIVE_UP_AFTER else None
