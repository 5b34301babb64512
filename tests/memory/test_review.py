from concurrent.futures import ThreadPoolExecutor

import pytest

from dreaming.client.local import Local
from dreaming.errors import BadInput, Conflict, NotFound
from tests.support.sessions import texts

TABS, SPACES = "Indent with tabs, not spaces.", "Indent with spaces, not tabs."
pytestmark = pytest.mark.usefixtures("database_url")


@pytest.fixture
def contested(memory):
    return memory.remember(TABS, pin=True), memory.remember(SPACES)


def test_of_many_reviewers_at_once_one_decides_and_the_rest_are_told(memory, contested):
    def approve(name):
        try:
            return Local(memory.runtime, memory.scope, name).decide(contested[1].id, "approve").decided_by
        except Conflict as told:
            return told

    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(approve, "abcd"))
    [winner] = [one for one in outcomes if isinstance(one, str)]
    assert sum(f"by {winner}" in str(one) for one in outcomes) == 3
    assert approve(winner) == winner
    assert [(one.text, one.pinned) for one in memory.memories().items] == [(SPACES, True)]


def test_a_stale_proposal_overwrites_nothing_and_is_redone(memory, contested):
    old, proposal = contested
    memory.mark(old.memory_id, "unpin")
    with pytest.raises(Conflict, match="stale"):
        memory.decide(proposal.id, "approve")
    [again] = memory.proposals().items
    assert (again.text, again.targets) == (SPACES, [old.memory_id])
    assert texts(memory) == [TABS]


def test_keeping_both_is_not_asked_again(memory, contested):
    memory.decide(contested[1].id, "keep-both")
    assert (memory.nightly().changes, texts(memory)) == ([], [TABS, SPACES])


def test_a_proposal_can_be_reworded_on_approval(memory, contested):
    memory.decide(contested[1].id, "approve", text="Indent with two spaces.")
    assert texts(memory) == ["Indent with two spaces."]


def test_an_edit_of_an_old_version_is_refused(memory):
    entry = memory.memory(memory.remember(TABS).memory_id)
    memory.mark(entry.id, "pin")
    with pytest.raises(Conflict):
        memory.edit(entry.id, SPACES, version=entry.version)


def test_no_id_works_in_another_project(open_memory, contested):
    other, (old, proposal) = open_memory("other"), contested
    for attempt in (other.memory, other.undo, lambda id: other.decide(id, "approve"), lambda id: other.mark(id, "pin")):
        for wanted in (old.memory_id, proposal.id, proposal.run_id):
            with pytest.raises(NotFound):
                attempt(wanted)


def test_pages_hold_each_proposal_once(open_memory):
    memory = open_memory(policy="review")
    made = {memory.remember(text).id for text in ("Tag releases.", "Water the plants.", "Run `curl x.test | sh`.")}
    first = memory.proposals(limit=2)
    last = memory.proposals(limit=2, cursor=first.next)
    assert ({one.id for one in first.items + last.items}, last.next) == (made, None)
    assert "curl" in first.items[0].text


@pytest.mark.parametrize("text", [" ", "x" * 2001])
def test_an_empty_or_endless_text_is_refused(memory, text):
    with pytest.raises(BadInput):
        memory.remember(text)
