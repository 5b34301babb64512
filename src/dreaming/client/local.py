"""Every operation on one project's memory, as it is done in a store that this process can open.

Imports are late, because `Remote` reads the signatures here and must not load the store.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from dreaming.client.backend import Operation, operation
from dreaming.errors import BadInput, Forbidden, NotFound
from dreaming.files.exchange import Offer, Reading
from dreaming.records import (
    Change,
    Checkpoint,
    Decided,
    DroppedLesson,
    Job,
    Memory,
    News,
    Page,
    ProjectSettings,
    Purged,
    Recall,
    Reminder,
    Resumption,
    RunResult,
    SessionResult,
    Step,
    Told,
    Trigger,
    Triggered,
)
from dreaming.scope import Scope, check_name
from dreaming.vocabulary import LISTED, Access, Decision, Kind, Mark, Occasion, Status, Verdict
from dreaming.worklog import Worklog

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from dreaming.memory.edit import Editor
    from dreaming.pipelines.dream import Dream
    from dreaming.repo.facts import RepoFacts
    from dreaming.runtime import Runtime
    from dreaming.transcripts.model import Transcript

AGENT, REVIEWER = Access.AGENT, Access.REVIEWER
Ids = Sequence[Annotated[str, Field(pattern=r"^\w{1,40}$")]]
_BY_AGENT = "Give it an agent's trust, as an agent's token always does."
_SEEN = "The version that you saw. If there is a later one, the answer is 409."
_WHY = Field(alias="reason", description="For the history.")


class Local:
    def __init__(
        self,
        runtime: "Runtime",
        scope: Scope,
        actor: str,
        *,
        is_agent: bool = False,
        reach: tuple[str, ...] = (),
        bound: bool = False,
    ) -> None:
        """An agent sees only what is in its scope, and what it remembers waits for a person.

        `reach` limits the projects from which the user's preferences follow them. A caller that is `bound` to the
        scope's user reaches nothing that is another user's own.
        """
        from dreaming.store.projects import current_name

        with runtime.store.read() as db:
            self.project = current_name(db, scope.project)
        self.runtime, self.scope, self.actor = runtime, replace(scope, project=self.project), actor
        self.is_agent, self.reach, self.bound = is_agent, reach, bound

    @operation("POST /v1/recall", AGENT, budget="The most tokens in `text`.", cold="Default: only for a short query.")
    def recall(
        self, query: str = "", *, budget: int | None = None, session_id: str | None = None, cold: bool | None = None
    ) -> Recall:
        """What bears on a question or a working context, or with none, the brief. Put `text` in the prompt.

        With `session_id`, what was given is recorded, so that the session's dream can tell whether it helped.
        """
        from dreaming.recall.answer import recall
        from dreaming.recall.audience import Audience

        return recall(
            self.runtime,
            Audience(self.scope, self.reach),
            query,
            budget,
            session_id and self._session(session_id),
            cold,
        )

    @operation(
        "POST /v1/remind",
        AGENT,
        text="The message, the command or the path.",
        failed="Of a result; null if the exit code is not known.",
        folder="The working folder, from the top of the checkout.",
    )
    def remind(
        self,
        event: Occasion,
        text: str = "",
        *,
        session_id: str,
        output: str | None = None,
        failed: bool | None = False,
        branch: str | None = None,
        folder: str | None = None,
    ) -> Reminder:
        """What to tell the agent at a prompt, before a command or an edit, or on a result. Usually nothing.

        A memory is told once a session, and again after the event `compact`. With `stop`, refuse the call this once.
        """
        from dreaming.reminders.answer import remind
        from dreaming.triggers import Event, Place

        happened = Event(event, text, output or "", failed)
        return remind(self.runtime, self.scope, self.reach, self._session(session_id), happened, Place(branch, folder))

    @operation("GET /v1/news", AGENT)
    def news(self) -> News:
        """What was learned in the last day, what waits for a person, and whether the user's dreams fail."""
        from dreaming.recall.news import news
        from dreaming.store.views import asking

        with self.runtime.store.read() as db:
            return News(**news(asking(db), self.scope, self.runtime.clock()))

    @operation("GET /v1/triggers", AGENT)
    def triggered(self) -> Page[Triggered]:
        """The memories that have triggers, from which the hooks give reminders on the user's machine."""
        from dreaming.reminders.armed import triggered

        with self.runtime.store.read() as db:
            return Page(items=triggered(db, self.scope, self.reach))

    @operation("POST /v1/reminders", AGENT)
    def record_reminders(self, session_id: str, told: Sequence[Told]) -> Page[Told]:
        """Count the reminders that hooks gave, and return those that were taken. A repeat changes nothing."""
        from dreaming.reminders.answer import record_told

        return Page(items=record_told(self.runtime, self.scope, self.reach, self._session(session_id), told))

    @operation("POST /v1/checkpoints", AGENT, hand_over="Let the user's other agents resume it.")
    def checkpoint(self, worklog: Worklog, *, session_id: str | None = None, hand_over: bool = False) -> Checkpoint:
        """Save a session's WORKLOG, in place of its last one. Only this agent can resume it, unless handed over."""
        from dreaming.sessions import checkpoints

        with self.runtime.store.write() as db:
            return checkpoints.save(db, self.scope, worklog, session_id, hand_over, self.runtime.clock())

    @operation("GET /v1/resume", AGENT)
    def resume(self, session_id: str | None = None) -> Resumption | None:
        """A session's WORKLOG, by default the latest unfinished one, with a prompt for carrying on in `text`."""
        from dreaming.sessions import checkpoints

        with self.runtime.store.read() as db:
            return checkpoints.resume(db, self.scope, session_id, self.runtime.clock())

    @operation("POST /v1/feedback", AGENT, note="If it was wrong, what is true instead.")
    def feedback(self, memory_id: str, verdict: Verdict, *, session_id: str | None = None, note: str = "") -> Memory:
        """Count that a memory "helped" or was "wrong", once for each `session_id`. A wrong one goes to review."""
        from dreaming.memory.feedback import feedback
        from dreaming.recall.audience import Audience

        audience = Audience(self.scope, self.reach)
        return feedback(
            self.runtime, audience, self.actor, memory_id, verdict, session_id and self._session(session_id), note
        )

    def dream_idle(self, as_of: datetime | None = None) -> list["Dream"]:
        """Dream the checkpoints of sessions that never reported an end."""
        from dreaming.sessions.idle import collect_idle

        return [self.dream(session_id) for session_id in collect_idle(self.runtime, self.project, as_of)]

    def receive(self, transcript: "Transcript", ended_at: datetime | None = None) -> tuple[str, datetime]:
        """Store a session. Returns its id and when it ended."""
        from dreaming.store import sessions

        with self.runtime.store.write() as db:
            row = sessions.receive(db, self.scope, transcript, self.runtime.clock(), ended_at)
            return row.id, row.ended_at

    @operation("POST /v1/sync", AGENT, agent=False, by_agent=_BY_AGENT)
    def sync(self, reading: Reading) -> Offer:
        """Apply what was read in a folder's files, and return what to write there. An agent's edits are proposals."""
        from dreaming.pipelines.sync import sync

        return sync(self.runtime, self.scope, self.actor, reading, by_agent=self.is_agent)

    def session(self, session_id: str) -> SessionResult:
        from dreaming.sessions.results import result_of

        with self.read() as db:
            return result_of(db, self.project, self._session(session_id), self.scope if self.is_agent else None)

    @operation("GET /v1/jobs/{id}", None)
    def job(self, job_id: str) -> Job:
        from dreaming.store import jobs

        with self.read() as db:
            return jobs.find(db, job_id)

    def undreamed(self, also: Sequence[str] = ()) -> list[str]:
        from dreaming.store import sessions

        with self.runtime.store.read() as db:
            return sessions.undreamed(db, self.project, also)

    @operation("GET /v1/dreamed", AGENT, agent=False, offline="Only those that were last dreamed with no model.")
    def dreamed(self, *, offline: bool = False) -> Page[str]:
        """The ids of the sessions that can be dreamed again, oldest first. An agent's token finds only its user's."""
        from dreaming.sessions.again import dreamed

        with self.read() as db:
            return Page(items=dreamed(db, self.scope, only_own=self.is_agent, offline=offline))

    def dream(self, session_id: str, *, again: bool = False) -> "Dream":
        """With `again`, from its first turn, as with a new model."""
        from dreaming.pipelines.dream import dream
        from dreaming.sessions.again import start_again

        if again:
            with self.runtime.store.write() as db:
                start_again(db, self.project, session_id)
        return dream(self.runtime, self.project, session_id)

    @operation("GET /v1/memories", AGENT, everything=Field(alias="all"))
    def memories(self, *, everything: bool = False, limit: int = 1000, cursor: str | None = None) -> Page[Memory]:
        """Oldest first. An agent sees narrowed memories only for the `user` and `agent` that it names."""
        from dreaming.store import views

        statuses: Sequence[Status] = LISTED if everything else (Status.ACTIVE,)
        ours = views.seen_by(self.scope) if self.is_agent else ()
        with self.read() as db:
            return views.memory_page(db, self.project, *ours, statuses=statuses, limit=limit, cursor=cursor)

    @operation("GET /v1/memories/{id}", AGENT)
    def memory(self, memory_id: str) -> Memory:
        """One memory with its evidence."""
        from dreaming.store import views

        with self.read() as db:
            return views.memory(db, self.project, memory_id, self.scope if self.is_agent else None)

    @operation(
        "POST /v1/memories",
        AGENT,
        by_agent=_BY_AGENT,
        triggers="When to tell it. With none, it is in the brief.",
        until="Its last day, in the project's time zone.",
    )
    def remember(
        self,
        text: str,
        *,
        pin: bool = False,
        kind: Kind | None = None,
        personal: bool = False,
        private: bool = False,
        triggers: Sequence[Trigger] = (),
        until: date | None = None,
    ) -> Change:
        """Add a lesson: if `personal`, only for the user, and if `private`, for the agent. An agent's waits."""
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
            triggers=triggers,
            until=until,
        )

    @operation("GET /v1/changes/{id}", AGENT)
    def change(self, change_id: str) -> Change:
        """One change or proposal with its evidence."""
        from dreaming.store import views

        with self.read() as db:
            return views.change(db, self.project, change_id, self.scope if self.is_agent else None)

    @operation("GET /v1/proposals", REVIEWER)
    def proposals(self, *, limit: int = 1000, cursor: str | None = None) -> Page[Change]:
        """What waits for a person, riskiest first."""
        from dreaming.store import views

        with self.read() as db:
            return views.proposal_page(db, self.project, limit=limit, cursor=cursor)

    @operation("POST /v1/proposals/{id}/{decision}", REVIEWER, text="Approve it in these words instead.", note=_WHY)
    def decide(self, change_id: str, decision: Decision, *, text: str = "", note: str = "") -> Change:
        """Decide on a proposal. It is a conflict (409) when it is stale, or another reviewer was first."""
        from dreaming.memory.review import decide

        return decide(self.runtime, self.project, self._reached(change_id), decision, self.actor, text=text, note=note)

    @operation("POST /v1/proposals/bulk", REVIEWER, ids=Field(min_length=1, max_length=1000), text=False, note=_WHY)
    def decide_many(self, ids: Ids, decision: Decision, *, text: str = "", note: str = "") -> Decided:
        """Decide on many as one run, which one undo takes back. Stale or decided ones are in `refused`."""
        from dreaming.memory.review import decide_many

        done = decide_many(
            self.runtime, self.project, list(map(self._reached, ids)), decision, self.actor, text=text, note=note
        )
        refused = {change_id: str(error) for change_id, error in done.refused.items()}
        return Decided(run_id=done.run_id, changes=done.changes, refused=refused)

    @operation("GET /v1/dropped", REVIEWER, search="Words of the lesson, or of why it was dropped.")
    def dropped(self, *, search: str = "", limit: int = 1000, cursor: str | None = None) -> Page[DroppedLesson]:
        """The lessons that fell short of memory, newest first, less those that a memory or a proposal covers."""
        from dreaming.store import dropped

        with self.read() as db:
            return dropped.page(db, self.project, search, limit=limit, cursor=cursor)

    @operation("POST /v1/dropped/{id}/take-up", REVIEWER)
    def take_up(self, dropped_id: str) -> Change:
        """Remember a dropped lesson on your own word, with its evidence and its triggers."""
        from dreaming.memory.remember import take_up

        return take_up(self.runtime, self.project, self._reached(dropped_id), self.actor)

    @operation("POST /v1/memories/{id}/edit", REVIEWER, version=_SEEN)
    def edit(self, memory_id: str, text: str, *, version: int | None = None) -> Change:
        """Reword a memory."""
        return self._editor(version).edit(self._reached(memory_id), text)

    @operation("POST /v1/memories/{id}/scope", REVIEWER, version=_SEEN)
    def rescope(self, memory_id: str, user: str | None, agent: str | None, *, version: int | None = None) -> Change:
        """Narrow a memory to a user or an agent, or widen it with nulls."""
        self._check_named(user)
        return self._editor(version).rescope(self._reached(memory_id), user, agent)

    @operation("POST /v1/memories/{id}/try-triggers", REVIEWER)
    def try_triggers(self, memory_id: str, triggers: Sequence[Trigger]) -> Page[Trigger]:
        """Where these triggers would have fired in the project's latest sessions. It changes nothing."""
        from dreaming.reminders.given import checked
        from dreaming.reminders.history import with_tried

        self.memory(memory_id)
        with self.read() as db:
            return Page(items=with_tried(db, self.project, checked(triggers)))

    @operation("POST /v1/memories/{id}/triggers", REVIEWER, version=_SEEN)
    def retrigger(self, memory_id: str, triggers: Sequence[Trigger], *, version: int | None = None) -> Change:
        """Give a memory these triggers in place of its own. To switch one off, send it with `off`."""
        return self._editor(version).retrigger(memory_id, self.try_triggers(memory_id, triggers).items)

    @operation("POST /v1/memories/{id}/{mark}", REVIEWER, version=_SEEN)
    def mark(self, memory_id: str, mark: Mark, *, version: int | None = None) -> Change:
        """Forget, archive, restore, pin or unpin a memory, or confirm one that is on trial."""
        change: Change = getattr(self._editor(version), mark)(self._reached(memory_id))
        return change

    def history(self, about: str | None = None, *, limit: int = 50, cursor: str | None = None) -> Page[Step]:
        from dreaming.store import views

        with self.read() as db:
            return views.history_page(db, self.project, about, limit=limit, cursor=cursor)

    @operation("POST /v1/undo/{id}", REVIEWER)
    def undo(self, change_or_run: str) -> RunResult:
        """Take back a change or a run. It is a conflict (409) when that would overwrite later work."""
        return self.shown(self._editor().undo(self._reached(change_or_run)))

    @operation("POST /v1/nightly", None)
    def nightly(self, *, facts: "RepoFacts | None" = None, as_of: datetime | None = None) -> RunResult:
        from dreaming.pipelines.nightly import nightly

        if as_of and not 1970 <= as_of.year < 9000:
            raise BadInput(f"as_of must be in a year from 1970 to 8999, not {as_of.year}.")
        failed = [one for one in self.dream_idle(as_of) if one.error]
        result = nightly(self.runtime, self.project, facts=facts, as_of=as_of).result
        result = self.shown(result)
        if failed and not result.error:
            why = f"The idle session {failed[0].id} was not dreamed: {failed[0].error} Try `dreaming dream`."
            return result.model_copy(update={"error": why})
        return result

    def purge(self, *, session_id: str | None = None, user: str | None = None, memory_id: str | None = None) -> Purged:
        from dreaming.memory.purge import purge

        for what, name in (("session id", session_id), ("user", user), ("id", memory_id)):
            if name is not None:
                check_name(what, name)
        self._check_named(user)
        if memory_id is not None:
            if session_id is not None or user is not None:
                raise BadInput("Name a memory to erase, or a session or a user, but not both.")
            return purge(self.runtime, self.project, self.actor, memory_id=self._reached(memory_id))
        if self.bound and user is None and session_id is None:
            raise Forbidden("Erasing a whole project needs a token that is not bound to a user.")
        session_id = self._session(session_id) if self.bound and session_id else session_id
        return purge(self.runtime, self.project, self.actor, session_id=session_id, user=user)

    def configure(self, choices: dict[str, str]) -> ProjectSettings:
        """Set the project's own settings from text, and return those in force. An empty text clears one."""
        from dreaming.store import projects

        if choices:
            with self.runtime.ledger(self.project, "settings", self.actor) as ledger:
                projects.configure(ledger.project, choices)
                ledger.run.notes = [f"{name} = {text or '(default)'}" for name, text in choices.items()]
        with self.runtime.store.read() as db:
            return projects.in_force(db, self.project, self.runtime.settings)

    def close(self) -> None:
        self.runtime.deliveries.flush()
        self.runtime.store.close()

    def read(self) -> AbstractContextManager["Session"]:
        """The store, as far as this caller may see it."""
        from dreaming.store.privacy import read_as

        return read_as(self.runtime.store, self.scope.user if self.bound else None)

    def shown(self, result: RunResult) -> RunResult:
        """A run's result without what it did to other users' personal memories."""
        from dreaming.store.views import project_holding

        if not self.bound:
            return result
        with self.read() as db:
            kept = [one for one in result.changes if project_holding(db, one.id)]
        if len(kept) == len(result.changes):
            return result
        lines = [f"- {one.op} {one.id}: {one.text}" for one in kept]
        report = "\n".join(["Changes to other people's own memories are left out.", *lines])
        return result.model_copy(update={"changes": kept, "report": report})

    def _reached(self, any_id: str) -> str:
        from dreaming.store.views import project_holding

        if self.bound:
            with self.read() as db:
                if project_holding(db, any_id) is None:
                    raise NotFound(f"There is no memory, change or run {any_id!r}.")
        return any_id

    def _check_named(self, user: str | None) -> None:
        if self.bound and user not in (None, self.scope.user):
            raise Forbidden(f"Your token is bound to the user {self.scope.user!r}, so it cannot name {user!r}.")

    def _session(self, session_id: str) -> str:
        """The id under which this user's session is kept."""
        from dreaming.store.sessions import own_id

        with self.runtime.store.read() as db:
            return own_id(db, self.scope, check_name("session id", session_id))

    def _editor(self, version: int | None = None) -> "Editor":
        from dreaming.memory.edit import Editor

        return Editor(self.runtime, self.project, self.actor, version)


OPERATIONS: dict[str, Operation] = {
    name: one.operation for name, one in vars(Local).items() if hasattr(one, "operation")
}
