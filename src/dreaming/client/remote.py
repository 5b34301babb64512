"""One project's memory on a team server."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from dreaming.client.server import PATIENT, Server
from dreaming.errors import NotFound
from dreaming.records import (
    Change,
    Checkpoint,
    Memory,
    Page,
    ProjectSettings,
    Purged,
    Recall,
    Record,
    Resumption,
    RunResult,
    SessionResult,
    Step,
)
from dreaming.scope import Scope, check_name
from dreaming.vocabulary import Decision, Kind, Mark, Verdict
from dreaming.worklog import Worklog

if TYPE_CHECKING:
    from dreaming.files.exchange import Offer, Reading
    from dreaming.pipelines.dream import Dream
    from dreaming.repo.facts import RepoFacts
    from dreaming.transcripts.model import Transcript

_UPLOAD_SECONDS = 300


class _Receipt(Record):
    session_id: str


class Remote:
    """Text is redacted here, so that no secret leaves this machine."""

    def __init__(self, server: Server, scope: Scope, *, is_agent: bool = False) -> None:
        self.server, self.scope, self.is_agent = server, scope, is_agent
        self.project = scope.project
        self._who = {"project": scope.project, "user": scope.user, "agent": scope.agent}
        self._earlier_runs: dict[str, str | None] = {}

    def recall(
        self, query: str = "", *, budget: int | None = None, session_id: str | None = None, cold: bool | None = None
    ) -> Recall:
        asked = {"query": _redacted(query), "budget": budget, "session_id": session_id, "cold": cold}
        return self.server.parse(Recall, self.server.post("/v1/recall", self._who | asked))

    def checkpoint(self, worklog: Worklog, *, session_id: str | None = None, hand_over: bool = False) -> Checkpoint:
        saved = {"worklog": worklog.redacted(), "session_id": session_id, "hand_over": hand_over}
        return self.server.parse(Checkpoint, self.server.post("/v1/checkpoints", self._who | saved))

    def resume(self, session_id: str | None = None) -> Resumption | None:
        found = self.server.get("/v1/resume", **self._who, session_id=session_id)
        return None if found is None else self.server.parse(Resumption, found)

    def feedback(self, memory_id: str, verdict: Verdict, *, session_id: str | None = None, note: str = "") -> Memory:
        said = {"memory_id": memory_id, "verdict": verdict, "session_id": session_id, "note": _redacted(note)}
        return self.server.parse(Memory, self.server.post("/v1/feedback", self._who | said))

    def receive(self, transcript: "Transcript", ended_at: datetime | None = None) -> tuple[str, datetime]:
        """The server stores the session, and dreams it without being asked again."""
        from dreaming.transcripts.codec import to_payload

        session = {"session_id": transcript.id, "ended_at": ended_at, "transcript": to_payload(transcript)}
        earlier_run = self._last_run(transcript.id)
        receipt = self.server.post("/v1/webhooks/session-end", self._who | session, timeout=_UPLOAD_SECONDS)
        session_id = self.server.parse(_Receipt, receipt).session_id
        self._earlier_runs[session_id] = earlier_run
        times = (turn.at for turn in transcript.turns if turn.at)
        return session_id, max(times, default=ended_at or datetime.now(UTC))

    def dream(self, session_id: str) -> "Dream":
        """Wait for the server's dream. It was skipped if the last run is the one from before `receive`."""
        from dreaming.client.waiting import dream_of, wait_for

        job_id = self._result(session_id).job_id
        problem = wait_for(self.server, job_id) if job_id else None
        result = self._result(session_id)
        return dream_of(result, self._earlier_runs.pop(session_id, result.run_id), problem)

    def sync(self, reading: "Reading") -> "Offer":
        from dreaming.files.exchange import Offer

        body = self._who | {"reading": reading, "by_agent": self.is_agent}
        return self.server.parse(Offer, self.server.post("/v1/sync", body, timeout=PATIENT))

    def memories(self, *, everything: bool = False, limit: int = 1000, cursor: str | None = None) -> Page[Memory]:
        found = self.server.get("/v1/memories", **self._who, all=everything, limit=limit, cursor=cursor)
        page = self.server.parse(Page[Memory], found)
        # A reviewer's token is shown everything, also when an agent holds it.
        ours = [one for one in page.items if not self.is_agent or self.scope.sees(one.user, one.agent)]
        return Page(items=ours, next=page.next)

    def memory(self, memory_id: str) -> Memory:
        return self.server.parse(Memory, self.server.get(f"/v1/memories/{_part(memory_id)}", **self._who))

    def remember(
        self, text: str, *, pin: bool = False, kind: Kind | None = None, personal: bool = False, private: bool = False
    ) -> Change:
        stated = {"text": _redacted(text), "pin": pin, "kind": kind, "by_agent": self.is_agent}
        body = self._who | stated | {"personal": personal, "private": private}
        return self.server.parse(Change, self.server.post("/v1/memories", body, timeout=PATIENT))

    def proposals(self, *, limit: int = 1000, cursor: str | None = None) -> Page[Change]:
        found = self.server.get("/v1/proposals", project=self.project, limit=limit, cursor=cursor)
        return self.server.parse(Page[Change], found)

    def decide(self, change_id: str, decision: Decision, *, text: str = "", note: str = "") -> Change:
        path = f"/v1/proposals/{_part(change_id)}/{decision}"
        return self._change(path, text=_redacted(text), reason=_redacted(note))

    def mark(self, memory_id: str, mark: Mark, *, version: int | None = None) -> Change:
        return self._change(f"/v1/memories/{_part(memory_id)}/{mark}", version=version)

    def edit(self, memory_id: str, text: str, *, version: int | None = None) -> Change:
        return self._change(f"/v1/memories/{_part(memory_id)}/edit", text=_redacted(text), version=version)

    def history(self, about: str | None = None, *, limit: int = 50, cursor: str | None = None) -> Page[Step]:
        project = None if about else self.project
        found = self.server.get("/v1/history", project=project, about=about, limit=limit, cursor=cursor)
        return self.server.parse(Page[Step], found)

    def undo(self, change_or_run: str) -> RunResult:
        return self.server.parse(RunResult, self.server.post(f"/v1/undo/{_part(change_or_run)}", {}))

    def nightly(self, *, facts: "RepoFacts | None" = None, as_of: datetime | None = None) -> RunResult:
        body = {"project": self.project, "facts": facts, "as_of": as_of}
        return self.server.parse(RunResult, self.server.post("/v1/nightly", body, timeout=PATIENT))

    def purge(self, *, session_id: str | None = None, user: str | None = None) -> Purged:
        whole = session_id is None and user is None
        body = {"project": self.project, "session_id": session_id, "user": user, "all": whole}
        return self.server.parse(Purged, self.server.post("/v1/purge", body, timeout=PATIENT))

    def configure(self, choices: dict[str, str]) -> ProjectSettings:
        return self.server.parse(
            ProjectSettings,
            self.server.post("/v1/settings", {"project": self.project, "settings": choices})
            if choices
            else self.server.get("/v1/settings", project=self.project),
        )

    def close(self) -> None:
        """No connection outlives its request."""

    def _result(self, session_id: str) -> SessionResult:
        path = f"/v1/sessions/{quote(check_name('session id', session_id), safe='')}"
        return self.server.parse(SessionResult, self.server.get(path, **self._who))

    def _last_run(self, session_id: str) -> str | None:
        try:
            return self._result(session_id).run_id
        except NotFound:
            return None

    def _change(self, path: str, **body: Any) -> Change:
        return self.server.parse(Change, self.server.post(path, body))


def _part(any_id: str) -> str:
    if not check_name("id", any_id).isalnum():  # Escaped or not, a slash would lead to another route.
        raise NotFound(f"There is no memory, change or run {any_id!r}.")
    return quote(any_id)


def _redacted(text: str) -> str:
    if not text:
        return text
    from dreaming.redaction import redact

    return redact(text)
