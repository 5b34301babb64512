"""`review`: the proposals that wait for a person."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from dreaming.cli import show
from dreaming.cli.options import Json, Project, connect, every, id_argument
from dreaming.cli.proposal import proposal
from dreaming.cli.terminal import answer, line, listing, note, print_json, warn
from dreaming.cli.walk import Walk, replaced
from dreaming.errors import BadInput, Conflict
from dreaming.memory.proposals import Risk, Selection, Source
from dreaming.vocabulary import Decision, Op

if TYPE_CHECKING:
    from dreaming.client.backend import Backend
    from dreaming.records import Change, Decided, DroppedLesson

app = typer.Typer()
Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="The proposals' ids.", show_default=False)]
All = Annotated[bool, typer.Option("--all", help="Every proposal that passes the filters, in place of ids.")]
Yes = Annotated[bool, typer.Option("--yes", help="With --all, do not ask first.")]
_FILTERS = "Filters"
ByOp = Annotated[Op | None, typer.Option("--op", help="Only this kind of change.", rich_help_panel=_FILTERS)]
ByRisk = Annotated[Risk | None, typer.Option(help="Only this risk.", rich_help_panel=_FILTERS)]
BySource = Annotated[Source | None, typer.Option(help="Only what this found.", rich_help_panel=_FILTERS)]
ByRun = Annotated[str | None, typer.Option(metavar="ID", help="Only this run's.", rich_help_panel=_FILTERS)]
ByWords = Annotated[str | None, typer.Option(metavar="WORDS", help="Only with these words.", rich_help_panel=_FILTERS)]
_MOST = 1000
"""A server takes this many proposals in one decision."""


@app.callback(invoke_without_command=True)
def walk(
    context: typer.Context,
    op: ByOp = None,
    risk: ByRisk = None,
    source: BySource = None,
    run: ByRun = None,
    search: ByWords = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Decide on the proposals that wait for a person. Alone, it walks through them one by one."""
    selection = Selection(op, risk, source, run, search)
    if context.invoked_subcommand:
        if project is not None or as_json or selection != Selection():
            raise typer.BadParameter(f"Put --project, --json and filters after `{context.invoked_subcommand}`.")
        return
    backend = connect(project)
    proposals = _waiting(backend, selection)
    if as_json:
        print_json(proposals)
    elif proposals:
        Walk(backend, proposals).run()


