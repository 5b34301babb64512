"""The sessions that hooks have reported, each in a file until nothing more can come of it."""

import hashlib
import json
import shutil
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dreaming.hooks.folder import HookFolder, save

_FORGET_SECONDS = 7 * 24 * 3600
_RESUMABLE_SECONDS = 30 * 24 * 3600


@dataclass
class SpooledSession:
    agent: str
    session_id: str
    transcript: str = ""
    ended: bool = False
    at: float = 0
    """Of its latest hook."""
    given: list[tuple[float, dict[str, int]]] = field(default_factory=list)
    """Briefs that are not yet recorded in the store, each with its time."""
    reminders: list[dict[str, Any]] = field(default_factory=list)
    """Likewise, each with the fields of `records.Told`."""
    done: str = ""
    """The state of the transcript that has been dealt with."""
    failures: int = 0

    def state(self) -> str:
        """Empty while there is no transcript."""
        try:
            status = Path(self.transcript).stat()
        except (OSError, ValueError):
            return ""
        return f"{status.st_size} {status.st_mtime}" if self.transcript and status.st_size else ""

    def quiet_seconds(self) -> float:
        written = float(self.state().partition(" ")[2] or 0)
        return max(time.time() - max(self.at, written), 0)

    def is_due(self, idle_hours: float) -> bool:
        """Also when a transcript has grown since it was dreamed."""
        over = self.ended or self.quiet_seconds() >= idle_hours * 3600
        return over and self.state() not in ("", self.done)

    def keep(self, home: HookFolder) -> None:
        file = _file(home, self.agent, self.session_id)
        if self.state() in ("", self.done) and not self.given and self.quiet_seconds() > _FORGET_SECONDS:
            file.unlink(missing_ok=True)
        elif not file.exists() or file.read_text() != json.dumps(asdict(self)):
            save(file, asdict(self))


def spooled_sessions(home: HookFolder) -> list[SpooledSession]:
    """With the spool's news folded in, oldest first. Only the holder of the lock may call it."""
    for file in sorted(home.spool.glob("*.json")):
        for news in _read(home, file):
            kept = _file(home, news.agent, news.session_id)
            session = next(_read(home, kept), news) if kept.exists() else news
            if session is not news:
                session.transcript, session.ended, session.at = (
                    news.transcript or session.transcript,
                    news.ended,
                    news.at,
                )
                session.given += news.given
                session.reminders += news.reminders
            session.keep(home)
            file.unlink()
    found = (session for file in sorted(home.sessions.glob("*.json")) for session in _read(home, file))
    return sorted(found, key=lambda session: session.at)


def forget_old_contexts(home: HookFolder) -> None:
    for folder in (home.folder / "told").glob("*"):
        if time.time() - folder.stat().st_mtime > _RESUMABLE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _read(home: HookFolder, file: Path) -> Iterator[SpooledSession]:
    try:
        session = SpooledSession(**json.loads(file.read_bytes()))
    except (ValueError, TypeError):
        home.log(f"{file.name} is damaged, and was set aside. `dreaming dream` finds its session.")
        file.replace(file.with_suffix(".damaged"))
    else:
        yield session


def _file(home: HookFolder, agent: str, session_id: str) -> Path:
    return home.sessions / f"{hashlib.blake2b(f'{agent} {session_id}'.encode(), digest_size=10).hexdigest()}.json"
