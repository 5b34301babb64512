"""Approving, editing and restoring compare with memory, so that agents are never told a rule and its opposite."""

import pytest

from dreaming.client.local import Local
from dreaming.errors import Conflict
from dreaming.scope import Scope
from tests.support.model import error, pairs_in
from tests.support.sessions import texts

ALWAYS, NEVER = "Always squash commits when merging.", "Never squash commits when merging."
CENTS = "Always store prices as integer cents."


@pytest.fixture
def held(open_memory):
    return open_memory(policy="review")


def learn(memory, text, **options):
    change = memory.remember(text, **options)
    return (memory.decide(change.id, "approve") if change.state == "pending" else change).memory_id


def the_conflict(memory):
    [waiting] = memory.proposals().items
    assert waiting.op == "supersede"
    return waiting


@pytest.mark.parametrize(
    ("decision", "left"), [("approve", [NEVER]), ("reject", [ALWAYS]), ("keep-both", [ALWAYS, NEVER])]
)
def test_of_opposites_in_one_bulk_approval_the_second_becomes_a_conflict(held, database_url, decision, left):
    first, second = held.remember(ALWAYS), held.remember(NEVER)

    decided = held.decide_many([first.id, second.id], "approve")

    again = the_conflict(held)
    assert texts(held) == [ALWAYS] and again.id in decided.refused[second.id]
    assert (again.text, again.replaces) == (NEVER, first.memory_id)
    held.decide(again.id, decision)
    assert (texts(held), held.nightly().changes) == (left, [])


def test_one_undo_takes_back_a_bulk_approval_with_its_conflict(held):
    ids = [held.remember(text).id for text in (ALWAYS, NEVER)]

    held.undo(held.decide_many(ids, "approve").run_id)

    assert (texts(held), {one.id for one in held.proposals().items}) == ([], set(ids))


@pytest.mark.parametrize(("decision", "left"), [("approve", [NEVER]), ("keep-both", [ALWAYS, NEVER])])
def test_a_reviewers_own_words_are_compared_and_not_lost(held, decision, left):
    learn(held, ALWAYS)

    with pytest.raises(Conflict, match="contradicts"):
        held.decide(held.remember(CENTS).id, "approve", text=NEVER)

    held.decide(the_conflict(held).id, decision)
    assert texts(held) == left


def test_approving_what_memory_says_already_adds_evidence_and_no_copy(held):
    kept, change = learn(held, ALWAYS), held.remember(CENTS)

    held.decide(change.id, "approve", text=ALWAYS.lower())

    assert (texts(held), len(held.memory(kept).evidence)) == ([ALWAYS], 2)
    held.undo(change.id)
    assert [one.text for one in held.proposals().items] == [CENTS] and len(held.memory(kept).evidence) == 1


@pytest.mark.parametrize("finder", ["an approval", "the night"])
def test_a_stale_conflict_returns_as_a_conflict(held, finder):
    old, proposal = learn(held, ALWAYS), held.remember(NEVER)
    held.edit(old, "Every pull request lands as a single commit.")

    if finder == "the night":
        held.nightly()
    else:
        with pytest.raises(Conflict, match="stale"):
            held.decide(proposal.id, "approve")

    again = the_conflict(held)
    assert again.id != proposal.id and (again.replaces, again.risk) == (old, proposal.risk)
    held.decide(again.id, "approve")
    assert texts(held) == [NEVER]


def test_a_restored_rule_takes_its_place_back(memory, database_url):
    first, second = learn(memory, ALWAYS), learn(memory, NEVER)
    memory.edit(second, "Keep each commit of a branch.")

    restored = memory.mark(first, "restore")

    assert (texts(memory), memory.memory(second).successor) == ([ALWAYS], first)
    memory.undo(restored.id)
    assert texts(memory) == ["Keep each commit of a branch."]


def arrive(memory, way, **options):
    """Makes ALWAYS a memory, and then brings NEVER before the same agents."""
    other = learn(memory, CENTS if way == "edit" else NEVER)
    if way == "restore":
        memory.mark(other, "archive")
    elif way == "rescope":
        memory.rescope(other, None, "codex")
    learn(memory, ALWAYS, **options)
    if way == "edit":
        return memory.edit(other, NEVER)
    return memory.mark(other, "restore") if way == "restore" else memory.rescope(other, None, None)


@pytest.mark.parametrize("way", ["edit", "restore", "rescope"])
def test_a_persons_change_takes_the_place_of_what_it_contradicts(memory, way):
    change = arrive(memory, way)

    assert (change.state, texts(memory)) == ("applied", [NEVER])


@pytest.mark.parametrize("way", ["edit", "restore", "rescope"])
@pytest.mark.parametrize(("decision", "left"), [("approve", {NEVER}), ("keep-both", {ALWAYS, NEVER})])
def test_against_a_pinned_memory_it_waits(memory, way, decision, left):
    change = arrive(memory, way, pin=True)

    assert NEVER not in memory.recall().text and the_conflict(memory).id == change.id
    memory.decide(change.id, decision)
    assert {one.text for one in memory.recall().memories} == left


def test_against_another_persons_rule_an_edit_waits(memory):
    learn(Local(memory.runtime, Scope("demo", "marisol"), "marisol"), ALWAYS)

    assert "another person" in memory.edit(learn(memory, CENTS), NEVER).hold
    assert texts(memory) == [ALWAYS, CENTS]


def test_rewording_one_of_two_that_were_both_kept_keeps_both(held):
    learn(held, ALWAYS)
    kept = held.decide(held.remember(NEVER).id, "keep-both")

    held.edit(kept.memory_id, NEVER.replace("Never", "Do not"))

    assert (len(texts(held)), held.proposals().items) == (2, [])


def test_the_model_judges_other_words_with_no_transaction_open(model, held, database_url):
    opposite = "Do not squash commits on merge; keep the history of the branch."
    ids, by_script = [held.remember(text).id for text in (ALWAYS, opposite)], model.by_script

    def respond(request):
        held.configure({"timezone": "UTC"})  # It would wait for ever behind the reviewer's lock.
        return by_script(request)

    model.relation, model.respond = "conflict", respond
    model.requests.clear()
    held.decide_many(ids, "approve")

    assert [(pair["old"], pair["new"]) for one in model.requests for pair in pairs_in(one)] == [(ALWAYS, opposite)]
    assert (texts(held), the_conflict(held).text) == ([ALWAYS], opposite)


def test_a_models_failure_loses_no_edit(model, memory):
    learn(memory, ALWAYS)
    other = learn(memory, CENTS)
    model.respond = lambda _: error(400)

    assert memory.edit(other, "Squash fixup commits before a review.").state == "applied"
