"""Operations on memory, as values. The ledger carries them out."""

from dataclasses import dataclass, field
from typing import Any

from dreaming.records import Evidence
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Op


class Quote(Evidence):
    event: str
    """Equal for the same turn in a fork, a resumed copy or a re-sent prompt."""


@dataclass(frozen=True)
class Edit:
    memory: MemoryRow
    values: dict[str, Any] = field(default_factory=dict)
    quotes: tuple[Quote, ...] = ()
    """Evidence to add. It is added at once, even when the rest waits for a person."""
    absorbs: tuple[str, ...] = ()
    """Memories whose evidence this one takes over."""


@dataclass(frozen=True)
class Operation:
    op: Op
    edits: tuple[Edit, ...]
    """The first edit's memory is the one that the change is about."""
    reason: str
    signal: str
    hold: str = ""
    """Why a person must approve it; when empty, it is applied."""
    targets: tuple[str, ...] = ()
    quotes: tuple[Quote, ...] = ()
    """What prompted it."""
    key: str | None = None
    weak: bool = False
    loss: bool = False
    risky: bool = False


def edit_of(op: Op, memory: MemoryRow, reason: str, signal: str, **values: Any) -> Operation:
    """The operation that only sets `values` on one existing memory."""
    return Operation(op, (Edit(memory, values),), reason, signal, targets=(memory.id,))


def question(topic: str, *memories: MemoryRow) -> str:
    """The key of a question about these memories as they now stand."""
    return ":".join([topic, *sorted(f"{memory.id}.{memory.version}" for memory in memories)])
