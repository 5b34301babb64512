"""The records that commands, routes and the Python API return. Fields may be added, never removed."""

from datetime import UTC, datetime
from typing import Annotated, Generic, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from dreaming.vocabulary import Access, JobKind, JobStatus, Kind, Op, Origin, Policy, State, Status, Tier
from dreaming.worklog import Worklog

T = TypeVar("T")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class Evidence(Record):
    session_id: str
    """The session, or `remember`, `agent` or `file` for what did not come from one."""
    quote: str
    origin: Origin
    at: datetime
    turn: int | None = None
    user: str | None = None


class Firing(Record):
    session_id: str
    turn: int


class Tried(Record):
    """What a trigger would have done in the project's latest stored sessions."""

    sessions: int = 0
    fired_sessions: int = 0
    calls: int = 0
    """The events of its kind that were looked at: commands, results, edits or prompts."""
    fired: int = 0
    failed: int = 0
    """How many of the commands that it fired on failed."""
    failed_first: int = 0
    """The sessions whose first such command ran into the memory's error, or failed if it names none."""
    examples: list[Firing] = []


class Trigger(Record):
    """When a memory is told."""

    on: str
    """`command`, `error`, `path` or `topic`."""
    text: str
    """A command's words, a fragment of an error, a glob, or words of a prompt."""
    stop: bool = False
    """The first matching command of a session is refused, with the memory as the reason."""
    off: bool = False
    tried: Tried | None = None


class Memory(Record):
    id: str
    project: str
    text: str
    kind: Kind
    reason: str
    status: Status
    tier: Tier
    pinned: bool
    handwritten: bool
    support: int
    """How many independent sessions showed it."""
    origin: Origin
    signal: str
    """What found it: `model`, `rule:NAME`, `pattern:NAME`, `remember`, `agent` or `file`."""
    user: str | None
    agent: str | None
    version: int
    event_at: datetime
    """When it was last said or seen, which is not when it was stored."""
    successor: str | None
    evidence: list[Evidence]
    given: int = 0
    """How many sessions were given it."""
    missed: int = 0
    """In how many of those the same failure or correction came back."""
    helped: int = 0
    wrong: int = 0
    """`helped` and `wrong` count feedback."""
    reminded: int = 0
    """In how many sessions a trigger told it."""
    stopped: int = 0
    """In how many of those it stopped a call."""
    worked: int = 0
    """In how many of those the work then went well: the command worked, or the stop was heeded."""
    untold: int = 0
    """In how many sessions its failure came back without its being told."""
    triggers: list[Trigger] = []
    trial: bool = False
    """It is unconfirmed, so it is told only when a trigger fires, and marked."""
    until: datetime | None = None
    """When it stops holding."""
    branch: str | None = None
    folder: str | None = None
    """It holds only on `branch`, and only under `folder`, which is relative to the checkout."""


class Change(Record):
    id: str
    project: str
    run_id: str
    op: Op
    state: State
    text: str
    reason: str
    """Why it was proposed."""
    hold: str
    """Why it waits, or waited, for a person."""
    memory_id: str
    """The memory that it makes or is about."""
    targets: list[str]
    """The existing memories that it touches or is in doubt about."""
    evidence: list[Evidence]
    signal: str
    risk: int
    created_at: datetime
    decided_by: str | None
    note: str

    @property
    def replaces(self) -> str | None:
        """The memory whose wording it retires, or would."""
        if self.op in (Op.ARCHIVE, Op.FORGET, Op.EDIT):
            return self.memory_id
        rivalry = self.op in (Op.SUPERSEDE, Op.REFINE, Op.MERGE)
        return self.targets[0] if rivalry and self.targets else None


class Decided(Record):
    run_id: str | None
    """Undoes all of it; null when nothing changed."""
    changes: list[Change]
    refused: dict[str, str]
    """The proposals that were left out, each with the reason."""


class Usage(Record):
    calls: int = 0
    prompt_chars: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0
    """In dollars; null when the model's price is not known."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            prompt_chars=self.prompt_chars + other.prompt_chars,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


class Step(Record):
    """One line of the history: who did what to which change, with each memory's before and after."""

    id: str
    run_id: str
    change_id: str
    op: Op
    text: str
    action: str
    """`apply`, `propose`, `support`, `approve`, `reject`, `expire` or `undo`."""
    actor: str
    at: datetime
    undone: bool
    edits: list["Revision"]


class Revision(Record):
    memory_id: str
    before: dict[str, object]
    after: dict[str, object]


class RunResult(Record):
    run_id: str
    changes: list[Change]
    report: str = ""
    error: str | None = None
    """Why part of the work is left for the next run."""
    more: bool = False
    """A night had more observations than one pass reads, so another pass would learn more."""


