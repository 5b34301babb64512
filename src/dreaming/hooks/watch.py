"""The sessions that hooks have reported, each in a file until nothing more can come of it."""

import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dreaming.hooks.post import Post, save

_FORGET_SECONDS = 7 * 24 * 3600


@dataclass
class Watch:
    agent: str
    session_id: str
    transcript: str = ""
    ended: bool = False
    at: float = 0
    """Of its latest hook."""
    given: list[tuple[float, dict[str, int]]] = field(default_factory=list)
    """Briefs that are not yet recorded in the store, each with its time."""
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

    def keep(self, post: Post) -> None:
        file = _file(post, self.agent, self.session_id)
        if self.state() in ("", self.done) and not self.given and self.quiet_seconds() > _FORGET_SECONDS:
            file.unlink(missing_ok=True)
        elif not file.exists() or file.read_text() != json.dumps(asdict(self)):
            save(file, asdict(self))


def watches(post: Post) -> list[Watch]:
    """With the spool's news folded in, oldest first. Only the holder of the lock may call it."""
    for file in sorted(post.spool.glob("*.json")):
        for news in _read(post, file):
            kept = _file(post, news.agent, news.session_id)
            watch = next(_read(post, kept), news) if kept.exists() else news
            if watch is not news:
                watch.transcript, watch.ended, watch.at = (news.transcript or watch.transcript, news.ended, news.at)
                watch.given += news.given
            watch.keep(post)
            file.unlink()
    found = (watch for file in sorted(post.sessions.glob("*.json")) for watch in _read(post, file))
    return sorted(found, key=lambda watch: watch.at)


def _read(post: Post, file: Path) -> Iterator[Watch]:
    try:
        watch = Watch(**json.loads(file.read_bytes()))
    except (ValueError, TypeError):
        post.log(f"{file.name} is damaged, and was set aside. `dreaming dream` finds its session.")
        file.replace(file.with_suffix(".damaged"))
    else:
        yield watch


def _file(post: Post, agent: str, session_id: str) -> Path:
    return post.sessions / f"{hashlib.blake2b(f'{agent} {session_id}'.encode(), digest_size=10).hexdigest()}.json"
