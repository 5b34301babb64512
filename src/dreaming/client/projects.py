"""What is asked of a store as a whole: its projects, and what an id names. The store is here or on a server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from dreaming.client.server import PATIENT, TIMEOUT, Server
from dreaming.records import Named, Page, ProjectSummary
from dreaming.scope import check_name
from dreaming.settings import Settings

if TYPE_CHECKING:
    from dreaming.runtime import Runtime


def list_projects(settings: Settings, timeout: float = TIMEOUT) -> list[ProjectSummary]:
    if settings.url:
        server = Server.of(settings, timeout)
        return server.parse(Page[ProjectSummary], server.get("/v1/projects")).items
    from dreaming.store import projects

    with _opened(settings) as runtime, runtime.store.read() as db:
        return projects.summaries(db)


def find_id(settings: Settings, start: str, project: str | None = None) -> Named:
    if settings.url:
        server = Server.of(settings)
        return server.parse(Named, server.get("/v1/ids", start=start, project=project))
    from dreaming.store.lookup import identify
    from dreaming.store.projects import current_name

    with _opened(settings) as runtime, runtime.store.read() as db:
        return identify(db, start, [] if project is None else [current_name(db, check_name("project", project))])


def merge_projects(settings: Settings, source: str, target: str) -> ProjectSummary:
    if settings.url:
        server, body = Server.of(settings), {"source": source, "target": target}
        return server.parse(ProjectSummary, server.post("/v1/projects/merge", body, timeout=PATIENT))
    with _opened(settings) as runtime:
        return merge_in_store(runtime, source, target, settings.with_user().user)


def merge_in_store(runtime: "Runtime", source: str, target: str, actor: str) -> ProjectSummary:
    from dreaming.store import projects
    from dreaming.store.merging import merge

    with runtime.store.read() as db:
        target = projects.current_name(db, check_name("project", target))
    with runtime.ledger(target, "merge", actor) as ledger:
        merge(ledger, check_name("project", source))
        return projects.summaries(ledger.db, [target])[0]


@contextmanager
def _opened(settings: Settings) -> Iterator["Runtime"]:
    from dreaming.runtime import Runtime

    runtime = Runtime.open(settings)
    with closing(runtime.store):
        yield runtime
