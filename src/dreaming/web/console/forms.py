"""The routes that take a form. Each makes one call, and tells the next page what it did."""

import json
from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel, Json

from dreaming.errors import BadInput, Conflict
from dreaming.jobs import retries
from dreaming.records import Change, Decided
from dreaming.vocabulary import Access, Decision, Kind, Mark, Op, State
from dreaming.web.console import queries
from dreaming.web.console.labels import counted, label
from dreaming.web.console.rendering import PageRoute
from dreaming.web.console.viewer import Acting, Name, Result, Text, Undo, Viewer

router = APIRouter(route_class=PageRoute)
Version = Annotated[int, Form()]

_DECIDED = {"approve": "Approved", "reject": "Rejected", "keep-both": "Kept both sides of"}
_PROBLEMS_SHOWN = 4
_CHANGED = {
    Op.ADD: "Added {}.",
    Op.REINFORCE: "{} is remembered already, so this counts as more evidence.",
    Op.FORGET: "Forgot {}. It stays out, also reworded.",
    Op.ARCHIVE: "Archived {}.",
    Op.RESTORE: "Restored {}.",
    Op.PIN: "Pinned {}.",
    Op.UNPIN: "Unpinned {}.",
    Op.EDIT: "Saved {}.",
    Op.RESCOPE: "Changed whom {} is for.",
}


class SettingsForm(BaseModel):
    policy: str = ""
    daily_tokens: str = ""
    schedule: str = ""
    timezone: str = ""
    shown: Json[dict[str, str]] = {}
    """The values that the page showed. Only a field that differs from its own is saved."""


@router.post("/review")
def review(
    viewer: Acting,
    decision: Annotated[Decision, Form()],
    ids: Annotated[list[Name], Form(default_factory=list, max_length=1000)],
    text: Text = "",
    shown: Text = "",
    reason: Text = "",
    back: Text = "",
) -> Response:
    """`text` is a card's edit box, and `shown` is what that held before the reviewer typed."""
    if not ids:
        raise BadInput("Select at least one proposal first.")
    reworded = text.split() != shown.split()
    if reworded and (not text.strip() or len(ids) > 1):
        raise BadInput("Write the new wording, for one proposal at a time.")
    decided = viewer.backend.decide_many(ids, decision, text=text.replace("\r\n", "\n") * reworded, note=reason)
    if decided.refused and reworded:  # Going back would lose what was typed.
        raise Conflict(decided.refused[ids[0]])
    return viewer.done(_decided(decided, decision), back)


@router.post("/memory")
def remember(viewer: Acting, kind: Annotated[Kind, Form()], text: Text = "", back: Text = "") -> Response:
    return viewer.done(_changed(viewer.backend.remember(text.replace("\r\n", "\n"), kind=kind)), back)


@router.post("/memory/{id}/edit")
def edit(viewer: Acting, id: str, version: Version, text: Text = "", back: Text = "") -> Response:
    return viewer.done(_changed(viewer.backend.edit(id, text.replace("\r\n", "\n"), version=version)), back)


@router.post("/memory/{id}/scope")
def rescope(viewer: Acting, id: str, version: Version, user: Text = "", agent: Text = "", back: Text = "") -> Response:
    change = viewer.backend.rescope(id, user.strip() or None, agent.strip() or None, version=version)
    return viewer.done(_changed(change), back)


@router.post("/memory/{id}/{mark}")
def mark_memory(viewer: Acting, id: str, mark: Mark, version: Version, back: Text = "") -> Response:
    return viewer.done(_changed(viewer.backend.mark(id, mark, version=version)), back)


@router.post("/dropped/{id}/take-up")
def take_up(viewer: Acting, id: str, back: Text = "") -> Response:
    return viewer.done(_changed(viewer.backend.take_up(id)), back)


@router.post("/undo")
def undo(viewer: Acting, id: Annotated[Name, Form()], back: Text = "") -> Response:
    undone = viewer.backend.undo(id)
    message = f"Took back {_named(undone.changes, 'change')}."
    return viewer.done(Result(message=message, undo=Undo.of(undone.run_id, "Redo")), back)


@router.post("/nightly")
def nightly(viewer: Acting) -> Response:
    night = viewer.backend.nightly()
    result = Result(
        message=f"The pass made or proposed {counted(len(night.changes), 'change')}.",
        undo=Undo.of(night.run_id) if night.changes else None,
        problems=[night.error[:300]] if night.error else [],
    )
    return viewer.done(result, viewer.url(f"/runs/{night.run_id}"))


@router.post("/jobs/replay")
def replay(viewer: Acting, id: Text = "") -> Response:
    count = retries.replay(viewer.visit.runtime, viewer.project, viewer.visit.caller.name, id or None)
    viewer.request.app.state.wake()
    return viewer.done(Result(message=f"Queued {counted(count, 'job')} again."), viewer.url("/jobs"))


@router.post("/settings")
def change_settings(viewer: Acting, form: Annotated[SettingsForm, Form()]) -> Response:
    backend, before = viewer.visit.project(Access.ADMIN, viewer.project), _own_settings(viewer)
    typed = {name: text.strip() for name, text in form.model_dump(exclude={"shown"}).items()}
    changed = {name: text for name, text in typed.items() if text not in (form.shown.get(name, ""), before[name])}
    if moved := next((name for name in changed if before[name] != form.shown.get(name, "")), None):
        now = before[moved] or "the server's"
        raise Conflict(f"Somebody has set the {label(moved).lower()} to {now} since. Nothing was saved, so reload.")
    backend.configure(changed)
    after = {name: text for name, text in _own_settings(viewer).items() if name in changed}
    fields = {name: before[name] for name in changed} | {"shown": json.dumps(after)}
    saved = Result(message="Saved the settings.", undo=Undo(path="/settings", fields=fields))
    return viewer.done(saved if changed else Result(message="Nothing changed."), viewer.url("/settings"))


def _own_settings(viewer: Viewer) -> dict[str, str]:
    with viewer.read() as db:
        return queries.own_settings(db, viewer.project)


def _named(changes: list[Change], thing: str) -> str:
    return changes[0].id if len(changes) == 1 else counted(len(changes), thing)


def _decided(decided: Decided, decision: Decision) -> Result:
    problems = [why[:300] for why in decided.refused.values()]
    if len(problems) > _PROBLEMS_SHOWN:
        problems[_PROBLEMS_SHOWN:] = [f"{len(problems) - _PROBLEMS_SHOWN} more were left out."]
    if not decided.changes:
        return Result(message="Not done.", problems=problems)
    if decided.run_id is None:
        return Result(message="That was done already, so nothing changed.", problems=problems)
    message = f"{_DECIDED[decision]} {_named(decided.changes, 'proposal')}."
    return Result(message=message, undo=Undo.of(decided.run_id), problems=problems)


def _changed(change: Change) -> Result:
    if change.state == State.PENDING:
        return Result(message=f"{change.id} waits in the inbox. {change.hold}", undo=Undo.of(change.run_id))
    message = _CHANGED.get(change.op, "Added {} in place of an older memory.").format(change.memory_id)
    if change.signal == "person" and change.op == Op.REINFORCE:
        message = f"Confirmed {change.memory_id}."
    if change.signal == "person" and change.targets[1:]:  # What became of the others follows its first sentence.
        message += " " + change.reason.partition(". ")[2]
    return Result(message=message, undo=Undo.of(change.run_id))
