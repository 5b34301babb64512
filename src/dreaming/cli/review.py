"""`review`: the proposals that wait for a person."""

from typing import Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, every
from dreaming.cli.proposal import proposal
from dreaming.cli.terminal import answer, note, print_json
from dreaming.cli.walk import Walk, replaced

app = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id.")]


@app.callback(invoke_without_command=True)
def walk(context: typer.Context, project: Project = None, as_json: Json = False) -> None:
    """Decide on the proposals that wait for a person. Alone, it walks through them one by one."""
    if context.invoked_subcommand:
        if project is not None or as_json:
            raise typer.BadParameter(f"Put --project and --json after `{context.invoked_subcommand}`.")
        return
    if as_json:
        list_(project, as_json)
        return
    backend = connect(project)
    if proposals := list(every(lambda cursor: backend.proposals(cursor=cursor))):
        Walk(backend, proposals).run()
    else:
        note(f"Nothing waits in project {backend.project}.")


@app.command("list")
def list_(project: Project = None, as_json: Json = False) -> None:
    """List the pending proposals, riskiest first, each with the memory that it would replace."""
    backend = connect(project)
    proposals = list(every(lambda cursor: backend.proposals(cursor=cursor)))
    if as_json:
        print_json(proposals)
    else:
        for change in proposals:
            proposal(change, replaced(backend, change))
    if not proposals:
        note(f"Nothing waits in project {backend.project}.")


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
    """Keep the new memory and the one that it would replace."""
    answer(connect(project, holding=change_id).decide(change_id, "keep-both"), as_json, show.change)
