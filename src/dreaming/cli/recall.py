"""Commands for a session under way: `recall`, `checkpoint`, `resume` and `mcp`."""

from typing import Annotated

import typer

from dreaming.cli.options import Json, Project, asking
from dreaming.cli.terminal import note, print_json, verbatim

app = typer.Typer()
User = Annotated[str | None, typer.Option(metavar="NAME", help="Who asks. Default: DREAMING_USER.")]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="The agent that asks, such as codex.")]


@app.command()
def recall(
    query: Annotated[
        str, typer.Argument(metavar="[QUERY]", help="A question, or the task, files and error at hand.")
    ] = "",
    budget: Annotated[int | None, typer.Option(metavar="TOKENS", help="The most tokens to print.")] = None,
    cold: Annotated[
        bool | None,
        typer.Option("--cold/--no-cold", help="Search cold entries too. Default: for a short query."),
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Record that this session was given the entries.")
    ] = None,
    user: User = None,
    agent: Agent = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Print what bears on a query, or with none, the brief that a session starts with."""
    found = asking(project, user, agent).recall(query, budget=budget, session_id=session, cold=cold)
    if as_json:
        print_json(found)
    elif found.text:
        verbatim(found.text)
    elif found.left_out:
        note(f"None of the {found.left_out} notes fits in the budget.")
    else:
        note("Nothing in memory bears on that." if query.strip() else "There is nothing for a brief yet.")
