"""What the model receives, in the real agent programs."""

import pytest

from dreaming.hooks.agents import AGENTS
from tests.reminders.conftest import cue
from tests.support.memories import plant

RULE, FIX, BAN = "Prices are kept in cents.", "Export FLAVOUR before a build.", "Deploys go through the pipeline."
TOPIC, NOTE = "Invoices are numbered without gaps.", "The linter needs two runs."
BUILD = "echo 'flavour is not' set >&2; exit 3"


@pytest.mark.parametrize("agent", AGENTS)
def test_the_model_gets_the_brief_the_fix_and_one_stop(box, memory, agent):
    plant(memory, RULE, pinned=True)
    cue(memory, FIX, "error", "flavour is not set")
    cue(memory, BAN, "command", "deploy.sh", stop=True)
    cue(memory, TOPIC, "topic", "invoice")
    cue(memory, NOTE, "command", "lint.sh")
    for name, script in {"build.sh": BUILD, "deploy.sh": "echo once >> deployed", "lint.sh": "true"}.items():
        (box.repo / name).write_text(script)
    box.environment["DREAMING_HOME"] = memory.runtime.settings.home
    box.dreaming("hooks", "install", agent)

    steps = ["sh build.sh", "cd . && sh deploy.sh", "cat deployed", "cd . && sh deploy.sh", "sh lint.sh", "sh build.sh"]
    requests = box.run(agent, "Mend the invoices.", steps)

    def counts(text):
        return [request.count(text) for request in requests]

    assert counts(RULE) == counts(TOPIC) == [1] * 7
    assert counts(FIX) == [0, 1, 1, 1, 1, 1, 1]
    assert counts(BAN) == [0, 0, 1, 1, 1, 1, 1]
    assert counts(NOTE) == [0, 0, 0, 0, 0, 1, 1]
    assert "deployed: No such file" in requests[3]
    assert (box.repo / "deployed").read_text() == "once\n"

    [resumed] = box.run(agent, "Carry on with the invoices.", resume=True)
    assert resumed.count(RULE) == resumed.count(FIX) == 1
