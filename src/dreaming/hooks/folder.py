"""One checkout's folder in the data folder: its hooks' settings, spool and log. Standard library only."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput, DreamingError

COMMAND = [sys.executable, "-P", "-m", "dreaming", "hook"]
"""With -P, a module in the agent's working folder cannot stand in for one of ours."""
NOT_INSTALLED = "These hooks are not installed here. Run `dreaming init`."
_LOG_LIMIT = 1_000_000
_KEY_FOR = {"DREAMING_URL": "DREAMING_TOKEN", "OPENAI_BASE_URL": "OPENAI_API_KEY"}


class HookFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.profile, self.log_file = folder / "settings.json", folder / "hooks.log"
        self.spool, self.sessions = folder / "spool", folder / "sessions"
        self.setback = folder / "setback.txt"
        """What went wrong in the background, until the next session's start has told it."""

    def load(self, environ: Mapping[str, str] = os.environ) -> tuple[dict[str, Any], dict[str, str]]:
        """What `hooks install` saved, and the environment with its variables filled in.

        Some agents hide tokens from their hooks, and one that a desktop starts has no shell's variables.
        """
        if not self.profile.exists():
            raise BadInput(NOT_INSTALLED)
        try:
            profile = json.loads(self.profile.read_bytes())
            saved, live = dict(profile["variables"]), {name: text for name, text in environ.items() if text}
        except (ValueError, LookupError, TypeError) as error:
            raise BadInput(f"{self.profile} is damaged. Run `dreaming init` again.") from error
        for address, key in _KEY_FOR.items():
            if address in live and live[address] != saved.get(address):
                saved.pop(key, None)  # It is for another server.
        return profile, saved | live

    def note(self, event: dict[str, Any]) -> None:
        save(self.spool / f"{time.time_ns()}-{os.getpid()}.json", event | {"at": time.time()})

    def wake(self, action: str = "drain", agent: str = "all") -> None:
        """Start a background process. It holds none of the agent's pipes, and outlives it."""
        if self.log_file.exists() and self.log_file.stat().st_size > _LOG_LIMIT:
            self.log_file.replace(self.log_file.with_suffix(".old"))
        with self.log_file.open("ab") as log:
            subprocess.Popen(
                [*COMMAND, action, agent, str(self.folder)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )

    def log(self, text: str) -> None:
        with self.log_file.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text}\n")

    def report(self, setback: str) -> None:
        save_text(self.setback, setback)

    def log_failure(self, what: str, error: Exception) -> None:
        import traceback

        with suppress(OSError):
            self.log(f"{what}: {error if isinstance(error, DreamingError) else traceback.format_exc()}")


def save(file: Path, value: dict[str, Any]) -> None:
    save_text(file, json.dumps(value))


def save_text(file: Path, text: str) -> None:
    """Whole or not at all, and for this user's eyes only."""
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    fresh = file.with_suffix(f".{os.getpid()}.tmp")
    with os.fdopen(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
        stream.write(text.encode())
    fresh.replace(file)
