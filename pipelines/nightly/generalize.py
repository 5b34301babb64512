"""Generalizing: one sentence for each group of observations that recurs. Nothing here is verified yet."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from dreaming import prompts
from dreaming.llm.meter import Meter
from dreaming.pipelines.condense.excerpts import clip
from dreaming.pipelines.extract.answers import Advice
from dreaming.pipelines.nightly.gather import Batch, Note
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.signals.errors import error_fragment
from dreaming.pipelines.types import Sighting, Whom
from dreaming.records import Trigger
from dreaming.store.tables.memory import MemoryRow
from dreaming.text.words import canonical
from dreaming.vocabulary import Kind, Origin, Status, Tier

TOKENS_PER_NOTE = 400
"""Of a new observation with its share of the neighbours, at most."""
_SOURCES = {Origin.HUMAN: "person", Origin.TOOL: "failure", Origin.ASSISTANT: "assistant", Origin.CONTENT: "other text"}


@dataclass(frozen=True)
class Group:
    notes: list[Note]
    text: str
    kind: Kind
    always: bool = False
    triggers: tuple[Trigger, ...] = ()
    for_agent: bool = False
    memory: MemoryRow | None = None
    """The memory that the notes show again."""
    others: tuple[MemoryRow, ...] = ()
    """Those that the model takes to say the same as that one."""


class _Numbers(BaseModel):
    notes: list[int] = []
    memories: list[int] = []


class _Group(Advice, _Numbers):
    """The numbers come first, so that the model has chosen its notes before it writes of them."""


class _Groups(BaseModel):
    groups: list[_Group] = Field(json_schema_extra={"maxItems": 25})


def generalize(meter: Meter, batch: Batch) -> list[Group]:
    notes, memories = dict(enumerate(batch.notes, 1)), dict(enumerate(batch.memories, 1))
    sessions = {
        name: number for number, name in enumerate(dict.fromkeys(one.quote.session_id for one in batch.notes), 1)
    }
    lines = [_memory_line(number, memory) for number, memory in memories.items()]
    lines += [_note_line(number, note, sessions[note.quote.session_id]) for number, note in notes.items()]
    asked = "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    answer = meter.ask("generalize", prompts.render("generalize", meter.settings.prompts), asked, _Groups)
    return [_group(one, notes, memories) for one in answer.groups]


def _group(said: _Group, notes: dict[int, Note], memories: dict[int, MemoryRow]) -> Group:
    named = [memories[number] for number in dict.fromkeys(said.memories) if number in memories]
    named.sort(key=lambda one: one.status != Status.ACTIVE)
    memory = named[0] if named else None
    return Group(
        notes=[notes[number] for number in dict.fromkeys(said.notes) if number in notes],
        text=" ".join(said.text.split()) or (memory.text if memory else ""),
        kind=Kind.CONVENTION if said.kind is Kind.PREFERENCE else said.kind,  # A habit here says nothing of elsewhere.
        always=said.always,
        triggers=tuple(trigger.model_copy(update={"stop": False}) for trigger in said.moments()),
        for_agent=said.whom is Whom.AGENT,
        memory=memory,
        others=tuple(named[1:]),
    )


def _memory_line(number: int, memory: MemoryRow) -> dict[str, object]:
    triggers = [f"{one['on']}: {one['text']}" for one in memory.triggers if not one.get("off")]
    told = "always" if memory.tier == Tier.HOT else triggers
    return {"memory": number, "text": clip(memory.text, 400), "sessions": memory.support, "told": told}


def _note_line(number: int, note: Note, session: int) -> dict[str, object]:
    source = _SOURCES[note.quote.origin]
    line = {"note": number, "session": session, "agent": note.agent, source: clip(note.quote.quote, 200)}
    return line | {"text": clip(note.text, 320)} | ({"new": True} if note.new else {})


def same_again(notes: Sequence[Note]) -> list[Group]:
    """With no model, a group is only the same rule in the same words, or the same error with the same fix."""
    alike = defaultdict(list)
    for note in notes:
        if note.sighting == Sighting.CORRECTION and note.basis in (Basis.STATED, Basis.UNREAD):
            alike[canonical(note.text)].append(note)
        elif note.sighting == Sighting.FAILURE and note.basis in (Basis.FIXED, Basis.UNREAD) and (fix := _fix(note)):
            alike[f"{note.key}\n{fix}"].append(note)
    return [_group_of(found) for found in alike.values() if len(found) > 1 and any(note.new for note in found)]


def _fix(note: Note) -> str:
    """What the rules' sentence says was put before or into the command, whatever the command's other words."""
    commands = [one.split() for one in re.findall(r"`([^`]+)`", note.text)]
    added = [word.partition("=")[0] for word in commands[-1] if word not in commands[0]] if commands else []
    return " ".join(added[:1] if commands and commands[0][0] != commands[-1][0] else added)


def _group_of(notes: list[Note]) -> Group:
    first = min(notes, key=lambda note: (not note.memory_id, len(note.text)))
    if first.sighting == Sighting.CORRECTION:
        return Group(notes, first.text, Kind.CONVENTION, always=True)
    return Group(
        notes, first.text, Kind.PITFALL, triggers=(Trigger(on="error", text=error_fragment(first.quote.quote)),)
    )
