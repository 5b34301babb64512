"""Reading and changing single memories."""

from typing import Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, every, id_argument, identify, say_where_memory_is
from dreaming.cli.terminal import answer, listing, note, verbatim
from dreaming.cli.triggers import OnCommand, OnError, OnPath, OnTopic
from dreaming.errors import Unavailable
from dreaming.vocabulary import Kind, Mark, State

app = typer.Typer()
Id = Annotated[str, id_argument("A memory's id.")]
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
    if not memories:
        say_where_memory_is(backend.project)


@app.command("show")
def show_(
    wanted: Annotated[str, typer.Argument(metavar="ID", help="An id, or its start.")],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show a memory with its evidence, or a change, a run, a session, a checkpoint or a job."""
    try:
        named = identify(wanted, project)
    except Unavailable:  # An older server can still show a memory.
        answer(connect(project).memory(wanted), as_json, show.memory)
        return
    backend = connect(named.project)
    match named.kind:
        case "change":
            answer(backend.change(named.id), as_json, show.change_in_full)
        case "run":
            listing(backend.history(named.id, limit=1000).items, as_json, show.step, "That run changed no memory.")
        case "session":
            answer(backend.session(named.id), as_json, show.session)
        case "checkpoint":
            answer(backend.resume(named.id), as_json, lambda found: verbatim(found.text if found else ""))
        case "job":
            answer(backend.job(named.id), as_json, show.job)
        case _:
            answer(backend.memory(named.id), as_json, show.memory)


@app.command()
def remember(
    text: Text,
    pin: Annotated[bool, typer.Option("--pin", help="Keep it hot, and let nothing change it unasked.")] = False,
    kind: Annotated[Kind | None, typer.Option(help="Default: convention, or preference if personal.")] = None,
    personal: Annotated[bool, typer.Option("--personal", help="Only for you, in every project.")] = False,
    on_command: OnCommand = None,
    on_error: OnError = None,
    on_path: OnPath = None,
    on_topic: OnTopic = None,
    stop: Annotated[bool, typer.Option("--stop", help="Refuse a session's first such command or edit.")] = False,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Its last day, like 2030-12-31.")] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Add a lesson in your own words. It is told when its trigger fires, or with none, in the brief."""
    from dreaming.reminders.given import day_from, triggers_from

    given = triggers_from(command=on_command, error=on_error, path=on_path, topic=on_topic, stop=stop)
    last_day, backend = day_from(until), connect(project, writes=True)
    change = backend.remember(text, pin=pin, kind=kind, personal=personal, triggers=given, until=last_day)
    answer(change, as_json, show.change)
    if given and change.state == State.APPLIED and not as_json:
        show.when_told(backend.memory(change.memory_id))
    beside_others = change.state == State.APPLIED and change.op == "add" and change.targets
    disputed = beside_others and any(change.memory_id in one.targets for one in backend.proposals().items)
    if change.state == State.PENDING or disputed:
        note("A question waits for a reviewer in `dreaming review`.")


@app.command()
def edit(memory_id: Id, text: Text, project: Project = None, as_json: Json = False) -> None:
    """Reword a memory."""
    answer(connect(project, holding=memory_id, writes=True).edit(memory_id, text), as_json, show.change)


def _marking(name: str, mark: Mark, help: str) -> None:
    @app.command(name, help=help)
    def command(memory_id: Id, project: Project = None, as_json: Json = False) -> None:
        answer(connect(project, holding=memory_id, writes=True).mark(memory_id, mark), as_json, show.change)


_marking("forget", "forget", "Retract a memory. It stays out, also reworded, until you remember or reinstate it.")
_marking("reinstate", "restore", "Make a forgotten, archived or superseded memory active again.")
_marking("pin", "pin", "Keep a memory hot, and let nothing change it unasked.")
_marking("unpin", "unpin", "Let a pinned memory change like any other.")
