"""The Python API."""

import builtins
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from dreaming.client.checkouts import Checkouts
from dreaming.client.connect import connect
from dreaming.client.local import Local
from dreaming.errors import BadInput
from dreaming.records import Change, Memory
from dreaming.reminders.given import Texts, day_from, triggers_from
from dreaming.settings import Settings

if TYPE_CHECKING:
    from dreaming.pipelines.dream import Dream

P = ParamSpec("P")
R = TypeVar("R")


def _forwarded(method: Callable[Concatenate[Local, P], R]) -> Callable[Concatenate["Dreaming", P], R]:
    @wraps(method)
    def forward(self: "Dreaming", /, *given: P.args, **named: P.kwargs) -> R:
        answer: R = getattr(self._backend, method.__name__)(*given, **named)
        return answer

    return forward


class Dreaming:
    """One project's memory, in the local store or on a team server. Threads may share one.

    What is not given comes from the settings, as for the commands. `home` asks for a local store and
    `url` for a server. Naming an `agent` gives an agent's trust: what it remembers waits for a person.
    Every error that is raised on purpose is a `DreamingError`.
    """

    def __init__(
        self,
        project: str | None = None,
        *,
        user: str | None = None,
        agent: str | None = None,
        home: str | Path | None = None,
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        settings = _settings(home, url, token)
        self.project = Checkouts(settings).of(Path.cwd()).project if project is None else project
        self._backend = connect(self.project, user=user, agent=agent, settings=settings, is_agent=bool(agent))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    recall = _forwarded(Local.recall)
    remind = _forwarded(Local.remind)
    checkpoint = _forwarded(Local.checkpoint)
    resume = _forwarded(Local.resume)
    feedback = _forwarded(Local.feedback)

    def remember(
        self,
        text: str,
        *,
        personal: bool = False,
        on_command: Texts = None,
        on_error: Texts = None,
        on_path: Texts = None,
        on_topic: Texts = None,
        stop: bool = False,
        until: date | str | None = None,
    ) -> Change:
        """Add a lesson. A `personal` one is only for this user, and follows them into other projects.

        With an `on_` argument it is told when that trigger fires, and not in the brief. `until` is its last day.
        """
        triggers = triggers_from(command=on_command, error=on_error, path=on_path, topic=on_topic, stop=stop)
        return self._backend.remember(text, personal=personal, triggers=triggers, until=day_from(until))

    def dream(self, messages: Sequence[Mapping[str, Any]], *, session_id: str | None = None) -> "Dream":
        """Learn from a finished session's OpenAI-style or Anthropic-style messages, and wait for the result.

        Sent again with more messages, it carries on. If the model fails, it raises, and the session is kept.
        """
        from dreaming.transcripts.read import read_payload

        if isinstance(messages, str | bytes) or not all(isinstance(one, Mapping) for one in messages):
            raise BadInput('The messages must be a list of dicts with "role" and "content".')
        transcripts = read_payload([dict(one) for one in messages], "The message list")
        if len(transcripts) != 1:
            raise BadInput(f"The message list must hold one session, and it holds {len(transcripts)}.")
        named = transcripts[0] if session_id is None else replace(transcripts[0], id=session_id, named=True)
        dream = self._backend.dream(self._backend.receive(named)[0])
        if dream.error:
            raise dream.error
        return dream

    def list(self) -> builtins.list[Memory]:
        """The active memories, oldest first."""
        pages = [self._backend.memories()]
        while pages[-1].next:
            pages.append(self._backend.memories(cursor=pages[-1].next))
        return [memory for page in pages for memory in page.items]

    def close(self) -> None:
        self._backend.close()


def _settings(home: str | Path | None, url: str | None, token: str | None) -> Settings:
    if home is not None and url is not None:
        raise BadInput("Give either home, for a local store, or url, for a team server.")
    given = {"DREAMING_HOME": home, "DREAMING_URL": url, "DREAMING_TOKEN": token}
    settings = Settings.load({**os.environ, **{name: str(value) for name, value in given.items() if value}})
    if home is not None:
        return replace(settings, database_url="", url="")
    return settings if url is None else replace(settings, url=url)
