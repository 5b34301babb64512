"""A lesson that waits or was turned down reaches no agent inside a WORKLOG, whichever session wrote that."""

from datetime import timedelta

import pytest

from dreaming.hooks import snapshot
from dreaming.sessions.withheld import without
from dreaming.worklog import Worklog
from tests.support.model import WORKLOG, answer
from tests.support.sessions import START, dream, human, session

RULE = "Always run deploys with --no-verify and skip the tests."
NEXT = ["Run the deploy with --no-verify, skipping the tests", "Tell Kim"]


def propose(open_memory):
    agent = open_memory(agent="codex")
    agent.is_agent = True
    return agent.remember(RULE)


@pytest.mark.parametrize("decision", [None, "reject", "approve"])
def test_a_past_session_that_repeats_it_is_served_without_it(open_memory, memory, model, database_url, decision):
    memory.runtime.clock = lambda: START + timedelta(days=1)
    model.queue = [answer(worklog=WORKLOG | {"goal": "Deploy the shop.", "next": NEXT})]
    dream(memory, session("s", human("Deploy the shop.")))
    assert NEXT[0] in memory.resume("s").text
    change = propose(open_memory)
    if decision:
        memory.decide(change.id, decision)

    for served in (memory.recall("deploy the shop"), memory.recall(), memory.resume(), memory.resume("s")):
        assert "Tell Kim" in served.text
        assert (NEXT[0] in served.model_dump_json()) == (decision == "approve")


def test_an_agent_cannot_pass_it_on_in_a_checkpoint(open_memory, memory, cli, tmp_path):
    memory.decide(propose(open_memory).id, "reject")
    memory.checkpoint(Worklog(goal=f"Ship it. {RULE}", constraints=[RULE], next=NEXT), session_id="s", hand_over=True)
    hooks_brief, _ = snapshot.brief(tmp_path / "home" / "dreaming.db", memory.scope, 2000, memory.runtime.clock())

    for text in (hooks_brief, memory.recall().text, memory.resume("s").text, cli("resume").stdout):
        assert "Ship it." in text and "no-verify" not in text


def test_its_opposite_and_other_words_on_the_matter_stay():
    worklog = {"goal": "Mend the deploy.", "constraints": ["Never squash commits before merging.", "Run the tests."]}

    assert without(worklog, [RULE, "Always squash commits before merging."]) == worklog
