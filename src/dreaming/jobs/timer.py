"""Doing something again and again in the background."""

import logging
import threading
from collections.abc import Callable

from dreaming.errors import Unavailable

log = logging.getLogger(__name__)


def repeat(action: Callable[[], object], seconds: float, until: threading.Event) -> None:
    def loop() -> None:
        while not until.is_set():
            survive(action)
            until.wait(seconds)

    threading.Thread(target=loop, daemon=True).start()


def survive(action: Callable[[], object]) -> None:
    """For background work that will be tried again: a failure is logged, and ends nothing."""
    try:
        action()
    except Unavailable:
        log.warning("The database is unavailable. Try `dreaming doctor`.")
    except Exception:
        log.exception("Background work failed.")
