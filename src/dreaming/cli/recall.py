"""Commands for a session under way: `recall`, `checkpoint`, `resume` and `mcp`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from dreaming.cli.options import Json, Project, connect, say_where_memory_is
from dreaming.cli.terminal import answer, line, note, print_json, verbatim

if TYPE_CHECKING:
    from dreaming.client.backend import Backend

app = typer.Typer()
User = Annotated[str | None, typer.Option(metavar="NAME", help="Who asks. Default: you.")]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="The agent that asks, such as codex.")]


@app.command()
def recall(
    query: Annotated[
        str, typer.Argument(metavar="[QUERY]", help="A question, or the task, files and error at hand.")
    ] = "",
    budget: Annotated[int | None, typer.Option(metavar="TOKENS", help="The most tokens to print.")] = None,
    cold: Annotated[
        bool | None, typer.Option("--cold/--no-cold", help="Search cold memories too. Default: for a short query.")
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Record that this session was given the memories.")
    ] = None,
    user: User = None,
    agent: Agent = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Print what bears on a query, or with none, the brief that a session starts with."""
    backend = connect(project, user=user, agent=agent)
    found = backend.recall(query, budget=budget, session_id=session, cold=cold)
    if as_json:
        print_json(found)
    elif found.text:
        verbatim(found.text)
    elif found.left_out:
        note(f"None of the {found.left_out} notes fits in the budget.")
    else:
        note("Nothing in memory bears on that." if query.strip() else "There is nothing for a brief yet.")
    if not found.memories:
        say_where_memory_is(backend.project)


def _items(help: str) -> Any:
    return typer.Option(metavar="TEXT", help=f"{help} May be repeated.")


@app.command()
def checkpoint(
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What the work sets out to do.")],
    constraint: Annotated[list[str] | None, _items("A limit to keep to.")] = None,
    done: Annotated[list[str] | None, _items("What was tried, or what worked.")] = None,
    next_: Annotated[
        list[str] | None, typer.Option("--next", metavar="TEXT", help="A next step. May be repeated.")
    ] = None,
    unknown: Annotated[list[str] | None, _items("An open question.")] = None,
    verify: Annotated[list[str] | None, _items("How to check the work.")] = None,
    hand_over: Annotated[bool, typer.Option("--hand-over", help="Let your other agents resume it.")] = False,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Default: the open one with this goal, else a new one.")
    ] = None,
    user: User = None,
    agent: Agent = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Save the WORKLOG of work under way, in place of its last one."""
    from dreaming.worklog import Worklog

    lists = {"constraints": constraint, "done": done, "next": next_, "unknowns": unknown, "verify": verify}
    worklog = Worklog(goal=goal, **{name: items or [] for name, items in lists.items()})
    saved = connect(project, writes=True, user=user, agent=agent).checkpoint(
        worklog, session_id=session, hand_over=hand_over
    )
    whom = "handed over" if hand_over else f"private to {agent}" if agent else "open to every agent"
    answer(saved, as_json, lambda _: line(f"Saved the WORKLOG of session {saved.session_id}, {whom}."))


@app.command()
def resume(
    session: Annotated[
        str | None, typer.Argument(metavar="[SESSION]", help="Default: the latest unfinished work.")
    ] = None,
    user: User = None,
    agent: Agent = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Print a WORKLOG with a prompt for carrying on."""
    found = connect(project, user=user, agent=agent).resume(session)
    if as_json:
        print_json(found)
    elif found:
        verbatim(found.text)
    else:
        note("There is no unfinished work. An agent's own checkpoint needs its --agent.")


@app.command()
def mcp(
    user: User = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the name that the client gives.")] = None,
    project: Project = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Serve recall, remind, remember, checkpoint, resume and feedback to an agent, by MCP over stdio."""
    from dreaming.mcp_server import Tools, create_server

    def connect_as(name: str) -> "Backend":
        return connect(project, user=user, agent=name, is_agent=True)

    connect_as(agent or "mcp").close()  # A bad setting stops the server now, not each call later.
    create_server(Tools(connect_as, agent)).run()


def serve_for_hooks(agent: str, folder: str | None) -> None:
    """The MCP server that `init` sets up. It has the hooks' store, project and user, and elsewhere no tools."""
    from pathlib import Path

    from dreaming.client import connect as client
    from dreaming.hooks.folder import HookFolder
    from dreaming.hooks.start import settings_of
    from dreaming.mcp_server import Tools, create_server

    def connect_as(name: str) -> "Backend":
        settings, project = settings_of(HookFolder(Path(str(folder))))
        return client.connect(project, agent=name, settings=settings, is_agent=True)

    create_server(Tools(connect_as, agent) if folder else None, beside_hooks=True).run()
