"""Commands for whoever looks after a store: status, doctor, backup and restore."""

from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json
from dreaming.cli.terminal import answer, line, note

if TYPE_CHECKING:
    from dreaming.client.server import Server
    from dreaming.ops.backup import Manifest
    from dreaming.ops.doctor import Check
    from dreaming.records import ProjectStatus
    from dreaming.settings import Settings

app = typer.Typer()
OneProject = Annotated[str | None, typer.Option(metavar="NAME", help="Only this project. Default: all.")]
Archive = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip archive.")]


@app.command()
def status(project: OneProject = None, as_json: Json = False) -> None:
    """Show each project's queue, failures, spend and last success, and warn of work that achieves nothing."""
    from dreaming.ops.status import status as statuses
    from dreaming.records import Page, ProjectStatus
    from dreaming.runtime import Runtime

    if server := team_server():
        found = Page[ProjectStatus].model_validate(server.get("/v1/status", project=project)).items
    else:
        found = statuses(Runtime.open(), only(project))
    answer(found, as_json, _show_statuses)
    if not found:
        note("There are no projects yet." if project is None else f"There is no project {project!r} yet.")


@app.command()
def doctor(as_json: Json = False) -> None:
    """Try the database, Redis, the model (one small request) and the embedder, and say how to mend each."""
    from dreaming.ops.doctor import examine
    from dreaming.settings import Settings

    checks = examine(Settings.load())
    answer(checks, as_json, _show_checks)
    raise typer.Exit(0 if all(check.ok for check in checks) else 1)


@app.command()
def backup(file: Archive, as_json: Json = False) -> None:
    """Write the whole store to a new file. It is safe while the service runs."""
    from dreaming.ops.backup import back_up
    from dreaming.runtime import utc_now
    from dreaming.store.database import Store

    with closing(Store.at(own_settings())) as store:
        manifest = back_up(store, file, utc_now())
    answer(manifest, as_json, lambda made: line(f"Wrote {file}: {_contents(made)}."))


@app.command()
def restore(file: Archive, as_json: Json = False) -> None:
    """Load a backup into an empty store, on SQLite or PostgreSQL."""
    from dreaming.ops.backup import restore as load
    from dreaming.store.database import Store

    with closing(Store.at(own_settings())) as store:
        manifest = load(store, file)
    answer(manifest, as_json, lambda made: line(f"Restored {_contents(made)}, as of {_when(made.created_at)}."))


def team_server() -> "Server | None":
    from dreaming.client.server import Server
    from dreaming.settings import Settings

    settings = Settings.load()
    return Server(settings.url, settings.token) if settings.url else None


def own_settings() -> "Settings":
    """For a command that needs the database itself, and must not be taken to have acted on a team server."""
    from dreaming.errors import BadInput
    from dreaming.settings import Settings

    settings = Settings.load()
    if settings.url:
        raise BadInput("This command works on the store itself. Run it on the server, with DREAMING_URL unset.")
    return settings


def only(project: str | None) -> list[str]:
    from dreaming.scope import check_name

    return [] if project is None else [check_name("project", project)]


def _show_statuses(projects: "list[ProjectStatus]") -> None:
    for one in projects:
        oldest = f"; the oldest is from {_when(one.oldest_at)}" if one.oldest_at else ""
        rows = {
            "Jobs": f"{one.queued} queued, {one.running} running, {one.failed} failed{oldest}",
            "Last dream": _when(one.last_dream_at),
            "Last night": _when(one.last_night_at),
            "To review": str(one.pending),
            "Did it help": show.outcomes(one.outcomes),
            "Today": f"{show.cost(one.today)}; the budget is {one.daily_tokens:,} tokens",
            "In all": show.cost(one.total),
        }
        line((one.project, "bold"))
        for label, text in rows.items():
            line((f"{label:<12}", "dim"), text, indent=2)
        for warning in one.warnings:
            line((f"Warning: {warning}", "yellow"), indent=2)


def _show_checks(checks: "list[Check]") -> None:
    for check in checks:
        line(("ok    ", "green") if check.ok else ("FAILED", "red"), f"  {check.name:<10}", check.detail)
        if check.remedy:
            line((check.remedy, "dim" if check.ok else "yellow"), indent=18)


def _contents(manifest: "Manifest") -> str:
    return ", ".join(f"{manifest.rows[name]:,} {name}" for name in ("projects", "sessions", "memories"))


def _when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "never"
