"""The commands that run the service."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    concurrency: Annotated[
        int, typer.Option(min=1, max=256, help="Jobs at once, when there is no Redis.")
    ] = 4,
) -> None:
    """Serve the webhook, the HTTP API and the console. Without Redis, it runs the jobs too."""
    from dreaming.runtime import Runtime
    from dreaming.web import server

    server.serve(Runtime.open(), host, port, concurrency)
