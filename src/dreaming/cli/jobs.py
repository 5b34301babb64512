"""Commands on jobs that failed."""

from functools import partial
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from dreaming.cli.operating import OneProject, only, team_server
from dreaming.cli.options import Json, every
from dreaming.cli.terminal import answer, line, note
from dreaming.errors import BadInput, NotFound

if TYPE_CHECKING:
    from dreaming.records import Job, Page

app = typer.Typer(help="List failed jobs, and replay them.", no_args_is_help=True)


@app.command()
def failed(project: OneProject = None, as_json: Json = False) -> None:
    """List the jobs that ran out of attempts, each with its last error. Their sessions are kept."""
    jobs = list(every(partial(_failed_page, project)))
    answer(jobs, as_json, _show)
    note("To try them again: dreaming jobs replay --all" if jobs else "No job has failed.")


@app.command()
def replay(
    job: Annotated[str | None, typer.Argument(metavar="[ID]", help="A failed or paused job.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every failed or paused job.")] = False,
    project: OneProject = None,
    as_json: Json = False,
) -> None:
    """Queue failed or paused jobs again, for `serve` or a worker to run."""
    if (job is not None) == everything:
        raise BadInput("Give either a job's id or --all. See `dreaming jobs failed`.")
    count = _replay_all(project) if job is None else _replay(job, project)
    answer({"replayed": count}, as_json, lambda _: line(f"Jobs queued again: {count}."))


def _failed_page(project: str | None, cursor: str | None) -> "Page[Job]":
    from dreaming.records import Job, Page
    from dreaming.runtime import Runtime
    from dreaming.store import jobs as queue

    if server := team_server():
        return Page[Job].model_validate(server.get("/v1/jobs/failed", project=project, limit=1000, cursor=cursor))
    with Runtime.open().store.read() as db:
        return queue.failed(db, only(project), limit=1000, cursor=cursor)


def _replay_all(project: str | None) -> int:
    from dreaming.runtime import Runtime, utc_now
    from dreaming.store import jobs as queue

    if server := team_server():
        return int(server.post("/v1/jobs/replay", {"project": project})["replayed"])
    with Runtime.open().store.write() as db:
        return queue.replay_all(db, only(project), utc_now())


def _replay(job_id: str, project: str | None) -> int:
    from dreaming.runtime import Runtime, utc_now
    from dreaming.scope import check_name
    from dreaming.store import jobs as queue

    if server := team_server():
        path = f"/v1/jobs/{quote(check_name('id', job_id), safe='')}"
        _check_project(server.get(path)["project"], project)
        server.post(f"{path}/replay", {})
        return 1
    with Runtime.open().store.write() as db:
        _check_project(queue.find(db, job_id).project, project)
        queue.replay(db, job_id, utc_now())
    return 1


def _check_project(actual: str, named: str | None) -> None:
    if named not in (None, actual):
        raise NotFound(f"That job belongs to project {actual}, not to {named}.")


def _show(jobs: "list[Job]") -> None:
    for job in jobs:
        what = f"session {job.session_id}" if job.session_id else "nightly pass"
        line((job.id, "dim"), f"  {job.project}, {what}, attempts: {job.attempts}")
        line((job.error or "", "red"), indent=4)
