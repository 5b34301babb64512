"""The application: its routers and its error handlers."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline

from dreaming.errors import DreamingError
from dreaming.runtime import Runtime
from dreaming.web import bodies, errors, files, health, jobs, memories, proposals, recall, traffic, upkeep, webhook
from dreaming.web.console import routes as console


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPIOffline(title="Dreaming", version=version("dreaming"), redoc_url=None)
    app.state.runtime = runtime
    app.state.wake = lambda: None  # `serve` puts its workers' bell here.
    app.add_middleware(bodies.BodyLimit)
    app.add_middleware(traffic.Traffic)
    app.add_exception_handler(DreamingError, errors.refusal)
    app.add_exception_handler(RequestValidationError, errors.invalid)
    app.include_router(webhook.router)
    app.include_router(health.router)
    app.include_router(memories.router)
    app.include_router(proposals.router)
    app.include_router(recall.router)
    app.include_router(files.router)
    app.include_router(upkeep.router)
    app.include_router(jobs.router)
    app.include_router(console.router)
    return app
