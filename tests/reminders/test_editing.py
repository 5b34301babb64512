import pytest

from dreaming.errors import BadInput
from dreaming.records import Trigger
from tests.reminders.conftest import before, cue
from tests.support.sessions import human, session, shell

FIX = "Run ./configure before make."


def test_a_person_sees_where_a_trigger_would_fire_and_then_changes_it(memory, cli):
    entry = cue(memory, FIX, "command", "cmake")
    memory.receive(session("one", human("Build it."), shell("make", "No rule", failed=True), shell("ls")))

    preview = cli("trigger", entry, "--on-command", "make", "--on-error", "no rule", "--stop", "--dry-run").stdout
    assert "1 of 1 sessions, on 1 of 2 commands; 1 failed" in preview and "turn 1 of one" in preview
    assert before(memory, "make").text == ""

    cli("trigger", entry, "--on-command", "make", "--on-error", "no rule", "--stop")
    assert before(memory, "make").stop
    switched = cli.json("trigger", entry, "--off", "--only", "1")
    assert [(one["stop"], one["off"]) for one in switched] == [(True, True), (False, False)]
    assert before(memory, "make", "s2").text == ""
    shown = cli("show", entry).stdout
    assert "On command make, stops it once, switched off" in shown and "1 by a reminder, of which 1 stopped" in shown

    memory.undo(memory.history().items[0].change_id)
    assert before(memory, "make", "s2").stop


@pytest.mark.parametrize(
    ("trigger", "complaint"),
    [
        ({"on": "regex", "text": "a.*"}, "not on 'regex'"),
        ({"on": "command", "text": " ; "}, "one line of 1 to 300"),
        ({"on": "path", "text": "./"}, "one line of 1 to 300"),
        ({"on": "error", "text": "a\0b"}, "one line of 1 to 300"),
        ({"on": "topic", "text": "a" * 301}, "one line of 1 to 300"),
        ({"on": "error", "text": "denied", "stop": True}, "can be stopped"),
    ],
)
def test_a_trigger_that_could_never_work_is_refused(memory, trigger, complaint):
    entry = cue(memory, FIX, "command", "make")
    with pytest.raises(BadInput, match=complaint):
        memory.retrigger(entry, [Trigger(**trigger)])
    assert before(memory, "make").text
