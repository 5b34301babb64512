"""The table of commands, and how errors become exit codes."""

import logging
import sys

import typer

from dreaming.cli import (
    dreams,
    evaluating,
    hooks,
    memories,
    operating,
    recall,
    review,
    service,
    sync,
    tokens,
    triggers,
    upkeep,
)
from dreaming.errors import BadInput, DreamingError

app = typer.Typer(
    name="dreaming",
    help="Long-term memory for AI agents that a team can trust. Start with: dreaming dream PATH",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(dreams.app)
app.add_typer(memories.app)
app.add_typer(triggers.app)
app.add_typer(recall.app)
app.add_typer(review.app, name="review")
app.add_typer(sync.app)
app.add_typer(hooks.app, name="hooks")
app.add_typer(upkeep.app)
app.add_typer(evaluating.app)
app.add_typer(service.app)
app.add_typer(operating.app)
app.add_typer(operating.jobs, name="jobs")
app.add_typer(tokens.app, name="token")


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"dreaming {version('dreaming')}")
        raise typer.Exit


@app.callback()
def _root(
    _: bool = typer.Option(False, "--version", callback=_version, is_eager=True, help="Show the version."),
) -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)


def run() -> None:
    """Exit 0: done. 1: some work failed. 2: bad usage or input."""
    try:
        app(prog_name="dreaming")
    except DreamingError as error:
        from dreaming.cli.terminal import warn

        warn(f"Error: {error}")
        sys.exit(2 if isinstance(error, BadInput) else 1)
