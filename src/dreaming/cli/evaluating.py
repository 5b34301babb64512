"""`eval` and `backtest`."""

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli.options import Json, Offline, Project
from dreaming.cli.terminal import answer, note
from dreaming.errors import BadInput

if TYPE_CHECKING:
    from dreaming.evaluation.answers import Recorder
    from dreaming.settings import Settings

app = typer.Typer()
Answers = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save each model answer here, and reuse those that it holds.")
]


class Form(StrEnum):
    LESSONS = "lessons"
    PAIRS = "pairs"
    SEQUENCES = "sequences"


@app.command("eval")
def evaluate(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Labelled data. Default: the small model-written set.")
    ] = None,
    only: Annotated[list[Form] | None, typer.Option(help="Only this form. May be repeated.")] = None,
    files: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only the files that match. May be repeated.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="A fixed sample of N cases of each form.")
    ] = None,
    offline: Offline = False,
    answers: Answers = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use the answers saved here, and call no model.")
    ] = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Score a model, a prompt or the offline rules on labelled sessions. Your memory is not touched."""
    from dreaming.cli import scorecard
    from dreaming.evaluation.run import SAMPLE, Subset, evaluate
    from dreaming.settings import Settings

    settings = Settings.load()
    chat = _model(settings, offline, answers, replay)
    if folder is None:
        note("Using the built-in set, which is small, model-written and model-labelled.")
    result = evaluate(folder or SAMPLE, Subset(only or (), files or (), limit), settings, chat, note)
    answer(result, as_json, scorecard.evaluation)
    raise typer.Exit(1 if result.failed else 0)


@app.command()
def backtest(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Transcript files or folders.", readable=False)
    ],
    offline: Offline = False,
    answers: Answers = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Replay past sessions, and show the failures and corrections that memory would have known about.

    Your memory is not touched. Without --project, each session goes to the project of the folder that it ran in.
    """
    from dreaming.cli import scorecard
    from dreaming.evaluation.backtest import Replay
    from dreaming.evaluation.scratch import Scratch
    from dreaming.settings import Settings

    settings = Settings.load()
    with closing(Scratch(settings, _model(settings, offline, answers, None))) as scratch:
        result = Replay(scratch, project, note).run(paths)
    answer(result, as_json, scorecard.backtest)
    raise typer.Exit(1 if result.failed else 0)


def _model(settings: "Settings", offline: bool, answers: Path | None, replay: Path | None) -> "Recorder | None":
    from dreaming.evaluation.answers import Recorder

    chosen = [name for name, on in {"--offline": offline, "--answers": answers, "--replay": replay}.items() if on]
    if len(chosen) > 1:
        raise BadInput(f"Choose one of {' and '.join(chosen)}.")
    if replay:
        return Recorder(settings, replay, replay=True)
    if answers and settings.offline:
        raise BadInput("--answers needs a model: set OPENAI_API_KEY or OPENAI_BASE_URL. `eval --replay` needs none.")
    if offline or settings.offline:
        note("Running offline: lessons are found by rules, not by a model.")
        return None
    return Recorder(settings, answers)
