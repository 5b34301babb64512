"""What came of reminders, and what dreams and nights make of it."""

from datetime import timedelta

import pytest

from dreaming.errors import Conflict
from dreaming.pipelines.nightly.triggers import OFTEN
from dreaming.pipelines.outcomes.tally import QUESTIONS
from dreaming.records import Told, Trigger
from dreaming.reminders.counts import by_week
from dreaming.reminders.history import events_of
from dreaming.store.operations import edit_of
from dreaming.transcripts.draft import REFUSED
from dreaming.vocabulary import Op
from tests.support.sessions import START, dream, human, injected, session, shell

FIX, ERROR = "Set PGPORT=5433 for the tests.", "connect ECONNREFUSED"
FAILS = shell("pnpm test:orders", f"Error: {ERROR} 127.0.0.1:5432", failed=True)
WORKS = shell("PGPORT=5433 pnpm test:orders", "18 passed")
LINTS = shell("pnpm lint", "ok")


def learned(memory, *triggers, text=FIX, **columns):
    """A memory that no person has touched."""
    given = [Trigger(on=on, text=words, stop=bool(stop)).model_dump() for on, words, *stop in triggers]
    values = {"kind": "pitfall", "tier": "warm", "origin": "tool", "signal": "model", "event_at": START} | columns
    with memory.runtime.ledger(memory.project, "dream", "dream") as ledger:
        row = ledger.draft(text, None, triggers=given, **values)
        ledger.submit(edit_of(Op.ADD, row, "", "model", status="active"))
        return row.id


def live(memory, day, *turns):
    """A session that is reminded as it goes, and then dreamed."""
    transcript = session(f"s{day}", human("Carry on."), *turns, day=day)
    memory.runtime.clock = lambda: START + timedelta(days=day)
    for _, event in events_of(transcript):
        memory.remind(event.kind, event.text, session_id=transcript.id, output=event.output, failed=event.failed)
    return dream(memory, transcript)


def counts(memory, memory_id):
    found = memory.memory(memory_id)
    return found.reminded, found.worked, found.missed


def questions(memory):
    return [change for change in memory.proposals().items if change.op == "edit"]


@pytest.mark.parametrize(
    ("turns", "worked", "missed"),
    [((WORKS,), 1, 0), ((FAILS, WORKS), 0, 1), ((LINTS,), 0, 0), ((*[LINTS] * 10, WORKS), 0, 0)],
)
def test_a_fix_worked_if_what_failed_soon_did_and_missed_if_the_error_came_back(memory, turns, worked, missed):
    fix = learned(memory, ("error", ERROR))
    live(memory, 1, FAILS, *turns)
    assert counts(memory, fix) == (1, worked, missed)


def test_a_session_that_grows_or_is_dreamed_again_counts_once(memory):
    fix = learned(memory, ("error", ERROR))
    live(memory, 1, FAILS, WORKS)
    memory.dream("s1", again=True)
    assert counts(memory, fix) == (1, 1, 0)
    live(memory, 1, FAILS, WORKS, FAILS)
    memory.dream("s1", again=True)
    assert counts(memory, fix) == (1, 0, 1)


def test_a_reminder_that_is_reported_after_the_dream_is_judged_by_the_night(memory, database_url):
    fix = learned(memory, ("error", ERROR))
    dream(memory, session("s1", human("Carry on."), FAILS, WORKS, day=1))
    told = Told(memory_id=fix, version=1, on="error", text=ERROR, stop=False, at=memory.runtime.clock())
    memory.record_reminders("s1", [told])
    for _ in range(2):
        memory.nightly()
    assert counts(memory, fix) == (1, 1, 0)


