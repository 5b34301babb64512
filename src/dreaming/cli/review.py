"""`review`: the proposals that wait for a person."""

from typing import Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, every
from dreaming.cli.terminal import answer, note

app = typer.Typer(help="Decide on the proposals that wait for a person.")
Id = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id.")]


@app.command("list")
def list_(project: Project = None, as_json: Json = False) -> None:
    """List the pending proposals, riskiest first."""
    memory = connect(project)
    proposals = list(every(lambda cursor: memory.proposals(cursor=cursor)))
    answer(proposals, as_json, show.changes)
    if not proposals:
        note(f"Nothing waits in project {memory.project}.")


@app.command()
def approve(
    change_id: Id,
    text: Annotated[str, typer.Option(help="Approve it in these words instead.")] = "",
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Apply a proposal."""
    answer(connect(project, holding=change_id).decide(change_id, "approve", text=text), as_json, show.change)


@app.command()
def reject(
    change_id: Id,
    reason: Annotated[str, typer.Option(help="Why, for the history.")] = "",
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Turn a proposal down. A rejected lesson stays out, also reworded."""
    answer(connect(project, holding=change_id).decide(change_id, "reject", note=reason), as_json, show.change)


@app.command("keep-both")
def keep_both(change_id: Id, project: Project = None, as_json: Json = False) -> None:
    """Keep the new entry and the one that it would replace."""
    answer(connect(project, holding=change_id).decide(change_id, "keep-both"), as_json, show.change)
