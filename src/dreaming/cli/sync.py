"""`sync`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, project_here
from dreaming.cli.terminal import answer, line, warn
from dreaming.errors import BadInput
from dreaming.vocabulary import State

if TYPE_CHECKING:
    from dreaming.client.sync import Synced
    from dreaming.files.folder import Folder
    from dreaming.settings import Settings

app = typer.Typer()
_SHOWN = 20


@app.command()
def sync(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A repository, or Claude Code's auto-memory folder.")
    ] = Path(),
    project: Project = None,
    share_logs: Annotated[
        bool, typer.Option("--share-logs", help="Let git see WORKLOG.md and the daily logs, which tell of your work.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write memory to a folder's Markdown files, and read back what people wrote there.

    Dreaming owns one marked block in each file. Lines that you edit, add or delete in it become your changes.
    The text around it is never changed, and is imported as hand-written memories.
    """
    from dreaming.client.sync import sync
    from dreaming.files.folder import Folder
    from dreaming.settings import Settings

    settings, files = Settings.load(), Folder(folder)
    backend = connect(_project_of(settings, files) if project is None else project, writes=True)
    synced = sync(backend, files, shared=bool(settings.url), share_logs=share_logs)
    for text in (*synced.notes, *(f"Error: {error}" for error in synced.errors)):
        warn(text)
    answer(synced, as_json, lambda _: _show(synced, backend.project))
    raise typer.Exit(bool(synced.errors))


def _project_of(settings: "Settings", files: "Folder") -> str:
    """An auto-memory folder lies beside the sessions of its repository."""
    from dreaming.client.checkouts import Checkouts
    from dreaming.files.folder import is_in_claude_projects
    from dreaming.places import auto_memory_of
    from dreaming.transcripts.opening import cwd_of

    if not is_in_claude_projects(files.path):
        return project_here(settings, files.path)
    if cwd := next(filter(None, map(cwd_of, sorted(files.path.parent.glob("*.jsonl")))), None):
        return Checkouts(settings).of_session(cwd, None)[0]
    if auto_memory_of(Path.cwd()).parent.name == files.path.parent.name:
        return project_here(settings)
    raise BadInput(f"Nothing tells which repository {files.path} belongs to. Name it with --project.")


def _show(synced: "Synced", project: str) -> None:
    changes = synced.changes
    states = Counter(change.state for change in changes)
    show.changes(sorted(changes, key=lambda change: (change.state != State.PENDING, not change.targets))[:_SHOWN])
    if len(changes) > _SHOWN:
        line((f"and {len(changes) - _SHOWN} more", "dim"), indent=2)
    for path in synced.written:
        line(("wrote" if Path(path).exists() else "removed", "green"), "  ", path, indent=2)
    counts = f"{states[State.APPLIED]} applied, {states[State.PENDING]} pending. Files written: {len(synced.written)}."
    line((f"Project {project}. Changes: {counts}", "bold"))
    if changes:
        line(f"`dreaming undo {changes[-1].run_id}` takes the changes back.")
