"""What a local store and a team server both do."""

from datetime import datetime
from typing import TYPE_CHECKING, Protocol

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
from dreaming.scope import Scope
from dreaming.vocabulary import Decision, Kind, Mark, Verdict
from dreaming.worklog import Worklog

if TYPE_CHECKING:
    from dreaming.files.exchange import Offer, Reading
    from dreaming.pipelines.dream import Dream
    from dreaming.repo.facts import RepoFacts
    from dreaming.transcripts.model import Transcript


class Backend(Protocol):
    scope: Scope
    project: str

    def recall(
        self, query: str = "", *, budget: int | None = None, session_id: str | None = None, cold: bool | None = None
    ) -> Recall: ...

    def checkpoint(self, worklog: Worklog, *, session_id: str | None = None, hand_over: bool = False) -> Checkpoint: ...

    def resume(self, session_id: str | None = None) -> Resumption | None: ...

    def feedback(
        self, memory_id: str, verdict: Verdict, *, session_id: str | None = None, note: str = ""
    ) -> Memory: ...

    def receive(self, transcript: "Transcript", ended_at: datetime | None = None) -> tuple[str, datetime]: ...

    def dream(self, session_id: str) -> "Dream": ...

    def sync(self, reading: "Reading") -> "Offer": ...

    def memories(self, *, everything: bool = False, limit: int = 1000, cursor: str | None = None) -> Page[Memory]: ...

    def memory(self, memory_id: str) -> Memory: ...

    def remember(
        self, text: str, *, pin: bool = False, kind: Kind | None = None, personal: bool = False, private: bool = False
    ) -> Change: ...

    def proposals(self, *, limit: int = 1000, cursor: str | None = None) -> Page[Change]: ...

    def decide(self, change_id: str, decision: Decision, *, text: str = "", note: str = "") -> Change: ...

    def mark(self, memory_id: str, mark: Mark, *, version: int | None = None) -> Change: ...

    def edit(self, memory_id: str, text: str, *, version: int | None = None) -> Change: ...

    def history(self, about: str | None = None, *, limit: int = 50, cursor: str | None = None) -> Page[Step]: ...

    def undo(self, change_or_run: str) -> RunResult: ...

    def nightly(self, *, facts: "RepoFacts | None" = None, as_of: datetime | None = None) -> RunResult: ...

    def purge(self, *, session_id: str | None = None, user: str | None = None) -> Purged: ...

    def configure(self, choices: dict[str, str]) -> ProjectSettings: ...

    def close(self) -> None: ...
