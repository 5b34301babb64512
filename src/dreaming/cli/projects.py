"""`projects`: which projects a store holds, and which of them this folder is."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli.options import Json, project_here, say_store
from dreaming.cli.terminal import answer, line, listing, note

if TYPE_CHECKING:
    from dreaming.records import ProjectSummary

app = typer.Typer()


@app.callback(invoke_without_command=True)
def projects(context: typer.Context, as_json: Json = False) -> None:
    """List the projects, merge two, or say which one this folder is."""
    if not context.invoked_subcommand:
        list_(as_json)


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the projects of the store. This folder's has a star."""
    from dreaming.client.projects import list_projects
    from dreaming.settings import Settings

    settings = Settings.load()
    here, found = project_here(settings, retell=True), list_projects(settings)
    listing(found, as_json, lambda one: _show(one, here), "There are no projects yet.")
    note(f"This folder is project {here}, in {settings.place}.")


@app.command()
def merge(
    source: Annotated[str, typer.Argument(metavar="FROM", help="The project whose name goes.")],
    target: Annotated[str, typer.Argument(metavar="INTO", help="A project that exists, or a new name.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Move a project's memories, sessions and history into another, or rename it.

    The old name then leads to the new one. The next nightly pass looks for repeats and contradictions.
    """
    from dreaming.client.checkouts import Checkouts
    from dreaming.client.projects import list_projects, merge_projects
    from dreaming.settings import Settings

    settings = Settings.load()
    if not yes and any(target in (one.name, *one.aliases) for one in list_projects(settings)):
        typer.confirm(f"Merge project {source!r} into {target!r}? This cannot be undone.", abort=True, err=True)
    merged = merge_projects(settings, source, target)
    Checkouts(settings).merged(source, merged.name)
    say_store(settings, merged.name)
    answer(merged, as_json, _show)


@app.command()
def use(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A project, old or new.")], as_json: Json = False
) -> None:
    """Make this repository and its worktrees belong to a project, for your commands, hooks and MCP."""
    from dreaming.client.checkouts import Checkouts
    from dreaming.scope import check_name
    from dreaming.settings import Settings

    settings = Settings.load()
    chosen = Checkouts(settings).choose(Path.cwd(), check_name("project", name))
    told = f"{chosen.folder} is now project {name}, in {settings.place}."
    answer({"folder": chosen.folder, "project": name}, as_json, lambda _: line(told))


def _show(project: "ProjectSummary", here: str = "") -> None:
    mark = "*" if here in (project.name, *project.aliases) else " "
    formerly = f"; also called {', '.join(project.aliases)}" if project.aliases else ""
    line(f"{mark} {project.name}", (f"  memories: {project.memories}, sessions: {project.sessions}{formerly}", "dim"))
