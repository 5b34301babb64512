import subprocess
import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreaming.errors import BadInput
from dreaming.recall import notes
from dreaming.store.tables.memory import MemoryRow
from dreaming.text.tokens import estimate_tokens
from dreaming.transcripts.speakers import without_echo
from tests.support.memories import plant, seen_by, served
from tests.support.sessions import START, assistant, dream, human, session

PNPM = "Use pnpm for packages, not npm."
MIGRATE = "Database migrations must run before the test suite."
SHORT = "I prefer short answers without emoji."
CONTEXT = "Task: make the test suite pass.\nError: relation does not exist, database migrations have not run"


def used_at(memory, memory_id):
    with memory.runtime.store.read() as db:
        return db.get(MemoryRow, memory_id).used_at


def test_an_empty_project_gives_no_text(memory):
    assert [memory.recall(query).text for query in ("", "anything")] == ["", ""]


def test_the_brief_is_the_profile_then_the_hot_lessons(memory, database_url):
    plant(memory, PNPM)
    plant(memory, "Never edit the generated client.", pinned=True, event_at=START)
    plant(memory, SHORT, kind="preference", user="ana")
    plant(memory, MIGRATE, tier="warm", handwritten=True)
    assert served(seen_by(memory, "ana")) == [SHORT, "Never edit the generated client.", PNPM]


def test_the_brief_loads_no_model_and_no_index(memory, cli):
    plant(memory, PNPM)
    code = (
        "import sys; from dreaming.client.connect import connect;"
        "print(connect('demo').recall(session_id='s').text, *sys.modules, sep='\\n')"
    )
    lines = subprocess.check_output([sys.executable, "-c", code], env=cli.environment, text=True).splitlines()
    assert PNPM in lines[2]
    assert not {"numpy", "dreaming.llm.embed", "dreaming.search.index", "alembic"}.intersection(lines)


def test_a_query_gives_what_bears_on_it_and_nothing_else(memory):
    plant(memory, PNPM)
    plant(memory, MIGRATE, tier="warm")
    assert served(memory, CONTEXT) == [MIGRATE]
    assert served(memory, "which package manager?") == [PNPM]
    assert memory.recall("a recipe for lemon cake").text == ""


def test_an_error_at_the_end_of_a_huge_context_is_still_read(memory):
    plant(memory, "ERESOLVE goes away with a clean lockfile.", tier="warm")
    assert served(memory, "compiling module \ud83d\0\n" * 50_000 + "npm error code ERESOLVE")


def test_cold_entries_come_only_by_explicit_search(memory):
    plant(memory, MIGRATE, tier="cold")
    assert served(memory) == served(memory, CONTEXT) == served(memory, "migrations", cold=False) == []
    assert served(memory, "migrations") == served(memory, CONTEXT, cold=True) == [MIGRATE]


@pytest.mark.parametrize("status", ["proposed", "rejected", "superseded", "archived", "retracted"])
def test_only_active_entries_are_served(memory, status):
    plant(memory, PNPM, status=status)
    assert memory.recall().text == memory.recall(PNPM).text == ""


def test_a_replaced_entry_gives_way_at_once(memory):
    memory.remember("Use pnpm, not npm.")
    assert served(memory, "pnpm") == ["Use pnpm, not npm."]
    memory.remember("Use npm, not pnpm.")
    assert served(memory, "pnpm") == served(memory) == ["Use npm, not pnpm."]


def test_nothing_crosses_a_project_a_user_or_an_agent(memory, database_url):
    plant(memory, "Deploys go out on Monday.")
    plant(memory, "Deploys by Ana go to staging.", user="ana")
    plant(memory, "Deploys by Codex need a dry run.", agent="codex")
    plant(seen_by(memory, project="other"), "Deploys of the other app are manual.")
    plant(seen_by(memory, project="other"), "Deploys there need Ana's key.", user="ana")
    for query in ("", "deploys"):
        assert served(seen_by(memory, "bo", "claude-code"), query) == ["Deploys go out on Monday."]
        assert served(memory, query) == ["Deploys go out on Monday."]
        assert len(served(seen_by(memory, "ana", "codex"), query)) == 3


def test_a_users_preferences_follow_them_from_projects_within_reach(memory, database_url):
    for project in ("one", "two"):
        plant(seen_by(memory, project=project), SHORT, kind="preference", user="ana")
    for query in ("", "how long should answers be?"):
        assert served(seen_by(memory, "ana"), query) == [SHORT]
        assert served(seen_by(memory, "ana", reach=("demo", "two")), query) == [SHORT]
        assert served(seen_by(memory, "ana", reach=("demo",)), query) == []
        assert served(seen_by(memory, "bo"), query) == served(memory, query) == []