class Purged(Record):
    sessions: int
    entries: int
    """Erased, because nothing else supported them."""
    changes: list[Change]
    """What was done to the memories that rested on what is gone."""
    remains: list[str] = []
    """Where the erased text still is, and what to do about it, in sentences."""


class ProjectSettings(Record):
    project: str
    policy: Policy
    daily_tokens: int
    schedule: str
    timezone: str
    repo: str | None


class ProjectSummary(Record):
    name: str
    memories: int
    """The active ones."""
    sessions: int
    aliases: list[str]
    """The names of the projects that were merged into it."""


class Named(Record):
    """What an id stands for."""

    id: str
    kind: str
    """`memory`, `change`, `run`, `job`, `session` or `checkpoint`."""
    project: str


class Identity(Record):
    """Whom a token stands for."""

    name: str
    role: Access
    user: str | None
    projects: list[str]
    """Empty means every project."""


class News(Record):
    """What a person is told as a session starts."""

    learned: int
    """Active memories from the last 24 hours."""
    waiting: int
    """Proposals."""
    failed: int
    """The user's sessions of the last week whose dream failed."""
    error: str | None
    """Why the latest of them did."""


class Episode(Record):
    session_id: str
    summary: str
    ended_at: datetime
    agent: str | None


class Checkpoint(Record):
    session_id: str
    agent: str | None
    worklog: Worklog
    saved_at: datetime
    handed_over: bool = False
    closed_at: datetime | None = None
    """When the session was dreamed."""


class Resumption(Checkpoint):
    text: str
    """The WORKLOG with a prompt for carrying on."""


class Recall(Record):
    memories: list[Memory]
    episodes: list[Episode]
    text: str
    """All of it, ready for a prompt; empty when nothing is relevant."""
    unfinished: Checkpoint | None = None
    left_out: int = 0
    """How many notes did not fit in the budget."""


class Reminder(Record):
    text: str = ""
    """Ready for the agent; empty when there is nothing to say."""
    stop: bool = False
    """Refuse the call this once, with `text` as the reason."""
    memories: list[Memory] = []


class Triggered(Record):
    """As much of a memory as it takes to give its reminders."""

    id: str
    version: int
    text: str
    reason: str
    triggers: list[Trigger]
    trial: bool
    until: datetime | None
    branch: str | None
    folder: str | None


class Told(Record):
    """A reminder that a hook gave. It names the trigger, and holds nothing of what the agent ran."""

    memory_id: str
    version: Annotated[int, Field(ge=0, lt=2**31)]
    on: str
    text: str
    stop: bool
    at: Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))]


class Job(Record):
    id: str
    project: str
    kind: JobKind
    session_id: str | None
    status: JobStatus
    attempts: int
    error: str | None
    """Why the last attempt failed, or why the job is paused."""
    queued_at: datetime
    due_at: datetime
    """When a queued job may start, or a running job's lease ends."""
    finished_at: datetime | None


class QueueHealth(Record):
    project: str
    queued: int = 0
    running: int = 0
    failed: int = 0
    oldest_at: datetime | None = None
    """When the oldest unfinished job was queued."""
    paused: str | None = None
    """Why no job starts now."""


class Outcomes(Record):
    """Did memory help? The counts of the active memories, added up."""

    given: int
    missed: int
    helped: int
    wrong: int
    reminded: int = 0
    stopped: int = 0
    worked: int = 0
    untold: int = 0


class ProjectStatus(QueueHealth):
    pending: int
    """Proposals that wait for a person."""
    outcomes: Outcomes
    last_dream_at: datetime | None
    last_night_at: datetime | None
    daily_tokens: int
    today: Usage
    total: Usage
    warnings: list[str]


class DroppedLesson(Record):
    text: str
    quote: str
    reason: str
    id: str = ""
    """For taking it up."""
    session_id: str | None = None
    """Null for one that the nightly pass dropped."""
    covered: bool = False
    """A memory or a proposal says it already, or speaks against it."""


class SessionResult(Record):
    id: str
    project: str
    status: str
    """`dreamed`, `failed`, or `waiting` while some of its turns are still to be dreamed."""
    error: str | None
    job_id: str | None
    worklog: dict[str, str | list[str]] | None
    run_id: str | None
    """The last dream, to which `changes`, `dropped` and `notes` belong."""
    changes: list[Change]
    dropped: list[DroppedLesson]
    notes: list[str]
    usage: Usage
    """Of every attempt and every dream of the session."""


class Page(Record, Generic[T]):
    items: list[T]
    next: str | None = None
    """The `cursor` of the following page."""
