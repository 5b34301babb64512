"""One project's memory in a store that this process can open. It imports late, to keep light calls quick."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import or_

from dreaming.records import (
    Change,
    Checkpoint,
    Decided,
    Memory,
    Page,
    ProjectSettings,
    Purged,
    Recall,
    Resumption,
    RunResult,
    Step,
)
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.store import projects, sessions, views
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import LISTED, Decision, Kind, Mark, Status, Verdict
from dreaming.worklog import Worklog

if TYPE_CHECKING:
    from dreaming.files.exchange import Offer, Reading
    from dreaming.memory.edit import Editor
    from dreaming.pipelines.dream import Dream
    from dreaming.repo.facts import RepoFacts
    from dreaming.transcripts.model import Transcript


class Local:
    def __init__(
        self, runtime: Runtime, scope: Scope, actor: str, *, is_agent: bool = False, reach: tuple[str, ...] = ()
    ) -> None:
        """An agent sees only what is in its scope, and what it remembers waits for a person.

        `reach` limits the projects from which the user's preferences follow them.
        """
        self.runtime, self.scope, self.actor, self.is_agent = runtime, scope, actor, is_agent
        self.project, self.reach = scope.project, reach

    def recall(
        self, query: str = "", *, budget: int | None = None, session_id: str | None = None, cold: bool | None = None
    ) -> Recall:
        """With no query, the brief. With `session_id`, what that session was given is recorded."""
        from dreaming.recall.answer import recall
        from dreaming.recall.audience import Audience

        return recall(self.runtime, Audience(self.scope, self.reach), query, budget, session_id, cold)

    def checkpoint(self, worklog: Worklog, *, session_id: str | None = None, hand_over: bool = False) -> Checkpoint:
        from dreaming.sessions import checkpoints

        with self.runtime.store.write() as db:
            return checkpoints.save(db, self.scope, worklog, session_id, hand_over, self.runtime.clock())

    def resume(self, session_id: str | None = None) -> Resumption | None:
        from dreaming.sessions import checkpoints

        with self.runtime.store.read() as db:
            return checkpoints.resume(db, self.scope, session_id, self.runtime.clock())

    def feedback(self, memory_id: str, verdict: Verdict, *, session_id: str | None = None, note: str = "") -> Memory:
        from dreaming.memory.feedback import feedback
        from dreaming.recall.audience import Audience

        audience = Audience(self.scope, self.reach)
        return feedback(self.runtime, audience, self.actor, memory_id, verdict, session_id, note)

    def receive_idle(self, as_of: datetime | None = None) -> list[str]:
        """Store the checkpoints of sessions that never reported an end, for dreaming. Returns their ids."""
        from dreaming.sessions.idle import receive_idle

        now, hours = self.runtime.clock(), self.runtime.settings.idle_hours
        ahead = ((as_of or now) - now).total_seconds() / 3600
        with self.runtime.store.write() as db:
            return [session.id for session in receive_idle(db, now, hours - ahead, self.project)]

    def receive(self, transcript: "Transcript", ended_at: datetime | None = None) -> tuple[str, datetime]:
        """Store a session. Returns its id and when it ended."""
        with self.runtime.store.write() as db:
            row = sessions.receive(db, self.scope, transcript, self.runtime.clock(), ended_at)
            return row.id, row.ended_at

    def sync(self, reading: "Reading") -> "Offer":
        """Apply what was read in a folder's files, and return what to write there."""
        from dreaming.pipelines.sync import sync

        return sync(self.runtime, self.scope, self.actor, reading, by_agent=self.is_agent)

    def undreamed(self) -> list[str]:
        with self.runtime.store.read() as db:
            return sessions.undreamed(db, self.project)

    def dream(self, session_id: str) -> "Dream":
        from dreaming.pipelines.dream import dream

        return dream(self.runtime, self.project, session_id)

    def memories(self, *, everything: bool = False, limit: int = 1000, cursor: str | None = None) -> Page[Memory]:
        statuses: Sequence[Status] = LISTED if everything else (Status.ACTIVE,)
        narrowed = ((MemoryRow.user, self.scope.user), (MemoryRow.agent, self.scope.agent))
        ours = [or_(column.is_(None), column == name) for column, name in narrowed if self.is_agent]
        with self.runtime.store.read() as db:
            return views.memory_page(db, self.project, *ours, statuses=statuses, limit=limit, cursor=cursor)

    def memory(self, memory_id: str) -> Memory:
        with self.runtime.store.read() as db:
            return views.memory(db, self.project, memory_id, self.scope if self.is_agent else None)

    def remember(
        self, text: str, *, pin: bool = False, kind: Kind | None = None, personal: bool = False, private: bool = False
    ) -> Change:
        """`personal` narrows the memory to this scope's user, and `private` to its agent."""
        from dreaming.memory.remember import remember

        return remember(
            self.runtime,
            self.scope,
            text,
            self.actor,
            by_agent=self.is_agent,
            pin=pin,
            kind=kind,
            personal=personal,
            private=private,
        )

    def proposals(self, *, limit: int = 1000, cursor: str | None = None) -> Page[Change]:
        with self.runtime.store.read() as db:
            return views.proposal_page(db, self.project, limit=limit, cursor=cursor)

    def decide(self, change_id: str, decision: Decision, *, text: str = "", note: str = "") -> Change:
        from dreaming.memory.review import decide

        return decide(self.runtime, self.project, change_id, decision, self.actor, text=text, note=note)

    def decide_many(self, ids: Sequence[str], decision: Decision, *, text: str = "", note: str = "") -> Decided:
        """One run. A proposal that is refused does not stop the others."""
        from dreaming.memory.review import decide_many

        done = decide_many(self.runtime, self.project, ids, decision, self.actor, text=text, note=note)
        refused = {change_id: str(error) for change_id, error in done.refused.items()}
        return Decided(run_id=done.run_id, changes=done.changes, refused=refused)

    def mark(self, memory_id: str, mark: Mark, *, version: int | None = None) -> Change:
        change: Change = getattr(self._editor(version), mark)(memory_id)
        return change

    def edit(self, memory_id: str, text: str, *, version: int | None = None) -> Change:
        return self._editor(version).edit(memory_id, text)

    def rescope(self, memory_id: str, user: str | None, agent: str | None, *, version: int | None = None) -> Change:
        return self._editor(version).rescope(memory_id, user, agent)

    def history(self, about: str | None = None, *, limit: int = 50, cursor: str | None = None) -> Page[Step]:
        with self.runtime.store.read() as db:
            return views.history_page(db, self.project, about, limit=limit, cursor=cursor)

    def undo(self, change_or_run: str) -> RunResult:
        return self._editor().undo(change_or_run)

    def nightly(self, *, facts: "RepoFacts | None" = None, as_of: datetime | None = None) -> RunResult:
        from dreaming.pipelines.nightly import nightly

        failed = [one for one in map(self.dream, self.receive_idle(as_of)) if one.error]
        result = nightly(self.runtime, self.project, facts=facts, as_of=as_of).result
        if failed and not result.error:
            why = f"The idle session {failed[0].id} was not dreamed: {failed[0].error} Try `dreaming dream`."
            return result.model_copy(update={"error": why})
        return result

    def purge(self, *, session_id: str | None = None, user: str | None = None) -> Purged:
        from dreaming.memory.purge import purge

        return purge(self.runtime, self.project, self.actor, session_id=session_id, user=user)

    def configure(self, choices: dict[str, str]) -> ProjectSettings:
        """Set the project's own settings from text, and return those in force. An empty text clears one."""
        if choices:
            with self.runtime.ledger(self.project, "settings", self.actor) as ledger:
                projects.configure(ledger.project, choices)
                ledger.run.notes = [f"{name} = {text or '(default)'}" for name, text in choices.items()]
        with self.runtime.store.read() as db:
            return projects.in_force(db, self.project, self.runtime.settings)

    def close(self) -> None:
        self.runtime.deliveries.flush()
        self.runtime.store.close()

    def _editor(self, version: int | None = None) -> "Editor":
        from dreaming.memory.edit import Editor

        return Editor(self.runtime, self.project, self.actor, version)
