"""One project's memory on a team server."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from dreaming.client.server import Server
from dreaming.pipelines.worklog import Worklog
from dreaming.records import (
    Change,
    Checkpoint,
    Memory,
    Page,
    ProjectSettings,
    Purged,
    Recall,
    Resumption,
    RunResult,
    Step,
)
from dreaming.scope import Scope, check_name
from dreaming.vocabulary import Decision, Kind, Mark

if TYPE_CHECKING:
    from dreaming.repo.facts import RepoFacts
    from dreaming.transcripts.model import Transcript

_PATIENT = 3600.0
"""Seconds to wait for work that may call a model or go through the whole project."""


class Remote:
    """Text is redacted here, so that no secret leaves this machine."""

    def __init__(self, server: Server, scope: Scope, *, is_agent: bool = False) -> None:
        self.server, self.scope, self.is_agent = server, scope, is_agent
        self.project = scope.project
        self._who = {"project": scope.project, "user": scope.user, "agent": scope.agent}
        self._jobs: dict[str, str] = {}

    def recall(
        self,
        query: str = "",
        *,
        budget: int | None = None,
        session_id: str | None = None,
        cold: bool | None = None,
    ) -> Recall:
        asked = {"query": _redacted(query), "budget": budget, "session_id": session_id, "cold": cold}
        return Recall.model_validate(self.server.post("/v1/recall", self._who | asked))

    def checkpoint(
        self, worklog: Worklog, *, session_id: str | None = None, hand_over: bool = False
    ) -> Checkpoint:
        saved = {"worklog": worklog.redacted(), "session_id": session_id, "hand_over": hand_over}
        return Checkpoint.model_validate(self.server.post("/v1/checkpoints", self._who | saved))

    def resume(self, session_id: str | None = None) -> Resumption | None:
        found = self.server.get("/v1/resume", **self._who, session_id=session_id)
        return None if found is None else Resumption.model_validate(found)

    def receive(self, transcript: "Transcript", ended_at: datetime | None = None) -> tuple[str, datetime]:
        """The server stores the session, and dreams it without being asked again."""
        from dreaming.transcripts.codec import to_payload

        session = {"session_id": transcript.id, "ended_at": ended_at, "transcript": to_payload(transcript)}
        answer = self.server.post("/v1/webhooks/session-end", self._who | session)
        session_id = answer.get("session_id", transcript.id)
        self._jobs[session_id] = answer["job_id"]
        times = (turn.at for turn in transcript.turns if turn.at)
        return session_id, max(times, default=ended_at or datetime.now(UTC))

    def memories(
        self, *, everything: bool = False, limit: int = 1000, cursor: str | None = None
    ) -> Page[Memory]:
        found = self.server.get("/v1/memories", **self._who, all=everything, limit=limit, cursor=cursor)
        page = Page[Memory].model_validate(found)
        # A reviewer's token is shown everything, also when an agent holds it.
        ours = [one for one in page.items if not self.is_agent or self.scope.sees(one.user, one.agent)]
        return Page(items=ours, next=page.next)

    def memory(self, memory_id: str) -> Memory:
        return Memory.model_validate(self.server.get(f"/v1/memories/{_part(memory_id)}", **self._who))

    def remember(
        self,
        text: str,
        *,
        pin: bool = False,
        kind: Kind | None = None,
        personal: bool = False,
        private: bool = False,
    ) -> Change:
        stated = {"text": _redacted(text), "pin": pin, "kind": kind, "by_agent": self.is_agent}
        body = self._who | stated | {"personal": personal, "private": private}
        return Change.model_validate(self.server.post("/v1/memories", body, timeout=_PATIENT))

    def proposals(self, *, limit: int = 1000, cursor: str | None = None) -> Page[Change]:
        found = self.server.get("/v1/proposals", project=self.project, limit=limit, cursor=cursor)
        return Page[Change].model_validate(found)

    def decide(self, change_id: str, decision: Decision, *, text: str = "", note: str = "") -> Change:
        path = f"/v1/proposals/{_part(change_id)}/{decision}"
        return self._change(path, text=_redacted(text), reason=_redacted(note))

    def mark(self, memory_id: str, mark: Mark, *, version: int | None = None) -> Change:
        return self._change(f"/v1/memories/{_part(memory_id)}/{mark}", version=version)

    def edit(self, memory_id: str, text: str, *, version: int | None = None) -> Change:
        return self._change(f"/v1/memories/{_part(memory_id)}/edit", text=_redacted(text), version=version)

    def history(self, about: str | None = None, *, limit: int = 50, cursor: str | None = None) -> Page[Step]:
        found = self.server.get("/v1/history", project=self.project, about=about, limit=limit, cursor=cursor)
        return Page[Step].model_validate(found)

    def undo(self, change_or_run: str) -> RunResult:
        return RunResult.model_validate(self.server.post(f"/v1/undo/{_part(change_or_run)}", {}))

    def nightly(self, *, facts: "RepoFacts | None" = None, as_of: datetime | None = None) -> RunResult:
        body = {"project": self.project, "facts": facts, "as_of": as_of}
        return RunResult.model_validate(self.server.post("/v1/nightly", body, timeout=_PATIENT))

    def purge(self, *, session_id: str | None = None, user: str | None = None) -> Purged:
        whole = session_id is None and user is None
        body = {"project": self.project, "session_id": session_id, "user": user, "all": whole}
        return Purged.model_validate(self.server.post("/v1/purge", body, timeout=_PATIENT))

    def configure(self, choices: dict[str, str]) -> ProjectSettings:
        return ProjectSettings.model_validate(
            self.server.post("/v1/settings", {"project": self.project, "settings": choices})
            if choices
            else self.server.get("/v1/settings", project=self.project)
        )

    def _change(self, path: str, **body: Any) -> Change:
        return Change.model_validate(self.server.post(path, body))


def _part(any_id: str) -> str:
    return quote(check_name("id", any_id), safe="")


def _redacted(text: str) -> str:
    if not text:
        return text
    from dreaming.text.secrets import redact

    return redact(text)
