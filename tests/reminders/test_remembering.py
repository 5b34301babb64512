"""`remember` with triggers and a last day, by each way in."""

from datetime import UTC, date, datetime, timedelta

import pytest

from dreaming import Dreaming
from dreaming.errors import BadInput
from dreaming.records import Trigger
from tests.reminders.conftest import before
from tests.support.memories import seen_by
from tests.support.service import Service

BAN = "Deploys go through the pipeline."


def test_the_command_stores_triggers_a_stop_and_a_last_day(cli, memory):
    flags = ["--on-command", "make deploy", "--on-error", "not allowed", "--on-path", "deploy/**", "--stop"]
    assert "stops it once" in cli("remember", BAN, *flags, "--until", "2099-01-31").stdout
    [stored] = memory.memories().items
    assert [(one.on, one.stop) for one in stored.triggers] == [("command", True), ("error", False), ("path", True)]
    assert BAN not in memory.recall().text
    memory.runtime.clock = lambda: datetime(2099, 1, 31, 23, tzinfo=UTC)
    assert before(memory, "cd app && make deploy").stop
    memory.runtime.clock = lambda: datetime(2099, 2, 1, 1, tzinfo=UTC)
    assert not before(memory, "make deploy", "s2").text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stop": True}, "Only a command or an edit"),
        ({"on_error": "boom", "stop": True}, "Only a command or an edit"),
        ({"on_command": " "}, "one line"),
        ({"until": "soon"}, "a date like"),
        ({"until": "2099-01-31 or later"}, "a date like"),
        ({"until": date(2001, 1, 1)}, "from today"),
        ({"until": "9999-12-31"}, "from today"),
    ],
)
def test_what_could_never_be_told_is_refused(memory, options, cause):
    with Dreaming("demo", home=memory.runtime.settings.home) as api, pytest.raises(BadInput, match=cause):
        api.remember(BAN, **options)
    assert not memory.memories().items


def test_the_api_takes_them_to_a_server(tmp_path):
    last = datetime.now(UTC).date() + timedelta(days=3)
    with Service(tmp_path) as service, Dreaming("demo", url=service.url, token=service.token) as api:
        api.remember(BAN, on_command=["make deploy", "kubectl apply"], stop=True, until=last)
        assert api.list()[0].until.date() == last
        assert api.remind("command", "kubectl apply -f .", session_id="s1").stop


def test_an_agents_triggers_wait_for_a_person(memory):
    triggers = [Trigger(on="command", text="make deploy", stop=True), Trigger(on="error", text="not allowed")]
    change = seen_by(memory, agent="codex", is_agent=True).remember(BAN, triggers=triggers)
    assert not before(memory, "make deploy").text
    memory.decide(change.id, "approve")
    assert before(memory, "make deploy").stop
    assert memory.remind("result", output="not allowed", failed=True, session_id="s2").text


def test_a_known_memory_gains_the_trigger(memory):
    memory.remember(BAN)
    memory.remember(BAN, triggers=[Trigger(on="command", text="make deploy", stop=True)])
    assert len(memory.memories().items) == 1 and before(memory, "make deploy").stop
