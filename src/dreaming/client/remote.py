"""One project's memory on a team server."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, get_args
from urllib.parse import quote

from dreaming.client.backend import Operation
from dreaming.client.local import OPERATIONS
from dreaming.client.server import PATIENT, TIMEOUT, Server
from dreaming.errors import ModelError, NotFound, Unavailable
from dreaming.records import Change, Job, Memory, Page, ProjectSettings, Purged, Record, SessionResult, Step, Trigger
from dreaming.scope import Scope, check_name
from dreaming.vocabulary import JobStatus
from dreaming.worklog import Worklog

if TYPE_CHECKING:
    from dreaming.pipelines.dream import Dream
    from dreaming.transcripts.model import Transcript

_UPLOAD_SECONDS, _LONGEST_PAUSE = 300, 2.0
_SLOW = ("remember", "sync", "nightly", "decide", "decide_many", "edit", "rescope", "mark", "take_up")
_NAMES = ("session_id", "memory_id", "user", "agent", "cursor")


class Receipt(Record):
    session_id: str


class Remote:
    """Has every listed operation of `Local`. Text is redacted here, so that no secret leaves this machine."""

    def __init__(self, server: Server, scope: Scope, *, is_agent: bool = False) -> None:
        self.server, self.scope, self.is_agent = server, scope, is_agent
        self.project, self._who = scope.project, vars(scope)
        self._earlier_runs: dict[str, str | None] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in OPERATIONS:
            raise AttributeError(f"A team server has no operation {name!r}.")
        return partial(self._request, OPERATIONS[name])

    def _request(self, operation: Operation, /, *given: Any, **named: Any) -> Any:
        call = operation.signature.bind(*given, **named)
        call.apply_defaults()
        sent = {name: self._who[name] for name in operation.scope_fields}
        sent |= {"by_agent": self.is_agent} if "by_agent" in operation.fields else {}
        path = operation.path
        for name, value in call.arguments.items():
            if (part := f"{{{operation.sent_as(name)}}}") in path:
                path = path.replace(part, _part(value))
            elif operation.sends(name):
                sent[operation.sent_as(name)] = value if name in _NAMES else _redacted(value)
        timeout = PATIENT if operation.function.__name__ in _SLOW else TIMEOUT
        is_get, record = operation.method == "GET", operation.signature.return_annotation
        answer = self.server.get(path, **sent) if is_get else self.server.post(path, sent, timeout=timeout)
        if type(None) in get_args(record):
            return answer and self.server.parse(get_args(record)[0], answer)
        return self.server.parse(record, answer)

    def receive(self, transcript: "Transcript", ended_at: datetime | None = None) -> tuple[str, datetime]:
        """The server stores the session, and dreams it without being asked again."""
        from dreaming.transcripts.codec import to_payload

        session = {"session_id": transcript.id, "ended_at": ended_at, "transcript": to_payload(transcript)}
        earlier_run = self._last_run(transcript.id)
        receipt = self.server.post("/v1/webhooks/session-end", self._who | session, timeout=_UPLOAD_SECONDS)
        session_id = self.server.parse(Receipt, receipt).session_id
        self._earlier_runs[session_id] = earlier_run
        times = (turn.at for turn in transcript.turns if turn.at)
        return session_id, max(times, default=ended_at or datetime.now(UTC))

    def dream(self, session_id: str, *, again: bool = False) -> "Dream":
        """Wait for the server's dream. It was skipped if the last run is the one from before `receive`."""
        if again:
            self._earlier_runs[session_id] = self._last_run(session_id)
            asked = {"project": self.project, "user": self.scope.user, "session_id": session_id}
            self.server.post("/v1/dream-again", asked)
        job_id = self.session(session_id).job_id
        problem = _wait_for(self.server, job_id) if job_id else None
        result = self.session(session_id)
        return _dream_of(result, self._earlier_runs.pop(session_id, result.run_id), problem)

    def remember(self, text: str, **options: Any) -> Change:
        """An older server would take the text, and pass over its triggers and its end."""
        if (options.get("triggers") or options.get("until")) and self.server.identity() is None:
            raise Unavailable(f"The server at {self.server.url} is too old for triggers and end dates. Upgrade it.")
        change: Change = self._request(OPERATIONS["remember"], text, **options)
        return change

    def memories(self, **which: Any) -> Page[Memory]:
        """A reviewer's token is shown everything, also when an agent holds it."""
        page = self._request(OPERATIONS["memories"], **which)
        ours = [one for one in page.items if not self.is_agent or self._scope_there.sees(one.user, one.agent)]
        return Page(items=ours, next=page.next)

    def history(self, about: str | None = None, *, limit: int = 50, cursor: str | None = None) -> Page[Step]:
        project = None if about else self.project
        found = self.server.get("/v1/history", project=project, about=about, limit=limit, cursor=cursor)
        return self.server.parse(Page[Step], found)

    def purge(self, *, session_id: str | None = None, user: str | None = None, memory_id: str | None = None) -> Purged:
        whole = session_id is None and user is None and memory_id is None
        body = {"project": self.project, "session_id": session_id, "user": user, "memory_id": memory_id, "all": whole}
        return self.server.parse(Purged, self.server.post("/v1/purge", body, timeout=PATIENT))

    def configure(self, choices: dict[str, str]) -> ProjectSettings:
        if not choices:
            return self.server.parse(ProjectSettings, self.server.get("/v1/settings", project=self.project))
        body = {"project": self.project, "settings": choices}
        return self.server.parse(ProjectSettings, self.server.post("/v1/settings", body))

    def close(self) -> None:
        """No connection outlives its request."""

    def session(self, session_id: str) -> SessionResult:
        path = f"/v1/sessions/{quote(check_name('session id', session_id), safe='')}"
        return self.server.parse(SessionResult, self.server.get(path, **self._who))

    @cached_property
    def _scope_there(self) -> Scope:
        """The scope as the server sees it, where a token's user takes the place of an assumed one."""
        who = self.server.identity()
        return replace(self.scope, user=who.user) if who and who.user else self.scope

    def _last_run(self, session_id: str) -> str | None:
        try:
            return self.session(session_id).run_id
        except NotFound:
            return None


