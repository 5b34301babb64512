from dataclasses import replace
from datetime import timedelta

import pytest

from dreaming.errors import BadInput, NotFound
from dreaming.ops.status import status
from tests.support.memories import plant, seen_by
from tests.support.sessions import START, assistant, dream, human, session, shell

RULE = "Always use pnpm in this repo, never npm."
ERROR = "Error: connect ECONNREFUSED 127.0.0.1:5432"
FAILS = shell("pnpm test:orders", ERROR, failed=True)
WORKS = shell("PGPORT=5433 pnpm test:orders", "18 passed")


def corrected(name, day, words=RULE):
    return session(name, human("Install it."), shell("npm install"), human(words), day=day)


def rewordings(memory):
    return [change for change in memory.proposals().items if change.op == "edit"]


@pytest.fixture
def pitfall(memory):
    for name in ("first", "second"):
        dream(memory, session(name, human(f"Run the tests of the {name} part."), FAILS, WORKS))
    [change] = memory.nightly().changes
    return change.memory_id


def test_a_correction_that_comes_back_counts_and_is_put_up_for_rewording_once(memory, database_url):
    entry = dream(memory, corrected("first", 0)).changes[0].memory_id
    for day in (1, 2):
        memory.recall(session_id=f"s{day}")
        memory.recall("pnpm", session_id=f"s{day}")
        dream(memory, corrected(f"s{day}", day))
    assert (memory.memory(entry).given, memory.memory(entry).missed) == (2, 2)
    assert status(memory.runtime)[0].outcomes.missed == 2
    [proposal] = rewordings(memory)
    assert (proposal.targets, proposal.evidence[0].session_id) == ([entry], "s2")
    memory.decide(proposal.id, "approve", text="Install with `pnpm install`; npm breaks the lockfile.")
    assert "breaks the lockfile" in memory.recall().text


def test_a_correction_in_other_words_counts_too(memory):
    entry = plant(memory, "Never commit directly to the main branch.", event_at=START)
    memory.recall(session_id="s")
    dream(memory, corrected("s", 1, "Never make any direct commits on main."))
    assert memory.memory(entry).missed == 1


def test_a_rejected_rewording_is_not_asked_again(memory):
    dream(memory, corrected("first", 0))
    for day in (1, 2, 3):
        memory.recall(session_id=f"s{day}")
        dream(memory, corrected(f"s{day}", day))
        assert len(rewordings(memory)) == (day == 2)
        for proposal in rewordings(memory):
            memory.decide(proposal.id, "reject")


@pytest.mark.parametrize(
    ("given", "words"),
    [(False, RULE), (True, "Always use npm in this repo, never pnpm."), (True, "Always sign release tags.")],
)
def test_no_miss_if_it_was_not_given_or_did_not_come_back(memory, given, words):
    entry = dream(memory, corrected("first", 0)).changes[0].memory_id
    memory.recall(session_id="s" if given else "another")
    dream(memory, corrected("s", 1, words))
    assert (memory.memory(entry).missed, rewordings(memory)) == (0, [])


def test_a_forks_copy_of_the_first_correction_is_no_miss(memory):
    entry = dream(memory, corrected("first", 0)).changes[0].memory_id
    memory.recall(session_id="fork")
    dream(memory, replace(corrected("first", 0), id="fork"))
    assert memory.memory(entry).missed == 0


@pytest.mark.parametrize("turns", [(FAILS, WORKS), (FAILS, assistant("I give up."))])
@pytest.mark.parametrize(("minute", "missed"), [(0.5, 1), (1.5, 0)])
def test_a_failure_counts_only_if_the_entry_came_before_it(memory, pitfall, turns, minute, missed):
    memory.runtime.clock = lambda: START + timedelta(days=1, minutes=minute)
    assert memory.recall(ERROR, session_id="s").memories
    dream(memory, session("s", human("Run the tests."), *turns, day=1))
    assert (memory.memory(pitfall).missed, len(rewordings(memory))) == (missed, 0)


def test_an_entry_that_quotes_the_error_is_matched_without_any_session_behind_it(memory):
    entry = plant(memory, 'On "connect ECONNREFUSED", start the database first.', event_at=START)
    other = plant(memory, 'On "no space left on device", prune the images.', event_at=START)
    memory.recall(session_id="s")
    dream(memory, session("s", human("Run the tests."), FAILS, day=1))
    assert (memory.memory(entry).missed, memory.memory(other).missed) == (1, 0)


def test_a_session_has_one_say_and_wrong_goes_to_review(memory, database_url):
    entry = plant(memory, RULE)
    for name in ("a", "a", "b", None):
        counted = memory.feedback(entry, "helped", session_id=name)
    assert (counted.helped, counted.wrong, rewordings(memory)) == (3, 0, [])
    for _ in range(2):
        counted = memory.feedback(entry, "wrong", session_id="a", note="The repo moved to bun.")
    assert (counted.helped, counted.wrong, counted.status) == (2, 1, "active")
    assert [one.evidence[0].quote for one in rewordings(memory)] == ["The repo moved to bun."]


def test_feedback_needs_an_entry_that_the_asker_may_see_and_a_verdict(memory):
    entry = plant(memory, RULE, user="ana")
    for stranger in (memory, seen_by(memory, "ana", project="other")):
        with pytest.raises(NotFound):
            stranger.feedback(entry, "helped")
    with pytest.raises(BadInput, match="helped or wrong"):
        seen_by(memory, "ana").feedback(entry, "given")


def test_show_and_status_give_the_counts(memory, cli):
    entry = plant(memory, RULE)
    memory.feedback(entry, "helped", session_id="s")
    for command in (["show", entry], ["status"]):
        assert "1 given to sessions, 0 missed (the problem came back), 1 helped, 0 wrong" in cli(*command).stdout
