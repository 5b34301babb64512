"""What becomes of a job whose attempt failed."""

import random
from dataclasses import dataclass

from dreaming.errors import BudgetSpent, DreamingError, ModelError, Unavailable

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
