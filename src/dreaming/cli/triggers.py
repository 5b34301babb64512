"""`trigger`: seeing and changing when a memory is told."""

from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli.options import Json, Project, connect, id_argument
from dreaming.cli.terminal import line, listing, note
from dreaming.errors import BadInput

if TYPE_CHECKING:
    from dreaming.records import Tried, Trigger

app = typer.Typer()
OnCommand = Annotated[
    list[str] | None, typer.Option(metavar="WORDS", help="Tell it on a command with these words, in this order.")
]
OnError = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Tell it when a command fails with this.")]
OnPath = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Tell it on an edit of such a file.")]
OnTopic = Annotated[list[str] | None, typer.Option(metavar="WORDS", help="Tell it on a prompt with all these words.")]
_EVENTS = {"command": "commands", "error": "results", "path": "edits", "topic": "prompts"}


@app.command()
def trigger(
    memory_id: Annotated[str, id_argument("A memory's id.")],
    on_command: OnCommand = None,
    on_error: OnError = None,
    on_path: OnPath = None,
    on_topic: OnTopic = None,
    stop: Annotated[bool | None, typer.Option("--stop/--no-stop", help="Refuse a session's first such call.")] = None,
    off: Annotated[bool | None, typer.Option("--off/--on", help="Switch them off, or on again.")] = None,
    only: Annotated[int | None, typer.Option(metavar="N", help="Change only the Nth of them.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show where they would fire, and change nothing.")] = False,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Show or change a memory's triggers, and where they would have fired in the latest sessions.

    Triggers that you give take the place of the ones that it has.
    """
    from dreaming.reminders.given import triggers_from

    given = triggers_from(command=on_command, error=on_error, path=on_path, topic=on_topic, stop=False)
    is_change = bool(given) or stop is not None or off is not None
    backend = connect(project, holding=memory_id, writes=is_change and not dry_run)
    memory = backend.memory(memory_id)
    wanted = _changed(memory.triggers, given, only, stop, off)
    tried = backend.try_triggers(memory_id, wanted).items
    change = backend.retrigger(memory_id, wanted, version=memory.version) if is_change and not dry_run else None
    listing(tried, as_json, lambda one: show(one, f"{tried.index(one) + 1}. "), "It has no trigger.")
    if is_change:
        note(f"Saved. `dreaming undo {change.id}` takes it back." if change else "Nothing was changed.")


def show(trigger: "Trigger", label: str = "") -> None:
    marks = "".join(f", {mark}" for mark in ("stops it once",) * trigger.stop + ("switched off",) * trigger.off)
    line(f"{label}On {trigger.on} ", (trigger.text, "bold"), marks, indent=2)
    if trigger.tried and trigger.tried.sessions:
        line((_history(trigger.on, trigger.tried), "dim"), indent=6)


def _history(on: str, tried: "Tried") -> str:
    failed = f"; {tried.failed} failed" if on == "command" and tried.fired else ""
    where = "".join(f"\nturn {one.turn} of {one.session_id}" for one in tried.examples)
    return (
        f"Would have fired in {tried.fired_sessions} of {tried.sessions} sessions, "
        f"on {tried.fired} of {tried.calls} {_EVENTS.get(on, 'events')}{failed}.{where}"
    )


def _changed(
    held: "list[Trigger]", given: "list[Trigger]", only: int | None, stop: bool | None, off: bool | None
) -> "list[Trigger]":
    from dreaming.triggers.telling import STOPPABLE

    if only is not None and not 1 <= only <= len(held):
        raise BadInput(f"It has {len(held)} triggers, so there is no number {only}.")
    start, end = (0, len(held)) if only is None else (only - 1, only)
    chosen = given or held[start:end]
    if stop and not any(one.on in STOPPABLE for one in chosen):
        raise BadInput("Only a command or an edit can be stopped. Give --on-command or --on-path as well.")
    values = {name: value for name, value in (("stop", stop), ("off", off)) if value is not None}
    changed = [one.model_copy(update=values | ({} if one.on in STOPPABLE else {"stop": False})) for one in chosen]
    return [*held[:start], *changed, *held[end:]]
