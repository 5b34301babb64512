"""The options that every command takes, and the connection that they lead to."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from dreaming.cli.terminal import note, warn
from dreaming.errors import DreamingError, NotFound

if TYPE_CHECKING:
    from dreaming.client.backend import Backend
    from dreaming.records import Named, Page
    from dreaming.settings import Settings

T = TypeVar("T")
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON; progress goes to stderr.")]
Offline = Annotated[bool, typer.Option("--offline", help="Use the rule-based extractor, not the model.")]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="The project. Default: this folder's; see `dreaming projects`.")
]
ID_LENGTH = 16
_OTHERS_NAMED = 5


def connect(
    project: str | None,
    *,
    holding: str | None = None,
    writes: bool = False,
    user: str | None = None,
    agent: str | None = None,
    is_agent: bool = False,
) -> "Backend":
    """With no project named: the one that holds the id `holding`, else this folder's. `writes` says which store."""
    from dreaming.client.connect import connect
    from dreaming.settings import Settings

    settings = Settings.load()
    if holding is not None and project is None:
        with suppress(DreamingError):  # The operation itself then says what is wrong.
            project = identify(holding).project
    name = project_here(settings) if project is None else project
    backend = connect(name, user=user, agent=agent, settings=settings, is_agent=is_agent)
    if writes:
        say_store(settings, backend.project)
    return backend


def project_here(settings: "Settings", folder: Path | None = None, *, retell: bool = False) -> str:
    """A doubt about it is told once, or again with `retell`."""
    from dreaming.client.checkouts import Checkouts

    checkouts = Checkouts(settings)
    checkout = checkouts.of(folder or Path.cwd())
    if checkout.doubt and (retell or not checkout.told):
        warn(checkout.doubt)
        checkouts.mark_told(checkout)
    return checkout.project


def say_store(settings: "Settings", project: str) -> None:
    note(f"Project {project}, in {settings.place}.")
    from dreaming.hooks.connecting import other_stores

    for place in other_stores(settings, Path.cwd()):
        warn(f"The hooks here use {place}, so your agents will not see this. See `dreaming doctor`.")


def say_where_memory_is(project: str) -> None:
    """After an empty answer: a project that is new to the store may have had another name."""
    from dreaming.client.projects import list_projects
    from dreaming.settings import Settings

    settings = Settings.load()
    with suppress(DreamingError):  # An older server.
        found = list_projects(settings)
        others = [one.name for one in found if one.memories]
        if others and not any(project in (one.name, *one.aliases) for one in found):
            some = ", ".join(others[:_OTHERS_NAMED]) + ", ..." * (len(others) > _OTHERS_NAMED)
            note(
                f"Project {project} is new to {settings.place}, which has memory for: {some}. "
                f"If one of them is this work: dreaming projects merge OLD_NAME {quote(project)}"
            )


def identify(start: str, project: str | None = None) -> "Named":
    from dreaming.client.projects import find_id
    from dreaming.settings import Settings

    return find_id(Settings.load(), start, project)


def id_argument(help: str, metavar: str = "ID") -> Any:
    """An id, or several, of which the first characters are enough."""
    return typer.Argument(metavar=metavar, help=f"{help} Its start is enough.", callback=_whole_ids)


def every(fetch: "Callable[[str | None], Page[T]]") -> Iterator[T]:
    yield from (page := fetch(None)).items
    while page.next:
        yield from (page := fetch(page.next)).items


def _whole_ids(given: Any) -> Any:
    if isinstance(given, list | tuple):
        return [_whole_ids(one) for one in given]
    if given and len(given) < ID_LENGTH:
        with suppress(NotFound):
            return identify(given).id
    return given
