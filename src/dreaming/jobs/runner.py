"""Running jobs, on whichever threads call it: those of `serve`, or Celery's."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlalchemy.orm import Session

from dreaming.errors import BudgetSpent, DreamingError, LeaseLost, Unavailable
from dreaming.jobs import leases
from dreaming.jobs.leases import Lease
from dreaming.jobs.retries import INTERRUPTED, Setback, setback_of
from dreaming.jobs.tick import tick
from dreaming.jobs.timer import repeat, survive
from dreaming.pipelines.dream import dream
from dreaming.pipelines.nightly import nightly
from dreaming.runtime import Runtime
from dreaming.store import spend

log = logging.getLogger(__name__)
GRACE_SECONDS = 20


class Runner:
    """One per process. It renews the leases of the jobs that its threads are running."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self._seconds = runtime, runtime.settings.lease_seconds
        self.stopping, self._stopped = threading.Event(), threading.Event()
        self._held: set[Lease] = set()
        self._draining: set[int] = set()
        repeat(self._renew, self._seconds / 4, self._stopped)

    @property
    def busy(self) -> int:
        return len(self._draining)

    def drain(self) -> None:
        """Run jobs until none is due."""
        self._draining.add(threading.get_ident())
        try:
            while not self.stopping.is_set() and self.run_one():
                pass
        finally:
            self._draining.remove(threading.get_ident())

    def run_one(self) -> bool:
        with self.runtime.store.write() as db:
            lease = leases.claim(db, self.runtime.clock(), self._seconds)
        if lease is None:
            return False
        self._held.add(lease)
        try:
            self._run(lease)
        finally:
            self._held.remove(lease)
        return True

    def tick(self) -> None:
        """Renews first: after a stall or an outage, this process would take back its own living jobs."""
        survive(self._renew)
        tick(self.runtime)

    def stop(self, grace: float = GRACE_SECONDS) -> None:
        """Take no more jobs, let those in hand finish, and give back the ones that take too long."""
        self.stopping.set()
        log.info("stopping", extra={"facts": {"jobs": len(self._held)}})
        deadline = time.monotonic() + grace
        while self.busy and time.monotonic() < deadline:
            time.sleep(0.05)
        self._stopped.set()
        survive(self._give_all_back)

    def _run(self, lease: Lease) -> None:
        started, error = time.monotonic(), self._attempt(lease)
        setback = self._setback(lease, error) if error else None
        outcome = self._close(lease, setback)
        facts = {
            "job": lease.job_id,
            "project": lease.project,
            "attempt": lease.attempts,
            "outcome": outcome,
            "error": type(error).__name__ if error else None,
            "seconds": round(time.monotonic() - started, 3),
        }
        log.log(logging.WARNING if error else logging.INFO, "job", extra={"facts": facts})

    def _attempt(self, lease: Lease) -> Exception | None:
        def finish(db: Session) -> None:
            leases.finish(db, lease, self.runtime.clock())

        try:
            if lease.session_id is None:
                # A night cannot tell that it has run, so its job ends in the same transaction.
                return nightly(self.runtime, lease.project, guard=finish).error
            return dream(self.runtime, lease.project, lease.session_id, lambda db: leases.hold(db, lease)).error
        except DreamingError as error:
            return error
        except Exception as error:
            log.exception("Job %s met an unexpected error.", lease.job_id)
            return error

    def _setback(self, lease: Lease, error: Exception) -> Setback:
        setback = setback_of(error, lease.attempts, self._seconds)
        if isinstance(error, BudgetSpent) and self._is_over_budget(lease.project):
            # Our own budget costs nothing to ask again, and somebody may raise it before midnight.
            return replace(setback, wait=min(setback.wait or 0, self._seconds))
        return setback

    def _is_over_budget(self, project: str) -> bool:
        with self.runtime.store.read() as db:
            spent = spend.today(db, project, self.runtime.clock())
        return spent.prompt_tokens + spent.completion_tokens >= self.runtime.settings_of(project).daily_tokens

    def _close(self, lease: Lease, setback: Setback | None) -> str:
        """Waits for a database that is down, as a lease left to expire would cost an attempt."""
        while True:
            try:
                return self._record(lease, setback)
            except LeaseLost:
                return "lost"
            except Unavailable:
                if self._stopped.wait(1):
                    raise

    def _record(self, lease: Lease, setback: Setback | None) -> str:
        with self.runtime.store.write() as db:
            if setback is None:
                leases.finish(db, lease, self.runtime.clock())
                return "done"
            leases.give_back(db, lease, setback, self.runtime.clock())
        return "failed" if setback.wait is None else "paused" if setback.pauses else "retry"

    def _renew(self) -> None:
        if held := self._held.copy():
            with self.runtime.store.write() as db:
                leases.renew(db, held, self.runtime.clock() + timedelta(seconds=self._seconds))

    def _give_all_back(self) -> None:
        for lease in self._held.copy():
            with suppress(LeaseLost):
                self._record(lease, INTERRUPTED)
