"""Composing the brief: which of the memories that have earned a place there keep it."""

from collections import Counter, defaultdict

from sqlalchemy import select
from sqlalchemy.orm import defer

from dreaming.pipelines.nightly.fading import move
from dreaming.pipelines.policy import BRIEF_KINDS
from dreaming.pipelines.types import MODEL_SIGNAL, PATTERN_SIGNAL
from dreaming.store.ledger import Ledger
from dreaming.store.tables.memory import MemoryRow
from dreaming.text.tokens import estimate_tokens
from dreaming.vocabulary import Origin, Status, Tier

INFERRED_SHARE, AGENT_SHARE = 0.36, 0.16
"""Of the budget, for what nobody stated as a rule; and apart from that, for the pitfalls of one agent program."""
_FRAME = 8
"""Tokens for a line's label and id."""

Whom = tuple[str | None, str | None]


def compose_brief(ledger: Ledger, budget: int) -> None:
    """Each person's agent gets at most the budget. Among equals the older stays, so that the brief changes little."""
    hot = select(MemoryRow).filter_by(project=ledger.project.name, status=Status.ACTIVE, tier=Tier.HOT)
    memories = sorted(ledger.db.scalars(hot.options(defer(MemoryRow.vector))), key=_rank)
    spent, unfit, over = defaultdict[float, Counter[Whom]](Counter), [], []
    for memory in memories:
        whom, size = (memory.user, memory.agent), estimate_tokens(memory.text) + _FRAME
        shares = {1, _share_of(memory)}
        if memory.signal == MODEL_SIGNAL and memory.kind not in BRIEF_KINDS and not memory.pinned:
            unfit.append(memory)
        elif memory.pinned or all(_largest(spent[share], whom) + size <= share * budget for share in shares):
            for share in shares:
                spent[share][whom] += size
        else:
            over.append(memory)
    move(ledger, unfit, Tier.WARM, "A decision or a fact is found by recall, and is not for every session.", "budget")
    move(ledger, over, Tier.WARM, "The brief is full, and what is in it has come up more often.", "budget")


def _share_of(memory: MemoryRow) -> float:
    """The part of the budget in which it must find room. An agent's own limits push out none of the team's habits."""
    if memory.pinned or (memory.origin == Origin.HUMAN and not memory.signal.startswith(PATTERN_SIGNAL)):
        return 1
    return AGENT_SHARE if memory.agent and memory.origin == Origin.TOOL else INFERRED_SHARE


def _rank(memory: MemoryRow) -> tuple[bool, bool, int, str]:
    """A session counts twice for what bears on most tasks."""
    given = memory.signal in ("remember", "file")
    return not memory.pinned, not given, -memory.support * (1 if memory.recurring else 2), memory.id


def _largest(spent: Counter[Whom], whom: Whom) -> int:
    """The size of the largest brief that a line for `whom` would be in."""
    users = {whom[0]} if whom[0] else {None, *(user for user, _ in spent)}
    agents = {whom[1]} if whom[1] else {None, *(agent for _, agent in spent)}
    return max(
        sum(spent[one] for one in {(None, None), (user, None), (None, agent), (user, agent)})
        for user in users
        for agent in agents
    )
