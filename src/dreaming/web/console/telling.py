"""The pages on what agents are told: a person's brief, and a memory's triggers with where they would have fired."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from dreaming.errors import BadInput, Conflict
from dreaming.pipelines.types import digest
from dreaming.records import Memory, Trigger, Triggered
from dreaming.store.tables.memory import MemoryRow
from dreaming.store.tables.sessions import SessionRow
from dreaming.text.tokens import estimate_tokens
from dreaming.triggers import WATCHES
from dreaming.vocabulary import Access
from dreaming.web.console import stories
from dreaming.web.console.rendering import PageRoute
from dreaming.web.console.viewer import Acting, Reading, Result, Undo, Viewer

router = APIRouter(route_class=PageRoute)
_NAMES = 200
_LATER = 100


class TriggersForm(BaseModel):
    """The lists have one value for each row. A row with no text is no trigger."""

    version: int = 0
    on: list[str] = Field([], max_length=100)
    words: list[str] = Field([], max_length=100)
    does: list[str] = Field([], max_length=100)
    shown: str = ""
    """The digest of the triggers that the memory had when the form was opened."""
    save: bool = False

    def triggers(self) -> list[Trigger]:
        if not len(self.on) == len(self.words) == len(self.does):
            raise BadInput("Each trigger needs its kind, its words and what it does. Reload the page.")
        return [
            Trigger(on=on, text=words, stop=does.startswith("stop"), off=does.endswith("off"))
            for on, words, does in zip(self.on, self.words, self.does, strict=True)
            if words.strip()
        ]


@router.get("/brief")
def brief(viewer: Reading, user: str = "", agent: str = "") -> Response:
    """It names no session, so nothing is counted as given."""
    backend = viewer.visit.project(Access.REVIEWER, viewer.project, user or None, agent or None)
    recalled, triggered = backend.recall(), backend.triggered().items
    briefed = {one.id for one in recalled.memories}
    later = [left for one in triggered if (left := _after_the_brief(one, one.id in briefed)).triggers]
    with viewer.read() as db:
        homes = select(MemoryRow.id, MemoryRow.project).where(MemoryRow.id.in_([one.id for one in later[:_LATER]]))
        return viewer.page(
            db,
            "brief.html",
            projects_of={row.id: row.project for row in db.execute(homes)},
            scope=backend.scope,
            brief=recalled,
            tokens=estimate_tokens(recalled.text),
            later=later[:_LATER],
            later_count=len(later),
            users=_names(db, viewer.project, "user", backend.scope.user),
            agents=_names(db, viewer.project, "agent", backend.scope.agent),
        )


@router.get("/memory/{id}/triggers")
def triggers(viewer: Reading, id: str) -> Response:
    memory = viewer.backend.memory(id)
    return _preview(viewer, memory, memory.triggers, memory.version, _digest(memory.triggers))


@router.post("/memory/{id}/triggers")
def retrigger(viewer: Acting, id: str, form: Annotated[TriggersForm, Form()]) -> Response:
    memory = viewer.backend.memory(id)
    if not form.save:
        return _preview(viewer, memory, form.triggers(), form.version, form.shown)
    if form.shown != _digest(memory.triggers):
        raise Conflict(f"The triggers of {id} have changed since you opened them. Nothing was saved, so reload.")
    change = viewer.backend.retrigger(id, form.triggers(), version=form.version)
    result = Result(message=f"Saved when {id} is told.", undo=Undo.of(change.run_id))
    return viewer.done(result, viewer.url(f"/memory/{id}"))


def _after_the_brief(memory: Triggered, briefed: bool) -> Triggered:
    """What the brief held is not told again, but it still stops a command."""
    live = [one for one in memory.triggers if not one.off and (one.stop or not briefed)]
    return memory.model_copy(update={"triggers": live})


def _preview(viewer: Viewer, memory: Memory, wanted: Sequence[Trigger], version: int, shown: str) -> Response:
    tried = viewer.backend.try_triggers(memory.id, wanted).items
    with viewer.read() as db:
        return viewer.page(
            db,
            "triggers.html",
            memory=memory,
            triggers=tried,
            kinds=WATCHES,
            version=version,
            shown=shown,
            unsaved=_digest(tried) != _digest(memory.triggers),
            stories=stories.stories_at(db, viewer.project, stories.firings(tried)),
        )


def _digest(triggers: Sequence[Trigger]) -> str:
    return digest("".join(one.model_dump_json(exclude={"tried"}) for one in triggers))


def _names(db: Session, project: str, column: str, chosen: str | None) -> list[str]:
    """The users, or the agents, that the project knows."""
    asked = (select(getattr(row, column)).where(row.project == project).distinct() for row in (SessionRow, MemoryRow))
    found = {name for query in asked for name in db.scalars(query.limit(_NAMES))}
    return sorted(filter(None, {chosen, *found}), key=str.casefold)
