"""`hooks install` and `hooks uninstall`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli.options import Json, Project
from dreaming.cli.terminal import line, print_json, warn
from dreaming.errors import BadInput
from dreaming.hooks.agents import AGENTS

if TYPE_CHECKING:
    from dreaming.hooks.install import Installed

_USUAL = [name for name, agent in AGENTS.items() if agent.hooks]
app = typer.Typer(help="Put hooks into this checkout's own settings. `init` does more.", no_args_is_help=True)
Agents = Annotated[
    list[str] | None,
    typer.Argument(metavar="[AGENT]...", help=f"Any of {', '.join(AGENTS)}. Default: the first three."),
]


@app.command()
def install(agents: Agents = None, project: Project = None, as_json: Json = False) -> None:
    """Have each session in this repository start with the brief, get reminders, and be dreamed when it ends.

    The agents' other settings are kept. The hooks use the DREAMING_ and OPENAI_ variables that are set now,
    so run it again after changing one.
    """
    from dreaming.hooks.install import install
    from dreaming.places import root_of
    from dreaming.scope import check_name
    from dreaming.settings import Settings

    settings = Settings.load()
    if settings.url:
        from dreaming.client.server import Server

        Server(settings.url, settings.token)  # Refuses a bad URL or a missing token now, where it is seen.
    project = None if project is None else check_name("project", project)
    done = install(settings, root_of(Path.cwd()), named(agents or _USUAL), project)
    tell(done, as_json, f"The hooks are installed, and log to {done.log}. `dreaming dream` learns from past sessions.")


@app.command()
def uninstall(agents: Agents = None, project: Project = None, as_json: Json = False) -> None:
    """Remove Dreaming's hooks from this repository. Other hooks, and memory, stay."""
    done = remove(named(agents))
    tell(done, as_json, "The hooks are removed." if done.written else "There were no hooks to remove.")


def remove(agents: list[str]) -> "Installed":
    """Whichever of `init` and `hooks install` put them there."""
    from dreaming.hooks.connecting import disconnect
    from dreaming.hooks.install import uninstall
    from dreaming.places import root_of
    from dreaming.settings import Settings

    done = uninstall(Settings.load(), root_of(Path.cwd()), agents)
    done.written += disconnect(Path.cwd(), agents)
    return done


def named(agents: list[str] | None) -> list[str]:
    names = {alias: name for name, agent in AGENTS.items() for alias in (name, agent.program)}
    if unknown := [agent for agent in agents or () if agent not in names]:
        raise BadInput(f"There are no hooks for {unknown[0]!r}. Choose from {', '.join(AGENTS)}.")
    return list(dict.fromkeys(names[agent] for agent in agents or AGENTS))


def tell(done: "Installed", as_json: bool, outcome: str) -> None:
    for text in done.notes:
        warn(text)
    if as_json:
        print_json(done)
        return
    for path in done.written:
        line(("wrote" if Path(path).exists() else "removed", "green"), "  ", path, indent=2)
    line(outcome)
