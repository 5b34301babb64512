from datetime import timedelta

from dreaming.store.tables.sessions import SessionRow
from tests.support.memories import plant
from tests.support.model import error, lesson
from tests.support.sessions import START, assistant, dream, human, session, shell, texts

MISSING = "zsh:1: command not found: go"
FAILURE = (
    human("Build it."),
    shell("go build ./...", MISSING, failed=True),
    shell("mise exec -- go build ./...", "ok"),
)
FIX = "go is not on PATH here, so run `mise exec -- go build ./...`."


def test_a_night_with_nothing_new_costs_no_call_and_says_what_it_looked_at(memory, model):
    memory.remember("The cache holds 200 entries.")
    memory.edit(memory.remember("Tag releases.").memory_id, "Tag releases from main.")
    assert "Looked at 1 changed memories" in memory.nightly().report
    model.requests.clear()
    quiet = memory.nightly()
    assert (quiet.changes, model.requests) == ([], [])
    assert "Looked at 0 changed memories" in quiet.report


def test_repeats_and_contradictions_that_slipped_in_are_found(memory, database_url):
    first = ["Tag releases from main.", "Indent with tabs, not spaces."]
    for day, text in enumerate([*first, "Tag releases from main!", "Indent with spaces, not tabs."]):
        plant(memory, text, event_at=START + timedelta(days=day))
    assert sorted(one.op for one in memory.nightly().changes) == ["merge", "supersede"]
    assert texts(memory) == [first[0], "Indent with spaces, not tabs."]


def test_a_failing_model_shows_and_its_work_is_done_the_next_night(memory, model):
    memory.remember("The cache holds 200 entries.")
    plant(memory, "The cache holds 500 entries.")
    model.queue = [error(401)]
    assert "401" in memory.nightly().error
    assert [(one.op, one.state) for one in memory.nightly().changes] == [("supersede", "pending")]


def test_tests_going_from_red_to_green_are_no_pattern(memory):
    red = shell("pytest", "FAILED tests/test_a.py::test_sum - AssertionError: assert 1 == 2\n1 failed", failed=True)
    for day in range(3):
        dream(
            memory, session(f"s{day}", human("Fix it."), red, assistant("Fixed."), shell("pytest", "1 passed"), day=day)
        )
    assert memory.nightly().changes == []


def test_only_working_days_age_an_entry_and_never_a_persons(memory, model, database_url):
    model.lessons = [lesson(FIX, MISSING, 1, "pitfall")]
    dream(memory, session("a", *FAILURE))
    memory.remember("Tag releases from main.")
    later = START + timedelta(days=3000)

    def after_a_night():
        memory.nightly(as_of=later)
        return [(one.status, one.tier) for one in memory.memories(everything=True).items]

    assert after_a_night() == [("active", "warm"), ("active", "hot")]
    for day in range(2000, 2181):
        memory.receive(session(f"s{day}", human("Hello."), day=day))
    assert after_a_night() == [("active", "cold"), ("active", "hot")]
    assert after_a_night() == [("archived", "cold"), ("active", "hot")]


def test_the_hot_tier_keeps_to_its_budget_and_pinned_entries_never_move(open_memory):
    memory = open_memory(hot_tokens=40)
    memory.remember("Water the office plants on Mondays.", pin=True)
    memory.remember("Tag every release from the main branch.")
    memory.remember("Invoices are sent as PDF files by mail.")
    memory.nightly()
    assert [one.tier for one in memory.memories().items] == ["hot", "hot", "warm"]


def test_retention_removes_dreamed_transcripts_and_keeps_quotes(open_memory, database_url):
    memory = open_memory(retention_days=30)
    said = [human("Always tag releases from main."), human("Never deploy the billing service on Fridays.")]
    dream(memory, session("old", said[0]))
    memory.receive(session("waiting", human("Hello.")))
    memory.nightly(as_of=memory.runtime.clock() + timedelta(days=31))
    with memory.runtime.store.read() as db:
        assert {row.id: bool(row.transcript) for row in db.query(SessionRow)} == {"old": False, "waiting": True}
    assert memory.memories().items[0].evidence[0].quote == said[0].text
    assert dream(memory, session("old", said[0])).status == "skipped"
    assert [one.text for one in dream(memory, session("old", *said)).changes] == [said[1].text]


def test_an_agents_own_pitfalls_and_the_teams_habits_do_not_take_each_others_room(open_memory):
    memory, learned = open_memory(hot_tokens=150), {"signal": "pattern:x", "kind": "pitfall", "origin": "tool"}
    for number in range(6):
        plant(memory, f"The build of part {number} fails.", **learned)
    limits = [plant(memory, f"The sandbox has no {what}.", agent="codex", **learned) for what in ("network", "disk")]
    memory.nightly()
    hot = [one for one in memory.memories().items if one.tier == "hot"]
    assert (sum(not one.agent for one in hot), [one.id for one in hot if one.agent]) == (3, limits[:1])
