"""Logs as JSON lines. An error's message may repeat a transcript, so only its type and place are written."""

import json
import logging
import traceback
from datetime import UTC, datetime

from dreaming.redaction import redact


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": _message(record),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("dreaming").setLevel(logging.INFO)
    logging.captureWarnings(True)


def _message(record: logging.LogRecord) -> str:
    template = str(_nameless(record.msg))
    if not record.args:
        return template
    values = tuple(map(_nameless, record.args)) if isinstance(record.args, tuple) else record.args
    return redact(template % values)


def _nameless(value: object) -> object:
    return f"[{type(value).__name__}]" if isinstance(value, BaseException) else value
