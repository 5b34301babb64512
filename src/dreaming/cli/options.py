"""The options that every command takes, and the connection that they lead to."""

import getpass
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
Project = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The project. Default: from the git remote, else the folder."),
]


def connect(project: str | None, *, holding: str | None = None, runtime: "Runtime | None" = None) -> "Local":
    """With no project named: the one that holds the id `holding`, else this folder's."""
    from dreaming.client.local import Local
    from dreaming.runtime import Runtime
    from dreaming.scope import Scope, check_name, project_of
    from dreaming.store.views import project_holding

    runtime = runtime or Runtime.open()
    if holding is not None:
        check_name("id", holding)
        with runtime.store.read() as db:
            project = project or project_holding(db, holding)
    scope = Scope(project_of(Path.cwd()) if project is None else project, runtime.settings.user or None)
    return Local(runtime, scope, actor=scope.user or _login())


def asking(project: str | None, user: str | None, agent: str | None) -> "Backend":
    from dreaming.client.connect import connect
    from dreaming.scope import project_of

    return connect(project_of(Path.cwd()) if project is None else project, user=user, agent=agent)


def every(fetch: "Callable[[str | None], Page[T]]") -> Iterator[T]:
    page = fetch(None)
    yield from page.items
    while page.next:
        page = fetch(page.next)
        yield from page.items


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local"
