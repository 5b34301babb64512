"""The nightly passes that end a backfill."""

from dataclasses import dataclass, field
from datetime import datetime

from dreaming.cli.terminal import note, warn
from dreaming.client.backend import Backend
from dreaming.client.local import Local
from dreaming.errors import Forbidden
from dreaming.records import Change, RunResult, Usage
from dreaming.runtime import utc_now
from dreaming.store import spend
from dreaming.store.tables.sessions import CallRow


@dataclass
class Nights:
    results: list[RunResult] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    """Of those that ran on this machine."""

    @property
    def changes(self) -> list[Change]:
        return [change for night in self.results for change in night.changes]

    def run(self, backend: Backend) -> None:
        """As many passes as it takes to read every observation."""
        began, more = utc_now(), True
        while more:
            note(f"Looking for what recurs in project {backend.project}.")
            try:
                self.results.append(night := backend.nightly())
            except Forbidden:
                note("Your token may not start a nightly pass, so that waits for the server's own.")
                return
            if night.error:
                warn(f"The nightly pass failed: {night.error} To finish: dreaming nightly")
            more = night.more and not night.error
        if isinstance(backend, Local):
            self.usage += _spent(backend, began)


def _spent(backend: Local, since: datetime) -> Usage:
    with (backend.runtime.accounts or backend.runtime.store).read() as db:
        return spend.usage(db, backend.project, CallRow.at >= since, CallRow.session_id.is_(None))
