"""Taking turns at SQLite's one write lock, so that a long run does not keep sessions from being accepted.

Ordinary writers go one after another, in all processes. A long one may commit part of its work to let an urgent
one through, and keeps its turn meanwhile: no other run ever sees the memory half changed and writes to it.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from dreaming.errors import Unavailable

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PATIENCE = 120
_SLICE = 0.01
"""The least seconds of work between two pauses, so that a long writer gets on under any load."""
_LONGEST_PAUSE = 0.25


class _Lock:
    """Threads queue for it in memory, and processes through a file."""

    def __init__(self, path: str) -> None:
        self._path, self._threads = path, threading.Lock()

    @cached_property
    def _file(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._path, thread_local=False, mode=0o600)

    @contextmanager
    def held(self, seconds: float) -> Iterator[None]:
        if not self._threads.acquire(timeout=seconds):
            raise self._refusal("it stays locked")
        try:
            try:
                self._file.acquire(seconds, poll_interval=0.002)
            except OSError as error:
                raise self._refusal(error.strerror or "it stays locked") from error
            try:
                yield
            finally:
                self._file.release()
        finally:
            self._threads.release()

    def is_taken(self) -> bool:
        with suppress(Unavailable), self.held(0):
            return False
        return True

    def _refusal(self, cause: str) -> Unavailable:
        return Unavailable(f"The database's lock {self._path} cannot be had: {cause}. Try `dreaming doctor`.")


class Writers:
    def __init__(self, database: str) -> None:
        self._ordinary, self._urgent = _Lock(f"{database}-turn"), _Lock(f"{database}-urgent")
        self._writing = threading.Lock()  # SQLite's own busy handler sleeps, and keeps no order.
        self._looked_at = 0.0

    @contextmanager
    def turn(self, urgent: bool) -> Iterator[None]:
        with (self._urgent if urgent else self._ordinary).held(_PATIENCE), self._writing:
            yield

    def give_way(self, commit: Callable[[], None]) -> bool:
        """For the ordinary writer whose turn it is. Returns whether it committed."""
        if time.monotonic() - self._looked_at < _SLICE:
            return False
        if wanted := self._urgent.is_taken():
            commit()
            self._writing.release()
            with suppress(Unavailable), self._urgent.held(_LONGEST_PAUSE):
                pass
            self._writing.acquire()
        self._looked_at = time.monotonic()
        return wanted
