"""The application: its routers and its error handlers."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError

from dreaming.errors import DreamingError
from dreaming.runtime import Runtime
from dreaming.web import errors, memories, proposals, recall, upkeep


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(title="Dreaming", version=version("dreaming"))
    app.state.runtime = runtime
    app.add_exception_handler(DreamingError, errors.refusal)
    app.add_exception_handler(RequestValidationError, errors.invalid)
    app.include_router(memories.router)
    app.include_router(proposals.router)
    app.include_router(recall.router)
    app.include_router(upkeep.router)
    return app
