"""What becomes of a job whose attempt failed: another attempt, a pause, or a replay by a person."""

import random
from dataclasses import dataclass

from dreaming.errors import BudgetSpent, DreamingError, ModelError, NotFound, Unavailable
from dreaming.runtime import Runtime
from dreaming.store import jobs as queue

MOST_ATTEMPTS = 5


@dataclass(frozen=True)
class Setback:
    error: str | None
    wait: float | None
    """Seconds until the next attempt; None when there is to be none."""
    counts: bool = True
    """Whether it used up an attempt."""
    pauses: bool = False
    """Whether the project's other jobs wait too."""


INTERRUPTED = Setback(None, 0, counts=False)


def setback_of(error: Exception, attempts: int, lease_seconds: float) -> Setback:
    backoff = lease_seconds / 4 * 3 ** (attempts - 1) * random.uniform(1, 1.25)
    if isinstance(error, BudgetSpent):
        return Setback(str(error), error.retry_after or backoff, counts=False, pauses=True)
    if isinstance(error, Unavailable):
        return Setback("The database was unavailable.", backoff, counts=False)
    spent = attempts >= MOST_ATTEMPTS
    if isinstance(error, ModelError) and error.retryable and not spent:
        asked = error.retry_after or 0
        return Setback(str(error), max(asked, backoff), pauses=asked >= backoff)
    if isinstance(error, DreamingError):
        return Setback(str(error), None)
    # The message of an error that we did not foresee could hold anything.
    return Setback(f"Unexpected {type(error).__name__}. The worker's log says where.", None if spent else backoff)


def replay(runtime: Runtime, project: str, actor: str, job_id: str | None = None) -> int:
    """One job, or with no id every failed or paused one, logged under the name `actor`. Returns how many."""
    with runtime.ledger(project, "replay", actor) as ledger:
        if job_id is None:
            count = queue.replay_all(ledger.db, [project], ledger.now)
        elif queue.find(ledger.db, job_id).project == project:
            queue.replay(ledger.db, job_id, ledger.now)
            count = 1
        else:
            raise NotFound(f"Project {project} has no job {job_id!r}.")
        if count:
            ledger.run.notes = [f"Replayed job {job_id}." if job_id else f"Replayed all stuck jobs: {count}."]
        return count
