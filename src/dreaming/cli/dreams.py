"""`dream` and `inspect`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dreaming.cli.options import Json, Offline, Project
from dreaming.cli.terminal import line, note, print_json, warn

if TYPE_CHECKING:
    from dreaming.transcripts.model import Transcript

app = typer.Typer()
_COLOURS = {"human": "green", "assistant": "cyan", "tool": "blue", "injected": "dim"}


@app.command()
def dream(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Transcript files or folders.", readable=False)
    ] = None,
    offline: Offline = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be learned, and change no memory.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Dream sessions afresh, as with a new model. People's decisions stay.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before a large backfill.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Learn from finished sessions.

    With no PATH: this repository's past sessions, wherever the agents keep them, and stored
    sessions that could not be dreamed before. A large backfill shows its estimated cost and asks first,
    and any backfill ends with a nightly pass, which finds what recurs.

    Without --project, each session goes to the project of the folder that it ran in.
    """
    from dreaming.cli.backfill import Backfill

    with closing(Backfill(project, offline=offline, dry_run=dry_run, again=again, as_json=as_json)) as backfill:
        if paths:
            backfill.take(paths)
        else:
            backfill.take_past(yes=yes)
        raise typer.Exit(backfill.dream())


@app.command()
def inspect(
    path: Annotated[Path, typer.Argument(help="A transcript file or folder.", readable=False)],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show what is read from a transcript: each turn and its speaker, redacted. Stores nothing."""
    from dreaming.transcripts.gather import Found, gather

    sessions, failed = [], False
    for item in gather([path]):
        if isinstance(item, Found):
            for warning in item.transcript.warnings:
                warn(warning)
            sessions.append(_inspected(item.transcript))
        elif item.passed_over:
            note(f"Passed over: {item.error}")
        else:
            failed = True
            warn(f"Error: {item.error}")
    if not as_json:
        _show_turns(sessions)
    elif sessions:
        print_json(sessions)
    raise typer.Exit(0 if not failed else 1 if sessions else 2)


def _inspected(transcript: "Transcript") -> dict[str, Any]:
    turns = [
        {"role": turn.role, "text": turn.full_text, "failed": turn.failed, "at": turn.at} for turn in transcript.turns
    ]
    about = {name: getattr(transcript, name) for name in ("id", "format", "agent", "cwd", "warnings")}
    return about | {"turns": turns}


def _show_turns(sessions: list[dict[str, Any]]) -> None:
    for session in sessions:
        line((f"Session {session['id']}", "bold"), (f"  {session['format']}, {len(session['turns'])} turns", "dim"))
        for number, turn in enumerate(session["turns"]):
            words = " ".join(turn["text"][:2000].split())
            words = words if len(words) <= (limit := 600 if turn["role"] == "human" else 160) else words[:limit] + "..."
            label = (f"{turn['role']} failed", "red") if turn["failed"] else (turn["role"], _COLOURS[turn["role"]])
            line((f"{number:4} ", "dim"), label, "  ", words)
