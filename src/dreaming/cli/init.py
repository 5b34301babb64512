"""`init`: from nothing to a brief, in one command."""

import os
import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dreaming.cli.hooks import named, tell
from dreaming.cli.options import Json, Project, connect, project_here, say_where_memory_is
from dreaming.cli.terminal import line, note, print_json, verbatim, warn
from dreaming.errors import BadInput, DreamingError
from dreaming.hooks.agents import AGENTS

if TYPE_CHECKING:
    from dreaming.settings import Settings

app = typer.Typer()
_STORE = ("DREAMING_URL", "DREAMING_TOKEN", "DREAMING_DATABASE_URL")


@app.command()
def init(
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[AGENT]...", help=f"Any of {', '.join(AGENTS)}. Default: those that are installed."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="A model's name, `claude-code` for your own, or `offline`.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="The model's OpenAI-compatible server.")] = None,
    backfill: Annotated[bool, typer.Option("--backfill/--no-backfill", help="Offer to dream past sessions.")] = True,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and accept the backfill's cost.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Disconnect the agents. Memory and settings stay.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Set up this repository: connect your agents, choose a model, and learn from past sessions.

    Hooks and MCP then work in its subfolders and worktrees too. It is safe to run again. With no terminal it asks
    nothing, and does only a backfill that is free and stays on this machine, unless you add --yes.
    """
    from dreaming.cli import model as models
    from dreaming.hooks.homes import installed_agents
    from dreaming.hooks.install import shell_variables
    from dreaming.settings import Settings

    if undo:
        _undo(named(agents), as_json)
        return
    chosen = named(agents) if agents else installed_agents()
    earlier_project = _take_over_hooks(Settings.load())
    _check_store(settings := Settings.load())
    models.choose(settings, model, base_url, may_ask=sys.stdin.isatty() and not yes)
    rest = {name: text for name, text in shell_variables().items() if name not in (*models.MODEL, *_STORE)}
    models.save_and_say(settings, {name: text for name, text in rest.items() if name != "DREAMING_HOME"})
    settings = Settings.load()
    name = _project(settings, earlier_project if project is None else project)
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        line(("Project: ", "bold"), f"{name}, in {settings.place}")
        line(("Model: ", "bold"), models.described(settings))
        done = _connect(settings, chosen)
        failed = backfill and _backfill(name, yes=yes)
    brief = connect(name).recall().text
    if as_json:
        used = None if settings.url or settings.offline else settings.model
        print_json({"project": name, "store": settings.place, "model": used, **done, "brief": brief})
    elif brief:
        line(("\nThe next session starts with:", "bold"))
        verbatim(brief)
    else:
        line("\nThe brief is empty so far. Work as usual: each session is dreamed when it ends.")
        say_where_memory_is(name)
    raise typer.Exit(1 if failed or done["failed"] else 0)


def _check_store(settings: "Settings") -> None:
    """A token that does not work is not saved."""
    if settings.url:
        from dreaming.client.server import Server

        Server.of(settings).identity()


def _take_over_hooks(settings: "Settings") -> str | None:
    """Carry on with what only this repository's hooks know, as if this shell had set it. Returns their project."""
    from dreaming.cli.model import MODEL
    from dreaming.hooks.connecting import hook_folder_for

    try:
        profile = hook_folder_for(settings, Path.cwd()).load()[0]
    except BadInput:  # There are none, or their file is damaged and about to be written anew.
        return None
    known = set(settings.in_force())
    known.update(*(group for group in (_STORE, MODEL) if known.intersection(group)))
    os.environ.update({name: text for name, text in profile["variables"].items() if name not in known})
    return str(profile["project"]) if profile.get("project") else None


def _own_store(settings: "Settings") -> dict[str, str]:
    """A store that only variables name is this repository's. Saved for all, it would get the others' sessions too."""
    saved = settings.saved()
    given = {name: text for name in _STORE if (text := os.environ.get(name, "").strip())}
    if all(saved.get(name) == text for name, text in given.items()):
        return {}
    remedy = f" To use it everywhere: dreaming login {settings.url}" * bool(settings.url)
    warn(f"The hooks here keep {' and '.join(given)}, which a new shell may not have.{remedy}")
    return given


def _project(settings: "Settings", given: str | None) -> str:
    from dreaming.client.checkouts import Checkouts
    from dreaming.scope import check_name

    if given is not None:
        Checkouts(settings).choose(Path.cwd(), check_name("project", given))
    return project_here(settings, retell=True)


def _connect(settings: "Settings", agents: list[str]) -> dict[str, Any]:
    """One agent's damaged settings do not keep the others out."""
    from dreaming.hooks import connecting
    from dreaming.hooks.install import save_profile
    from dreaming.places import main_checkout

    done: dict[str, Any] = {"agents": [], "written": [], "failed": {}}
    if not agents:
        warn(f"No agent was found. If you have one, name it: dreaming init {'|'.join(AGENTS)}")
    home = connecting.hook_folder_for(settings, Path.cwd())
    if agents or home.profile.exists():
        save_profile(settings, home, main_checkout(Path.cwd()), None, _own_store(settings), agents)
    for agent in agents:
        try:
            written = connecting.connect(home, Path.cwd(), agent)
        except DreamingError as error:
            warn(f"Error: {agent} is not connected. {error}")
            done["failed"][agent] = str(error)
            continue
        done["agents"].append(agent)
        done["written"] += written
        line(("Connected: ", "bold"), agent, (f"  changed {', '.join(written)}" if written else "  as before", "dim"))
        if written and AGENTS[agent].advice:
            warn(AGENTS[agent].advice)
    if done["written"]:
        note("To take this back: dreaming init --undo")
    return done


def _backfill(project: str, *, yes: bool) -> bool:
    """Returns whether any of it failed."""
    from dreaming.cli.backfill import Backfill

    with closing(Backfill(project, quiet=True)) as backfill:
        return backfill.offer(yes=yes) and backfill.dream() != 0


def _undo(agents: list[str], as_json: bool) -> None:
    from dreaming.cli.hooks import remove

    done = remove(agents)
    outcome = "The agents are disconnected. Your memory and saved settings stay."
    tell(done, as_json, outcome if done.written else "No agent was connected here.")
