"""Commands on a project as a whole: the nightly pass, its history, undo, purge and its settings."""

from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, id_argument, identify, project_here
from dreaming.cli.terminal import answer, line, listing, note, warn
from dreaming.errors import BadInput

app = typer.Typer()
_BACK = ' "" goes back to the default.'


@app.command()
def nightly(
    repo: Annotated[Path | None, typer.Option(metavar="DIR", help="Check memories against this checkout.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="Act as if it were this date (ISO 8601).")] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Consolidate now: merge repeats, find contradictions and patterns, flag what is stale, let the unused fade."""
    from dreaming.repo.survey import survey
    from dreaming.settings import Settings

    when = _moment(as_of) if as_of else None
    facts = survey(repo, when or datetime.now(UTC)) if repo else None
    backend = connect(project or project_here(Settings.load(), repo), writes=True)
    result = backend.nightly(facts=facts, as_of=when)
    answer(result, as_json, lambda night: line(night.report))
    if result.error:
        warn(f"Error: {result.error}")
        raise typer.Exit(1)
    if result.changes:
        note(f"To take it all back: dreaming undo {result.run_id}")


@app.command()
def history(
    about: Annotated[str | None, id_argument("Only this memory, change or run.", "[ID]")] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many steps.")] = 50,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show who changed what, newest first."""
    steps = connect(project, holding=about).history(about, limit=limit).items
    listing(steps, as_json, show.step, "There is no history yet.")


@app.command()
def undo(
    wanted: Annotated[str, id_argument("A change or a run.")],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Take back a change or a whole run. It refuses to overwrite later work."""
    result = connect(project, holding=wanted, writes=True).undo(wanted)
    answer(result, as_json, lambda undone: show.changes(undone.changes))
    note(f"To redo it: dreaming undo {result.run_id}")


@app.command()
def purge(
    session: Annotated[str | None, typer.Option(metavar="ID", help="Erase this session.")] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="Erase this user from the project.")] = None,
    memory: Annotated[str | None, typer.Option(metavar="ID", help="Erase this memory with its history.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Erase the whole project.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Erase a memory, a session, a user or a project for good, and revisit what rested on it."""
    from dreaming.hooks.refresh import drop_copies
    from dreaming.settings import Settings

    if sum(one is not None for one in (memory, session, user)) + everything != 1:
        raise BadInput("Say what to erase, with exactly one of --memory ID, --session ID, --user NAME and --all.")
    memory = memory and identify(memory, project).id
    backend = connect(project, holding=memory, writes=True)
    if not yes:
        what = "everything" if everything else repr(memory or session or user)
        typer.confirm(f"Erase {what} from project {backend.project!r}? This cannot be undone.", abort=True, err=True)
    purged = backend.purge(session_id=session, user=user, memory_id=memory)
    drop_copies(Settings.load())
    answer(purged, as_json, lambda done: show.changes(done.changes))
    note(f"Erased {purged.sessions} sessions and {purged.entries} memories.")
    for sentence in purged.remains:
        note(sentence)


@app.command("project")
def project_(
    policy: Annotated[str | None, typer.Option(help=f"auto or review.{_BACK}")] = None,
    daily_tokens: Annotated[str | None, typer.Option(metavar="N", help=f"The daily budget.{_BACK}")] = None,
    schedule: Annotated[str | None, typer.Option(metavar="CRON", help=f"When the nightly pass runs.{_BACK}")] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help=f"The schedule's time zone.{_BACK}")] = None,
    repo: Annotated[str | None, typer.Option(metavar="DIR", help="The checkout that every night checks.")] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show or set a project's own settings."""
    given = {"policy": policy, "daily_tokens": daily_tokens, "schedule": schedule, "timezone": timezone, "repo": repo}
    choices = {name: text for name, text in given.items() if text is not None}
    chosen = connect(project, writes=bool(choices)).configure(choices)
    answer(chosen, as_json, lambda found: line("\n".join(f"{name}: {value}" for name, value in found)))


def _moment(text: str) -> datetime:
    """A bare date means its end, so that the day's sessions count."""
    try:
        moment = (
            datetime.combine(date.fromisoformat(text), time.max) if len(text) <= 10 else datetime.fromisoformat(text)
        )
    except ValueError as error:
        raise BadInput(f"--as-of {text!r} is not a date. Write it as 2026-12-31.") from error
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