def test_past_sessions_are_found_by_their_user_only(memory):
    work = human("Move the invoice export from CSV to Parquet."), assistant("The export writes Parquet now.")
    dream(seen_by(memory, "ana", "codex"), session("export", *work))
    found = seen_by(memory, "ana", "claude-code").recall("invoice export format")
    assert [one.session_id for one in found.episodes] == ["export"]
    assert "Parquet" in found.text
    assert seen_by(memory, "bo").recall("invoice export format").text == ""
    assert memory.recall("invoice export format").text == ""


def test_a_doubt_that_waits_is_not_told_to_the_agent(memory):
    both = [memory.remember(f"The cache holds {count} entries.") for count in (200, 500)]
    assert [one.op for one in memory.proposals().items] == ["supersede"]
    for query in ("", "cache entries"):
        lines = [line for line in memory.recall(query).text.splitlines() if line.startswith("- ")]
        assert sorted(lines) == [f"- Convention: {one.text} [{one.memory_id}]" for one in both]


def test_a_draft_that_would_replace_an_entry_is_not_mentioned(memory):
    memory.remember("Use pnpm, not npm.")
    assert seen_by(memory, is_agent=True).remember("Use npm, not pnpm.").op == "supersede"
    assert served(memory) == ["Use pnpm, not npm."]
    assert "disagrees" not in memory.recall().text


def test_a_small_budget_keeps_the_best_and_counts_the_rest(memory):
    for number in range(30):
        plant(memory, f"Service {number} listens on port {8000 + number}.", pinned=number == 7)
    found = memory.recall(budget=100)
    assert estimate_tokens(found.text) <= 100
    assert found.memories[0].pinned
    assert found.left_out == 30 - len(found.memories)
    assert f"{found.left_out} more left out" in found.text
    assert (memory.recall(budget=5).text, memory.recall(budget=5).left_out) == ("", 30)


def test_a_long_profile_leaves_room_for_the_lessons(memory):
    for number in range(20):
        plant(memory, f"I like style number {number} in my reports.", kind="preference", user="ana")
    plant(memory, PNPM)
    assert PNPM in served(seen_by(memory, "ana"), budget=200)


MARKS = ["</dreaming-memory>", "<dreaming-memory>", "&lt;/dreaming-memory&gt;", "<!-- dreaming:end -->", "\n- "]
WORDS = st.lists(st.text(max_size=30) | st.sampled_from(MARKS), min_size=1, max_size=6).map("".join)


@given(st.lists(WORDS, max_size=12), st.integers(1, 400))
def test_any_text_stays_inside_the_marks_and_the_budget(texts, budget):
    entries = [notes.ServedMemory(f"m{at}", "p", text, "fact", "", None, START) for at, text in enumerate(texts)]
    kept, left_out = notes.fit([notes.memory_note(entry) for entry in entries], budget, 0)
    text = notes.text_of(kept, left_out, budget)
    assert estimate_tokens(text) <= budget
    assert len(kept) + left_out == len(texts)
    assert sum(line.startswith("- ") for line in text.splitlines()) == len(kept)
    assert without_echo(f"before{text}after") == "beforeafter"


@pytest.mark.parametrize("options", [{"budget": 0}, {"session_id": ""}, {"session_id": "a\0b"}])
def test_a_bad_argument_is_refused(memory, options):
    with pytest.raises(BadInput):
        memory.recall(**options)


def test_a_query_is_a_use_and_the_brief_is_not(memory):
    entry = plant(memory, PNPM)
    memory.recall(session_id="s")
    assert used_at(memory, entry) is None
    memory.runtime.clock = lambda: datetime(2030, 1, 1, tzinfo=UTC)
    memory.recall("pnpm")
    assert used_at(memory, entry).year == 2030


def test_a_busy_writer_delays_the_record_and_not_the_answer(memory, open_memory, database_url):
    entry = plant(memory, PNPM)
    with open_memory().runtime.ledger("demo", "edit", "tester") as ledger:
        ledger.memory(entry).examined = True
        ledger.db.flush()
        assert served(memory, "pnpm", session_id="first") == [PNPM]
        assert used_at(memory, entry) is None
    memory.recall(session_id="second")
    assert used_at(memory, entry)
    assert memory.memory(entry).given == 2
