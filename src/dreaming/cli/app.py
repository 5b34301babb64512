"""The table of commands, and how errors become exit codes."""

import logging
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from dreaming.cli import (
    dreams,
    evaluating,
    hooks,
    init,
    login,
    memories,
    operating,
    projects,
    recall,
    review,
    service,
    sync,
    tokens,
    triggers,
    upkeep,
)
from dreaming.errors import BadInput, DreamingError

SECTIONS = {
    "Set up": "init login logout hooks mcp doctor",
    "Learn and recall": "dream remember recall nightly sync checkpoint resume",
    "Look and decide": "list show review history status",
    "Change memory": "edit trigger forget reinstate pin unpin undo purge",
    "Projects": "projects project",
    "Run a team server": "serve worker beat token jobs backup restore",
    "Measure": "backtest eval inspect",
}


class _InSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = {name: command for name, command in self.commands.items() if not command.hidden}
        for title, names in {**SECTIONS, "Other": " ".join(left)}.items():
            rows = [(f"{name:10}", left.pop(name).get_short_help_str(200)) for name in names.split() if name in left]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


app = typer.Typer(
    cls=_InSections,
    name="dreaming",
    help="Long-term memory for AI agents that a team can trust. Start with: dreaming init",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(init.app)
app.add_typer(login.app)
app.add_typer(dreams.app)
app.add_typer(memories.app)
app.add_typer(triggers.app)
app.add_typer(recall.app)
app.add_typer(review.app, name="review")
app.add_typer(sync.app)
app.add_typer(hooks.app, name="hooks")
app.add_typer(upkeep.app)
app.add_typer(projects.app, name="projects")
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


def run(arguments: list[str] | None = None) -> None:
    """Exit 0: done. 1: some work failed. 2: bad usage or input."""
    try:
        app(arguments, prog_name="dreaming")
    except DreamingError as error:
        from dreaming.cli.terminal import warn

        warn(f"Error: {error}")
        sys.exit(2 if isinstance(error, BadInput) else 1)
