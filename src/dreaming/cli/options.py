"""The options that every command takes, and the connection that they lead to."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from dreaming.client.backend import Backend
    from dreaming.client.local import Local
    from dreaming.records import Page
    from dreaming.runtime import Runtime

T = TypeVar("T")
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON; progress goes to stderr.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use the rule-based extractor, not the model.")]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="The project. Default: from the git remote, else the folder.")
]


def connect(project: str | None, *, holding: str | None = None) -> "Backend":
    """With no project named: the one that holds the id `holding`, else this folder's."""
    from dreaming.scope import check_name
    from dreaming.settings import Settings

    settings = Settings.load()
    if settings.url:  # A server finds the project of an id by itself.
        return asking(project, None, None)
    from dreaming.runtime import Runtime
    from dreaming.store.views import project_holding

    runtime = Runtime.open(settings)
    if holding is not None:
        check_name("id", holding)
        with runtime.store.read() as db:
            project = project or project_holding(db, holding)
    return local(runtime, project)


def local(runtime: "Runtime", project: str | None) -> "Local":
    from dreaming.client.connect import actor_of
    from dreaming.client.local import Local
    from dreaming.scope import Scope

    scope = Scope(_named(project), runtime.settings.user or None)
    return Local(runtime, scope, actor_of(scope))


def asking(project: str | None, user: str | None, agent: str | None, *, is_agent: bool = False) -> "Backend":
    from dreaming.client.connect import connect

    return connect(_named(project), user=user, agent=agent, is_agent=is_agent)


def every(fetch: "Callable[[str | None], Page[T]]") -> Iterator[T]:
    yield from (page := fetch(None)).items
    while page.next:
        yield from (page := fetch(page.next)).items


def _named(project: str | None) -> str:
    from dreaming.scope import project_of

    return project_of(Path.cwd()) if project is None else project