@app.command("list")
def list_(
    op: ByOp = None,
    risk: ByRisk = None,
    source: BySource = None,
    run: ByRun = None,
    search: ByWords = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List the pending proposals, riskiest first, each with the memory that it would replace."""
    backend = connect(project)
    proposals = _waiting(backend, Selection(op, risk, source, run, search))
    if as_json:
        print_json(proposals)
        return
    for change in proposals:
        proposal(change, replaced(backend, change))


@app.command()
def approve(
    ids: Ids = None,
    text: Annotated[str, typer.Option(help="Approve one proposal in these words instead.")] = "",
    everything: All = False,
    yes: Yes = False,
    op: ByOp = None,
    risk: ByRisk = None,
    source: BySource = None,
    run: ByRun = None,
    search: ByWords = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Apply proposals. Several are one run, which one undo takes back."""
    if text and len(ids or ()) != 1:
        raise BadInput("--text rewords one proposal, so give exactly one id.")
    _decide("approve", ids, everything, yes, Selection(op, risk, source, run, search), project, as_json, text=text)


@app.command()
def reject(
    ids: Ids = None,
    reason: Annotated[str, typer.Option(help="Why, for the history.")] = "",
    everything: All = False,
    yes: Yes = False,
    op: ByOp = None,
    risk: ByRisk = None,
    source: BySource = None,
    run: ByRun = None,
    search: ByWords = None,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Turn proposals down. A rejected lesson stays out, also reworded."""
    _decide("reject", ids, everything, yes, Selection(op, risk, source, run, search), project, as_json, reason=reason)


@app.command("keep-both")
def keep_both(ids: Ids = None, project: Project = None, as_json: Json = False) -> None:
    """Keep the new memory and the one that it would replace."""
    if not ids:
        raise BadInput("Give the id of at least one proposal.")
    _decide("keep-both", ids, False, False, Selection(), project, as_json)


@app.command()
def trial(project: Project = None, as_json: Json = False) -> None:
    """List the memories on trial, which are told only when their trigger fires."""
    backend = connect(project)
    found = [one for one in every(lambda cursor: backend.memories(cursor=cursor)) if one.trial]
    listing(found, as_json, show.memory, f"Nothing is on trial in project {backend.project}.")


@app.command()
def dropped(
    search: ByWords = None,
    limit: Annotated[int, typer.Option(min=1, max=_MOST, help="How many to list.")] = 50,
    project: Project = None,
    as_json: Json = False,
) -> None:
    """List the lessons that fell short of memory, newest first, each with the reason."""
    backend = connect(project)
    page = backend.dropped(search=search or "", limit=limit)
    listing(page.items, as_json, _show_dropped, f"No dropped lesson was found in project {backend.project}.")
    if page.next:
        note("There are older ones. Raise --limit, or give --search.")


@app.command("take-up")
def take_up(
    wanted: Annotated[str, id_argument("A dropped lesson's id, or that of a memory on trial.")],
    project: Project = None,
    as_json: Json = False,
) -> None:
    """Make a dropped lesson, or one on trial, a memory on your own word."""
    backend = connect(project, holding=wanted, writes=True)
    answer(backend.mark(wanted, "confirm") if wanted.startswith("m") else backend.take_up(wanted), as_json, show.change)


def _show_dropped(lesson: "DroppedLesson") -> None:
    line((lesson.id, "dim"), "  ", " ".join(lesson.text.split()))
    line((lesson.reason, "dim"), indent=4)


def _waiting(backend: "Backend", selection: Selection) -> list["Change"]:
    every_one = list(every(lambda cursor: backend.proposals(cursor=cursor)))
    found = [change for change in every_one if selection.holds(change)]
    if not every_one:
        note(f"Nothing waits in project {backend.project}.")
    elif not found:
        note(f"No proposal passes the filters. Waiting in project {backend.project}: {len(every_one)}.")
    return found


def _decide(
    decision: Decision,
    ids: list[str] | None,
    everything: bool,
    yes: bool,
    selection: Selection,
    project: str | None,
    as_json: bool,
    *,
    text: str = "",
    reason: str = "",
) -> None:
    if bool(ids) == everything or (ids and selection != Selection()):
        raise BadInput("Give either the proposals' ids, or --all with any filters.")
    backend = connect(project, holding=ids[0] if ids else None)
    if ids and len(ids) == 1:
        answer(backend.decide(ids[0], decision, text=text, note=reason), as_json, show.change)
    elif ids := ids or _confirmed(decision, _waiting(backend, selection), yes):
        decided = backend.decide_many(ids, decision, note=reason)
        answer(decided, as_json, _show)
        if decided.refused:
            raise Conflict(f"{len(decided.refused)} of {len(ids)} proposals were left out.")
    elif as_json:
        print_json({"run_id": None, "changes": [], "refused": {}})


def _confirmed(decision: Decision, proposals: list["Change"], yes: bool) -> list[str]:
    if len(proposals) > _MOST:
        raise BadInput(f"{len(proposals)} proposals pass, and one decision takes {_MOST}. Narrow the filters.")
    if proposals and not yes:
        for change in proposals:
            note(f"{change.op}, risk {change.risk}: {' '.join(change.text.split())}")
        warn(f"{decision.capitalize()} these {len(proposals)}? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise BadInput("Nothing was decided. Answer y, or add --yes.")
    return [change.id for change in proposals]


def _show(decided: "Decided") -> None:
    for change in decided.changes:
        show.change(change)
    for why in decided.refused.values():
        warn(why)
    if decided.run_id:
        note(f"`dreaming undo {decided.run_id}` takes all of it back.")