def _part(word: str) -> str:
    if not check_name("id", word).replace("-", "").isalnum():  # Escaped or not, a slash would lead to another route.
        raise NotFound(f"There is no memory, change or run {word!r}.")
    return quote(word)


def _redacted(value: Any) -> Any:
    if value and type(value) is str:
        from dreaming.redaction import redact

        return redact(value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], Trigger):
        return [one.model_copy(update={"text": _redacted(one.text)}) for one in value]
    return value.redacted() if isinstance(value, Worklog) else value


def _wait_for(server: Server, job_id: str) -> str | None:
    """Until the job ends, fails once or is paused. Returns why it is not done."""
    deadline, pause = time.monotonic() + PATIENT, 0.05
    while time.monotonic() < deadline:
        job = Job.model_validate(server.get(f"/v1/jobs/{job_id}"))
        if job.status is JobStatus.DONE:
            return None
        if job.status is JobStatus.FAILED:
            return f"{job.error} On the server, job {job.id} can be replayed."
        if job.status is JobStatus.QUEUED and (why := _delay(server, job, long=pause == _LONGEST_PAUSE)):
            return f"{why} The server tries again later."
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)
    return f"Job {job_id} has not ended within an hour. See `dreaming status`."


def _dream_of(result: SessionResult, earlier_run: str | None, problem: str | None) -> "Dream":
    from dreaming.pipelines.dream import Dream
    from dreaming.pipelines.types import Dropped

    worklog = Worklog.model_validate(result.worklog) if result.worklog else None
    if problem:
        return Dream(result.id, result.project, "failed", usage=result.usage, error=ModelError(problem))
    if result.run_id == earlier_run:
        return Dream(result.id, result.project, "skipped", worklog)
    dropped = [Dropped(one.text, one.reason, one.quote) for one in result.dropped]
    learned = (result.run_id, result.changes, dropped, result.notes, result.usage)
    return Dream(result.id, result.project, "dreamed", worklog, *learned)


def _delay(server: Server, job: Job, *, long: bool) -> str | None:
    """Its own failure, or, after a long wait, a spent budget that pauses its whole project."""
    if job.error:
        return job.error
    projects = server.get("/v1/status", project=job.project)["items"] if long else []
    return next((str(one["paused"]) for one in projects if one["paused"]), None)
