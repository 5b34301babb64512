import random
from contextlib import suppress

import pytest

from dreaming.errors import BadInput, Conflict
from tests.support.sessions import dream, human, session, texts

SAYINGS = [
    "Always indent with tabs, not spaces.",
    "Always indent with spaces, not tabs.",
    "Always run the payment tests serially.",
    "Always run the payment tests serially, because they share one account.",
    "Always keep 200 entries in the cache.",
    "Always keep 500 entries in the cache.",
]


def everything(memory):
    return memory.memories(everything=True).items, memory.proposals().items


def act(memory, chance, number):
    entries, proposals = everything(memory)
    steps = memory.history().items
    actions = [
        lambda: memory.remember(chance.choice(SAYINGS), pin=chance.random() < 0.2),
        lambda: dream(memory, session(f"s{number}", *map(human, chance.sample(SAYINGS, 2)), day=chance.randrange(900))),
        memory.nightly,
    ]
    if entries:
        entry = chance.choice(entries).id
        actions += [
            lambda: memory.mark(entry, chance.choice(["forget", "archive", "restore", "pin", "unpin"])),
            lambda: memory.edit(entry, chance.choice(SAYINGS)),
            lambda: memory.rescope(entry, chance.choice([None, "ana"]), None),
            lambda: memory.undo(chance.choice(steps).run_id),
        ]
    if proposals:
        actions += [
            lambda: memory.decide(chance.choice(proposals).id, chance.choice(["approve", "reject", "keep-both"]))
        ] * 2
    with suppress(BadInput, Conflict):
        chance.choice(actions)()


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_sequence_newest_first_restores_memory_exactly(memory, database_url, seed):
    chance, trail = random.Random(seed), []
    for number in range(30):
        before, last = everything(memory), memory.history(limit=1).items
        act(memory, chance, number)
        if (now := memory.history(limit=1).items) and [one.id for one in now] != [one.id for one in last]:
            trail.append((now[0].run_id, before))
    assert len(trail) > 10
    for run_id, before in reversed(trail):
        memory.undo(run_id)
        assert everything(memory) == before


def test_an_undo_that_would_overwrite_later_work_refuses_and_names_it(memory):
    first = memory.remember(SAYINGS[0])
    later = memory.edit(first.memory_id, "Always indent with one tab.")
    with pytest.raises(Conflict, match=later.id):
        memory.undo(first.id)
    assert texts(memory) == [later.text]


def test_undoing_a_quiet_night_is_harmless(memory):
    assert memory.undo(memory.nightly().run_id).changes == []


def test_undoing_an_undo_redoes(memory):
    memory.remember(SAYINGS[0])
    change = memory.remember(SAYINGS[1])
    undone = memory.undo(change.id)
    assert texts(memory) == [SAYINGS[0]]
    with pytest.raises(Conflict, match="nothing to undo"):
        memory.undo(change.id)
    memory.undo(undone.run_id)
    assert texts(memory) == [SAYINGS[1]]