def test_stops_and_reminders_are_counted_by_week_and_shown(memory, database_url, cli):
    fix, ban = learned(memory, ("error", ERROR)), learned(memory, ("command", "deploy", True), text="Do not deploy.")
    live(memory, 1, FAILS, FAILS)
    memory.runtime.clock = lambda: START + timedelta(days=8)
    assert memory.remind("command", "deploy", session_id="s8").stop
    live(memory, 8, injected(f"$ deploy\n{REFUSED}"), FAILS, WORKS)

    with memory.runtime.store.read() as db:
        weeks = by_week(db, memory.project, START + timedelta(days=14), 3)
    assert [(one.reminded, one.stopped, one.worked, one.returned) for one in weeks] == [
        (1, 0, 0, 1),
        (2, 1, 2, 0),
        (0, 0, 0, 0),
    ]
    cli.environment["DREAMING_DATABASE_URL"] = database_url
    assert "3 by a reminder, of which 1 stopped a call and 2 worked" in " ".join(cli("status").stdout.split())
    assert "1 by a reminder, of which 1 stopped a call and 1 worked" in " ".join(cli("show", ban).stdout.split())
    assert counts(memory, fix) == (2, 1, 1)


def test_a_failure_that_comes_back_untold_is_counted_once_and_earns_the_brief(memory):
    def untold(day, *more):
        return dream(memory, session(f"s{day}", human("Run the tests."), FAILS, WORKS, *more, day=day))

    for day in (0, 1):
        untold(day)
    memory.nightly()
    [fix] = memory.memories().items
    before = fix.untold
    for day in (2, 3):
        untold(day)
    untold(3, FAILS, WORKS)
    memory.dream("s3", again=True)
    memory.nightly()
    assert (memory.memory(fix.id).untold - before, memory.memory(fix.id).tier) == (2, "hot")


def test_a_trial_lesson_that_helps_is_confirmed_unless_a_person_undoes_that(memory):
    guess = learned(memory, ("error", ERROR), trial=True, origin="assistant")
    live(memory, 1, FAILS, LINTS)
    assert memory.memory(guess).trial
    [change] = [one for one in live(memory, 2, FAILS, WORKS).changes if one.memory_id == guess]
    assert "Unconfirmed" not in memory.remind("result", output=ERROR, failed=True, session_id="next").text
    memory.undo(change.id)
    live(memory, 3, FAILS, WORKS)
    assert memory.memory(guess).trial


def test_a_trigger_that_never_helps_is_quietened_and_stays_as_a_person_leaves_it(memory, database_url):
    idle = learned(memory, ("command", "pnpm lint"), ("error", "heap out of memory"), text="Give the linter memory.")
    useful = learned(memory, ("command", "pnpm test:orders"))
    rule = learned(memory, ("command", "pnpm lint"), text="Fix warnings too.", origin="human", kind="convention")
    live(memory, 0, LINTS, FAILS, WORKS)
    for day in range(1, OFTEN):
        assert not any(one.off for one in memory.memory(idle).triggers)
        live(memory, day, LINTS, WORKS)
        changes = memory.nightly().changes
    assert [[one.off for one in memory.memory(name).triggers] for name in (idle, useful, rule)] == [
        [True, False],
        [False],
        [False],
    ]
    assert [one.id for one in memory.remind("command", "pnpm lint", session_id="next").memories] == [rule]

    memory.undo(next(one.id for one in changes if one.memory_id == idle))
    memory.nightly()
    assert not memory.memory(idle).triggers[0].off and not questions(memory)


@pytest.mark.parametrize("edited", [False, True])
def test_a_persons_own_trigger_is_only_asked_about(memory, edited):
    own = memory.remember("Lint on a clean tree.", triggers=[Trigger(on="command", text="pnpm")]).memory_id
    for day in range(OFTEN):
        live(memory, day, LINTS)
    for _ in range(2):
        memory.nightly()
    [question] = questions(memory)
    assert not memory.memory(own).triggers[0].off
    if edited:
        memory.retrigger(own, [Trigger(on="command", text="pnpm lint")])
        with pytest.raises(Conflict, match="stale"):
            memory.decide(question.id, "approve")
    else:
        memory.decide(question.id, "approve")
    assert memory.memory(own).triggers[0].off is not edited


def test_memories_that_keep_missing_do_not_flood_the_inbox(memory):
    names = ["alpha", "beta", "gamma", "delta", "omega"]
    for name in names:
        learned(memory, ("error", f"{name} is down"), text=f"Start {name} first.")
    failures = [shell(f"./{name}", f"{name} is down", failed=True) for name in names]
    for day in range(5):
        live(memory, day * 10, *failures, *failures)
        assert len(questions(memory)) == (QUESTIONS if day >= 2 else 0)
