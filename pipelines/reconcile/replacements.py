"""Operations in which one memory takes another's place. The loser is kept as history."""

from typing import Any

from dreaming.pipelines.policy import warmer
from dreaming.store.operations import Edit
from dreaming.store.tables.memory import MemoryRow
from dreaming.vocabulary import Op, Origin, Relation, Status

OP_FOR = {Relation.DUPLICATE: Op.MERGE, Relation.REFINES: Op.REFINE, Relation.CONFLICT: Op.SUPERSEDE}


def replacement(op: Op, winner: MemoryRow, loser: MemoryRow) -> tuple[Edit, Edit]:
    """A contradiction hands on only its place. A merge or a refinement hands on its evidence too."""
    values: dict[str, Any] = {"status": Status.ACTIVE, "pinned": winner.pinned or loser.pinned}
    values["tier"] = warmer(winner.tier, loser.tier)
    absorbs: tuple[str, ...] = ()
    if op is not Op.SUPERSEDE:
        values |= {
            "event_at": max(winner.event_at, loser.event_at).isoformat(),
            "reason": winner.reason or loser.reason,
        }
        values["origin"] = Origin.HUMAN if loser.origin == Origin.HUMAN else winner.origin
        absorbs = (loser.id,)
    retired = {"status": Status.SUPERSEDED, "successor": winner.id}
    return Edit(winner, values, absorbs=absorbs), Edit(loser, retired)


def ranked(op: Op, old: MemoryRow, new: MemoryRow) -> tuple[MemoryRow, MemoryRow]:
    """Winner and loser. A repeat keeps the old wording; a conflict goes by event time, not by arrival."""
    keeps_old = op is Op.MERGE or (op is Op.SUPERSEDE and new.event_at < old.event_at)
    return (old, new) if keeps_old else (new, old)
