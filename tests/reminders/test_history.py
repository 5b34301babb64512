from datetime import UTC, datetime

from dreaming.records import Firing, Tried
from dreaming.reminders.history import try_triggers
from dreaming.store.operations import edit_of
from dreaming.triggers import Trigger
from dreaming.vocabulary import Op
from tests.support.memories import plant, seen_by
from tests.support.sessions import human, session, shell


def tried(memory, *triggers, **whose):
    with memory.runtime.store.read() as db:
        return try_triggers(db, memory.project, triggers, **whose)


def test_a_trigger_is_tried_on_the_stored_sessions(memory):
    broken = shell("cd web && make", "No rule to make target", failed=True)
    seen_by(memory, "ana").receive(session("one", human("Build the site"), broken, shell("make all")))
    seen_by(memory, "ben").receive(session("two", human("Tidy up"), shell("ls"), day=1))

    command, error, topic = tried(
        memory, Trigger("command", "make"), Trigger("error", "no rule"), Trigger("topic", "x")
    )

    first = [Firing(session_id="one", turn=1)]
    assert command == Tried(sessions=2, fired_sessions=1, calls=3, fired=2, failed=1, failed_first=1, examples=first)
    assert (error.fired, error.failed, topic.calls, topic.fired) == (1, 1, 2, 0)
    assert tried(memory, Trigger("command", "make"), user="ben") == [Tried(sessions=1, calls=1)]


def test_a_session_that_has_grown_is_read_again(memory):
    memory.receive(session("one", human("Build the site")))
    assert tried(memory, Trigger("command", "make"))[0].fired == 0
    memory.receive(session("one", human("Build the site"), shell("make")))
    assert tried(memory, Trigger("command", "make"))[0].fired == 1


def test_a_change_to_when_a_memory_matters_can_be_undone(memory):
    entry, until = plant(memory, "Run make twice."), datetime(2031, 1, 1, tzinfo=UTC)
    values = {"triggers": [{"on": "command", "text": "make"}], "trial": True, "branch": "main", "folder": "web"}
    before = memory.memories().items
    with memory.runtime.ledger(memory.project, "edit", "tester") as ledger:
        operation = edit_of(Op.EDIT, ledger.memory(entry), "Why not.", "person", until=until.isoformat(), **values)
        change = ledger.submit(operation).id
    [edited] = memory.memories().items
    assert (edited.until, edited.trial, edited.triggers[0].text, edited.folder) == (until, True, "make", "web")

    memory.undo(change)
    assert memory.memories().items == before
