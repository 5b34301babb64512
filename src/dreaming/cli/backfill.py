"""One `dream` command: every session is stored first, then dreamed in the order in which it happened."""

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from dreaming.cli import show
from dreaming.cli.cost import LARGE_SESSIONS, agreed, cost_of
from dreaming.cli.nights import Nights
from dreaming.cli.options import project_here, say_store
from dreaming.cli.terminal import line, note, print_json, warn
from dreaming.client.backend import Backend
from dreaming.client.checkouts import Checkouts
from dreaming.client.connect import connect, local
from dreaming.client.local import Local
from dreaming.client.preview import DryRun
from dreaming.errors import BadInput, ModelError, NotATranscript, Unauthorized
from dreaming.hooks.history import sessions_of
from dreaming.pipelines.dream import Dream
from dreaming.records import Change, Usage
from dreaming.runtime import Runtime
from dreaming.sessions.idle import collect_idle
from dreaming.settings import OFFLINE, Settings
from dreaming.transcripts.gather import Found, Unread, gather
from dreaming.vocabulary import State

GIVE_UP_AFTER = 5
"""Failures in a row, after which the model is taken to be down and the other sessions are kept for later."""


class Backfill:
    def __init__(
        self,
        project: str | None,
        *,
        offline: bool = False,
        dry_run: bool = False,
        again: bool = False,
        as_json: bool = False,
        quiet: bool = False,
    ) -> None:
        """With `quiet`, a session is shown only if it failed."""
        settings = Settings.load()
        if settings.url and (offline or dry_run):
            flag = "--offline" if offline else "--dry-run"
            raise BadInput(
                f"{flag} needs a local store, and you use {settings.place}, "
                "which dreams in its own way. Leave the flag out, or log out and unset DREAMING_URL."
            )
        settings = replace(settings, model=OFFLINE) if offline else settings
        self._runtime = None if settings.url else Runtime.open(settings)
        self._dry_run = DryRun(self._runtime) if self._runtime and dry_run else None
        self._connect = cache(self._open)
        self._project, self._again, self._as_json, self._quiet = project, again, as_json, quiet
        self._settings, self._project_for = settings, cache(self._find_project)
        self._queue: dict[tuple[Backend, str], datetime] = {}
        self._afresh: set[tuple[Backend, str]] = set()
        self._unread: list[Unread] = []
        self._is_history = False
        if self._runtime and settings.offline and not quiet:
            note("Running offline: lessons are found by rules, not by a model. `dreaming init` helps you choose one.")

    def take(self, paths: Iterable[Path], *, named: bool = True) -> None:
        dreamed = cache(lambda backend: set(backend.dreamed().items))
        for item in gather(paths):
            if isinstance(item, Found):
                backend = self._connect(self._project_for(item.transcript.cwd, item.transcript.git_remote))
                before = dreamed(backend) if self._again else ()
                if (session_id := self._receive(backend, item)) in before:
                    self._afresh.add((backend, str(session_id)))
            elif named or not isinstance(item.error, NotATranscript):  # Agents leave empty sessions behind.
                self._report(item)

    def take_past(self, *, yes: bool) -> None:
        """The sessions that agents have kept for this repository, and the unfinished ones."""
        backend, files = self._past()
        again = backend.dreamed().items if self._again else []
        cost = cost_of(self._runtime, backend.project, files, again)
        if cost.text:
            warn(cost.text)
        if cost.is_large and not agreed("Go on?", yes=yes):
            raise BadInput("Nothing was dreamed. Add --yes to accept the cost, or name the sessions to dream.")
        self._take_history(backend, files, again)
        if self._runtime and self._runtime.chat and not self._again and (count := len(self._by_rules(backend))):
            note(f"Sessions that were dreamed with no model: {count}. To use yours on them: dreaming dream --again")

    def offer(self, *, yes: bool) -> bool:
        """The same, and what was dreamed with no model if there is one now. Whatever costs anything needs a yes."""
        backend, files = self._past()
        again = self._by_rules(backend) if self._runtime and self._runtime.chat else []
        cost = cost_of(self._runtime, backend.project, files, again)
        if again:
            note(f"Sessions that were dreamed with no model, and can be dreamed again: {len(again)}.")
        if cost.text:
            warn(cost.text)
            if not agreed("Learn from them now?", yes=yes):
                note(f"To do it later: dreaming dream{' --again' * bool(again)}")
                return False
        self._take_history(backend, files, again)
        return bool(self._queue or self._unread)

    def _past(self) -> tuple[Backend, list[Path]]:
        self._project, files = self._project_for(None, None), sessions_of(Path.cwd())
        note(f"Files of past sessions in this repository: {len(files)}.")
        return self._connect(self._project), files

    def _by_rules(self, backend: Backend) -> list[str]:
        return backend.dreamed(offline=True).items

    def _take_history(self, backend: Backend, files: list[Path], again: list[str]) -> None:
        """With idle sessions, and those that an earlier run could not dream. A server sees to its own."""
        self._is_history = True
        self.take(files, named=False)
        self._afresh.update((backend, session_id) for session_id in again)
        if isinstance(backend, Local):
            collect_idle(backend.runtime, backend.project)
            ids = backend.undreamed(also=again)
        else:
            ids = [*again, *(session_id for _, session_id in sorted(self._queue, key=self._queue.__getitem__))]
        self._queue = dict.fromkeys(((backend, one) for one in ids), datetime.min.replace(tzinfo=UTC))

    def dream(self) -> int:
        """Returns the exit code, which is about the sessions. What a night leaves undone, the next one does."""
        dreams: list[Dream] = []
        for place, (backend, session_id) in enumerate(sorted(self._queue, key=self._queue.__getitem__), 1):
            note(f"Dreaming {place} of {len(self._queue)}: {session_id}")
            if stop := _hopeless(dreams):
                dreams.append(Dream(session_id, backend.project, "failed", error=stop))
            else:
                dreams.append(backend.dream(session_id, again=(backend, session_id) in self._afresh))
            self._tell(dreams[-1])
        nights = self._nights(dreams)
        if self._as_json:
            print_json(self._result(dreams, nights))
        elif dreams or not self._unread:
            self._summarize(dreams, nights)
        if self._unread and not dreams:
            return 2
        return 1 if self._unread or any(one.error for one in dreams) else 0

    def _nights(self, dreams: list[Dream]) -> Nights:
        """What recurs is found only by a night, and a history should not have to wait for one."""
        nights, fresh = Nights(), [one.project for one in dreams if one.status == "dreamed"]
        if (self._is_history or len(fresh) >= LARGE_SESSIONS) and not _hopeless(dreams):
            for backend in {one.project: one for one, _ in self._queue if one.project in fresh}.values():
                nights.run(backend)
        if not (self._as_json or self._quiet):
            show.changes(nights.changes)
        return nights

    def close(self) -> None:
        if self._dry_run:
            self._dry_run.close()

    def _receive(self, backend: Backend, found: Found) -> str | None:
        try:
            session_id, ended_at = backend.receive(found.transcript, found.saved_at)
        except Unauthorized:
            raise
        except BadInput as error:
            self._report(Unread(found.path, BadInput(f"{found.path}: {error}")))
            return None
        self._queue[backend, session_id] = ended_at
        return session_id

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
        if not self._quiet:
            say_store(self._settings, backend.project)
        return backend

    def _tell(self, dream: Dream) -> None:
        if not (self._as_json or self._quiet):
            show.dream(dream)
            line()
            return
        for text in [*dream.notes, *([f"Error: session {dream.id} failed: {dream.error}"] if dream.error else [])]:
            warn(text)

    def _result(self, dreams: list[Dream], nights: Nights) -> dict[str, Any]:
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
            "nights": nights,
            "dry_run": bool(self._dry_run),
        }

    def _summarize(self, dreams: list[Dream], nights: Nights) -> None:
        statuses = Counter(one.status for one in dreams) + Counter({"unreadable": len(self._unread)})
        states = Counter(change.state for change in [*_changes(dreams), *nights.changes])
        sessions = ", ".join(f"{count} {status}" for status, count in statuses.items()) or "nothing new to dream"
        dropped = sum(len(one.dropped) for one in dreams)
        changes = f"{states[State.APPLIED]} applied, {states[State.PENDING]} pending, {dropped} dropped"
        cost = show.cost(sum((one.usage for one in dreams), nights.usage))
        line((f"Sessions: {sessions}. Changes: {changes}. Cost: {cost}.", "bold"))
        if self._dry_run:
            line("This was a dry run: memory is unchanged.")
            return
        for project in map(shlex.quote, dict.fromkeys(one.project for one in dreams if one.changes)):
            review = f" and `dreaming review --project {project}`" if states[State.PENDING] else ""
            line(f"Next: `dreaming list --project {project}`{review}.")


def _changes(dreams: list[Dream]) -> list[Change]:
    """A proposal that several sessions supported counts once."""
    return list({change.id: change for one in dreams for change in one.changes}.values())


def _hopeless(dreams: list[Dream]) -> ModelError | None:
    """Only a server that does not answer stops the run: a bad answer may be about that one session."""
    errors = [one.error for one in dreams[-GIVE_UP_AFTER:] if type(one.error) is ModelError and not one.usage.calls]
    return errors[-1] if len(errors) == GIVE_UP_AFTER else None
