"""The commands that run the service."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Jobs at once, when there is no Redis.")] = 4,
) -> None:
    """Serve the webhook, the HTTP API and the console. Without Redis, it runs the jobs too."""
    from dreaming.runtime import Runtime
    from dreaming.web import server

    server.serve(Runtime.open(), host, port, concurrency)


@app.command()
def worker(
    concurrency: Annotated[int, typer.Option(min=1, max=256, help="Jobs at once, each on a thread.")] = 8,
) -> None:
    """Run jobs with Celery, woken through DREAMING_REDIS_URL. Start as many workers as you need."""
    from dreaming.worker.main import run_worker

    raise typer.Exit(run_worker(concurrency))


@app.command()
def beat() -> None:
    """Run Celery beat, which has the workers take back expired leases and start nightly passes on time."""
    from dreaming.worker.main import run_beat

    run_beat()
