"""What a process without a port shows of itself: its log, and a file for health checks."""

from contextlib import suppress

from celery import signals

from dreaming.ops.logs import log_as_json
from dreaming.settings import Settings


def log_as_json_under_celery() -> None:
    log_as_json()
    signals.setup_logging.connect(_leave_logging_alone)


def show_alive(settings: Settings, name: str) -> None:
    with suppress(OSError):  # On PostgreSQL the data folder need not be writable.
        settings.home.mkdir(parents=True, exist_ok=True, mode=0o700)
        (settings.home / f"{name}.alive").touch()


def _leave_logging_alone(**_: object) -> None:
    """Celery sets up its own logging unless something listens for this signal."""
