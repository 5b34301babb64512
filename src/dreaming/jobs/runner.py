"""Running jobs, on whichever threads call it: those of `serve`, or Celery's."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from sqlalchemy.orm import Session

from dreaming.errors import BudgetSpent, DreamingError, LeaseLost, Unavailable
from dreaming.jobs import leases
from dreaming.jobs.leases import ON_REQUEST, Lease
from dreaming.jobs.retries import INTERRUPTED, Setback, setback_of
from dreaming.jobs.sweep import repeat, survive, sweep, sweep_seconds
from dreaming.pipelines.dream import dream
from dreaming.pipelines.nightly import nightly
from dreaming.runtime import Runtime
from dreaming.store import spend
from dreaming.vocabulary import JobKind

log = logging.getLogger(__name__)
GRACE_SECONDS = 20
Work = Callable[[Lease], None]


class Runner:
    """One per process. It renews the leases of the jobs that its threads are running."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self._seconds = runtime, runtime.settings.lease_seconds
        self.stopping, self._stopped = threading.Event(), threading.Event()
        self._held: dict[int, Lease] = {}
        self._working: set[int] = set()
        repeat(self._renew, self._seconds / 4, self._stopped)

    @property
    def busy(self) -> int:
        return len(self._working)

    def drain(self) -> None:
        """Run jobs until none is due."""
        while self.run_one():
            pass

    def run_one(self, job_id: str | None = None, on_request: Work | None = None) -> bool:
        """Runs the named job, or the next in turn, if it is due. `on_request` does a night that somebody waits for."""
        self._working.add(threading.get_ident())
        try:
            if lease := None if self.stopping.is_set() else self._claim(job_id):
                self._run(lease, on_request)
            return lease is not None
        finally:
            self._held.pop(threading.get_ident(), None)
            self._working.remove(threading.get_ident())

    def sweep(self) -> None:
        """Renews first: after a stall or an outage, this process would take back its own living jobs."""
        survive(self._renew)
        sweep(self.runtime)

    def stop(self, grace: float = GRACE_SECONDS) -> None:
        """Take no more jobs, let those in hand finish, and give back the ones that take too long."""
        self.stopping.set()
        log.info("stopping", extra={"facts": {"jobs": len(self._held)}})
        deadline = time.monotonic() + grace
        while self.busy and time.monotonic() < deadline:
            time.sleep(0.05)
        self._stopped.set()
        survive(self._give_all_back)

    def _claim(self, job_id: str | None) -> Lease | None:
        """The lease is held before it is committed, so a thread that finds no suspect waiting sees that one runs."""
        with self.runtime.store.write() as db:
            lease = leases.claim(db, self.runtime.clock(), self._seconds, job_id, busy=self.busy > 1)
            if lease is None or any(other.alone for other in list(self._held.values())):
                db.rollback()
                return None
            self._held[threading.get_ident()] = lease
        return lease

    def _run(self, lease: Lease, on_request: Work | None) -> None:
        started, error = time.monotonic(), self._attempt(lease, on_request)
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

    def _attempt(self, lease: Lease, on_request: Work | None) -> Exception | None:
        def finish(db: Session) -> None:
            leases.finish(db, lease, self.runtime.clock())

        try:
            if lease.kind is JobKind.DREAM:
                return dream(self.runtime, lease.project, lease.key, lambda db: leases.hold(db, lease)).error
            if lease.key.startswith(ON_REQUEST):
                return on_request(lease) if on_request else None
            # A night cannot tell that it has run, so its job ends in the same transaction.
            return nightly(self.runtime, lease.project, guard=finish).error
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
        if held := list(self._held.values()):
            with self.runtime.store.write() as db:
                leases.renew(db, held, self.runtime.clock() + timedelta(seconds=self._seconds))

    def _give_all_back(self) -> None:
        for lease in list(self._held.values()):
            with suppress(LeaseLost):
                self._record(lease, INTERRUPTED)


class EmbeddedRunner(Runner):
    """A runner with threads of its own, for `serve` when there is no Redis."""

    def __init__(self, runtime: Runtime, threads: int) -> None:
        super().__init__(runtime)
        self._threads, self._woken = threads, threading.Condition()
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True).start()
        repeat(self.sweep, sweep_seconds(runtime.settings), self.stopping)
        repeat(self._wake_for_due, 1, self.stopping)

    def wake(self, count: int = 1) -> None:
        with self._woken:
            self._woken.notify(count)

    def _work(self) -> None:
        while True:
            with self._woken:
                self._woken.wait()
            survive(self.drain)

    def _wake_for_due(self) -> None:
        with self.runtime.store.read() as db:
            self.wake(len(leases.in_turn(db, self.runtime.clock(), self._threads)))
