"""The application: its routers and its error handlers."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline

from dreaming.errors import DreamingError
from dreaming.runtime import Runtime
from dreaming.web import bodies, errors, health, jobs, operations, traffic, upkeep, webhook
from dreaming.web.console import routes as console
from dreaming.web.console.rendering import unknown_address


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPIOffline(title="Dreaming", version=version("dreaming"), redoc_url=None)
    app.state.runtime = runtime
    app.state.rate_limit = traffic.RateLimit(runtime.settings.requests_per_minute)
    app.state.wake = lambda: None  # `serve` puts here what starts a queued job.
    app.add_middleware(bodies.BodyLimit)
    app.add_middleware(traffic.Traffic)
    app.add_exception_handler(DreamingError, errors.refusal)
    app.add_exception_handler(RequestValidationError, errors.invalid)
    app.add_exception_handler(404, unknown_address)
    app.add_exception_handler(405, unknown_address)
    for routes in (webhook, health, operations, upkeep, jobs, console):
        app.include_router(routes.router)
    return app
