"""Commands for whoever looks after a store: status, doctor, backup, restore and failed jobs."""

import os
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, every, id_argument
from dreaming.cli.terminal import answer, line, listing, note
from dreaming.errors import BadInput, NotFound

if TYPE_CHECKING:
    from dreaming.client.server import Server
    from dreaming.ops.backup import Manifest
    from dreaming.ops.doctor import Check
    from dreaming.records import Job, Page, ProjectStatus
    from dreaming.runtime import Runtime
    from dreaming.settings import Settings

app = typer.Typer()
OneProject = Annotated[str | None, typer.Option(metavar="NAME", help="Only this project. Default: all.")]
Archive = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a zip archive.")]
jobs = typer.Typer(help="List failed jobs, and replay them.", no_args_is_help=True)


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
    empty = "There are no projects yet." if project is None else f"There is no project {project!r} yet."
    listing(found, as_json, _show_status, empty)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Try the store, the model (one small request) and this repository's hooks, and say how to mend each."""
    from dreaming.hooks.checkup import examine_hooks
    from dreaming.ops.doctor import examine
    from dreaming.settings import Settings

    settings = Settings.load()
    checks = examine(settings) + examine_hooks(settings, Path.cwd())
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
    return Server.of(settings) if settings.url else None


def own_settings() -> "Settings":
    """For a command that needs the database itself, and must not be taken to have acted on a team server."""
    from dreaming.settings import Settings

    settings = Settings.load()
    has_store = settings.database_url or (settings.home / "dreaming.db").exists()
    if settings.url and (os.environ.get("DREAMING_URL", "").strip() or not has_store):
        raise BadInput(
            f"This command works on the store itself, and you use {settings.place}. "
            "Run it on the server, with DREAMING_URL unset."
        )
    own = replace(settings, url="")
    note(f"This works on {own.place}" + (f", not on {settings.place}." if settings.url else "."))
    return own


def own_runtime() -> "Runtime":
    from dreaming.runtime import Runtime

    return Runtime.open(own_settings())


def only(project: str | None) -> list[str]:
    from dreaming.scope import check_name

    return [] if project is None else [check_name("project", project)]


def _show_status(one: "ProjectStatus") -> None:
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
    width = max(len(check.name) for check in checks) + 2
    for check in checks:
        line(("ok    ", "green") if check.ok else ("FAILED", "red"), f"  {check.name:<{width}}", check.detail)
        if check.remedy:
            line((check.remedy, "dim" if check.ok else "yellow"), indent=8 + width)


def _contents(manifest: "Manifest") -> str:
    return ", ".join(f"{manifest.rows[name]:,} {name}" for name in ("projects", "sessions", "memories"))


def _when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "never"


@jobs.command()
def failed(project: OneProject = None, as_json: Json = False) -> None:
    """List the jobs that ran out of attempts, each with its last error. Their sessions are kept."""
    found = list(every(partial(_failed_page, project)))
    listing(found, as_json, show.job, "No job has failed.")
    if found:
        note("To try them again: dreaming jobs replay --all")


@jobs.command()
def replay(
    job: Annotated[str | None, id_argument("A failed or paused job.", "[ID]")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every failed or paused job.")] = False,
    project: OneProject = None,
    as_json: Json = False,
) -> None:
    """Queue failed or paused jobs again, for `serve` or a worker to run."""
    from dreaming.settings import Settings

    if (job is not None) == everything:
        raise BadInput("Give either a job's id or --all. See `dreaming jobs failed`.")
    count = _replay(job, project)
    answer({"replayed": count}, as_json, lambda _: line(f"Jobs queued again: {count}."))
    note(f"They are in {Settings.load().place}.")


def _failed_page(project: str | None, cursor: str | None) -> "Page[Job]":
    from dreaming.records import Job, Page
    from dreaming.runtime import Runtime
    from dreaming.store import jobs as queue

    if server := team_server():
        return Page[Job].model_validate(server.get("/v1/jobs/failed", project=project, limit=1000, cursor=cursor))
    with Runtime.open().store.read() as db:
        return queue.failed(db, only(project), limit=1000, cursor=cursor)


def _replay(job_id: str | None, project: str | None) -> int:
    """With no id, every failed or paused job."""
    from dreaming.runtime import Runtime, utc_now
    from dreaming.scope import check_name
    from dreaming.store import jobs as queue

    if server := team_server():
        if job_id is None:
            return int(server.post("/v1/jobs/replay", {"project": project})["replayed"])
        path = f"/v1/jobs/{quote(check_name('id', job_id), safe='')}"
        _check_project(server.get(path)["project"], project)
        server.post(f"{path}/replay", {})
        return 1
    with Runtime.open().store.write() as db:
        if job_id is None:
            return queue.replay_all(db, only(project), utc_now())
        _check_project(queue.find(db, job_id).project, project)
        queue.replay(db, job_id, utc_now())
    return 1


def _check_project(actual: str, named: str | None) -> None:
    if named not in (None, actual):
        raise NotFound(f"That job belongs to project {actual}, not to {named}.")
