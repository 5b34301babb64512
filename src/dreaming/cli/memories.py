"""Reading and changing single memories."""

from typing import Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, every
from dreaming.cli.terminal import answer, listing, note
from dreaming.vocabulary import Kind, Mark, State

app = typer.Typer()
Id = Annotated[str, typer.Argument(metavar="ID", help="A memory's id.")]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="One sentence that stands alone.")]


@app.command("list")
def list_(
    everything: Annotated[bool, typer.Option("--all", help="Also superseded, archived and forgotten ones.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List the active memories."""
    backend = connect(project)
    memories = list(every(lambda cursor: backend.memories(everything=everything, cursor=cursor)))
    empty = f"Project {backend.project} has no memories. Try `dreaming dream`, `dreaming review` or another --project."
    listing(memories, as_json, show.memory_line, empty)


@app.command("show")
def show_(memory_id: Id, project: Project = None, as_json: Json = False) -> None:
    """Show one memory with its evidence."""
    answer(connect(project, holding=memory_id).memory(memory_id), as_json, show.memory)


@app.command()
def remember(
    text: Text,
    pin: Annotated[bool, typer.Option("--pin", help="Keep it hot, and let nothing change it unasked.")] = False,
    kind: Annotated[Kind | None, typer.Option(help="Default: convention, or preference if personal.")] = None,
    personal: Annotated[bool, typer.Option("--personal", help="Only for DREAMING_USER, in every project.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Add a lesson in your own words."""
    change = connect(project).remember(text, pin=pin, kind=kind, personal=personal)
    answer(change, as_json, show.change)
    if change.state == State.PENDING or (change.op == "add" and change.targets):
        note("A question waits for you in `dreaming review`.")


@app.command()
def edit(memory_id: Id, text: Text, project: Project = None, as_json: Json = False) -> None:
    """Reword a memory."""
    answer(connect(project, holding=memory_id).edit(memory_id, text), as_json, show.change)


def _marking(name: str, mark: Mark, help: str) -> None:
    @app.command(name, help=help)
    def command(memory_id: Id, project: Project = None, as_json: Json = False) -> None:
        answer(connect(project, holding=memory_id).mark(memory_id, mark), as_json, show.change)


_marking("forget", "forget", "Retract a memory. It stays out, also reworded, until you remember or reinstate it.")
_marking("reinstate", "restore", "Make a forgotten, archived or superseded memory active again.")
_marking("pin", "pin", "Keep a memory hot, and let nothing change it unasked.")
_marking("unpin", "unpin", "Let a pinned memory change like any other.")
