"""What one session cannot prove, and two can."""

from dataclasses import replace

import pytest

from dreaming.pipelines.nightly import MOST_BATCHES
from dreaming.pipelines.nightly.fading import RECURRING_DAYS
from dreaming.pipelines.nightly.gather import BATCH
from tests.support.memories import seen_by, served
from tests.support.model import error, lesson, lines_in, on, prompt_of
from tests.support.sessions import assistant, dream, human, session, shell, texts

ASKED = ["add a screenshot to the ticket please", "the ticket needs a screenshot too"]
HABIT = "Add a screenshot to each ticket."
MISSING = "bash: protoc: command not found"
FAILURE = (human("Build it."), shell("protoc a.proto", MISSING, failed=True), shell("nix run protoc a.proto", "ok"))
CALM = (human("Rename the module."), assistant("Renamed."))
FIX = "protoc is not found here, so use `nix run protoc`."
RULE = "Always keep prices in cents."


@pytest.fixture
def asking(model):
    model.observations = [{"turn": 0, "quote": said, "text": "Wants a screenshot in the ticket."} for said in ASKED]
    model.groups = [{"about": "screenshot", "text": HABIT, "kind": "convention", "always": True}]

    def ask(memory, *users):
        for day, (user, said) in enumerate(zip(users, ASKED, strict=False)):
            dream(seen_by(memory, user), session(f"s{day}", human(said), assistant("Added."), day=day))
        return memory.nightly()

    return ask


@pytest.mark.parametrize(("users", "whom"), [(("ana", "ana"), "ana"), (("ana", "ben"), None)])
def test_a_request_of_two_sessions_is_in_the_brief_with_a_quote_from_each(memory, asking, database_url, users, whom):
    asking(memory, *users)
    [learned] = memory.memories().items
    assert (learned.text, learned.user, [one.quote for one in learned.evidence]) == (HABIT, whom, ASKED)
    assert served(seen_by(memory, "ana")) == [HABIT]
    assert served(seen_by(memory, "cy")) == ([] if whom else [HABIT])


def test_one_session_proves_nothing_and_costs_no_call(memory, model, asking):
    assert (asking(memory, "ana").changes, len(model.requests)) == ([], 1)


@pytest.mark.parametrize(
    "text", ["Attach a screenshot to the ticket with `jira attach`.", "Rotate the signing keys every quarter."]
)
def test_a_sentence_that_its_sessions_do_not_bear_out_is_dropped(memory, model, asking, text):
    model.groups[0]["text"] = text
    assert asking(memory, "ana", "ben").changes == []


def test_a_failing_model_loses_no_observation(memory, model, asking):
    model.respond = lambda request: error(401) if lines_in(request, "note") else model.by_script(request)
    assert "401" in asking(memory, "ana", "ben").error
    model.respond = model.by_script
    assert [one.text for one in memory.nightly().changes] == [HABIT]


def test_a_procedure_waits_for_a_person(memory, model, asking):
    model.groups[0]["kind"] = "procedure"
    assert [one.state for one in asking(memory, "ana", "ben").changes] == ["pending"]


def test_a_failure_of_two_sessions_is_told_when_its_error_comes_again(memory, model, database_url):
    triggers = on(error="protoc: command not found") + on(error="an error that nothing printed")
    model.groups = [{"about": "protoc", "text": FIX, "kind": "pitfall", "triggers": triggers}]
    dream(memory, first := session("a", *FAILURE))
    dream(memory, replace(first, id="fork"))
    assert memory.nightly().changes == []
    dream(memory, session("b", *FAILURE, day=1))
    memory.nightly()
    [learned] = memory.memories().items
    assert [one.session_id for one in learned.evidence] == ["a", "b"]
    assert [(one.text, one.tried.fired > 1) for one in learned.triggers] == [("protoc: command not found", True)]
    assert FIX in memory.remind("result", "protoc b.proto", session_id="c", output=MISSING, failed=True).text


def briefs_after(memory, model, sessions, **said):
    """The brief after each day's session and night. The first session teaches the fix."""
    model.lessons, model.groups = [lesson(FIX, MISSING, 1, "pitfall", **said)], [{"about": "protoc", "text": ""}]
    for day, turns in enumerate(sessions):
        dream(memory, session(f"s{day}", *turns, day=day))
        model.lessons = []
        memory.nightly()
        yield served(memory) == [FIX]


def test_a_pitfall_is_in_the_brief_while_it_keeps_coming_back(memory, model):
    briefs = list(briefs_after(memory, model, [FAILURE, FAILURE, *[CALM] * RECURRING_DAYS, FAILURE]))
    assert briefs == [False, *[True] * RECURRING_DAYS, False, True]
    assert [one.support for one in memory.memories().items] == [3]


def test_a_lasting_limit_stays_in_the_brief_although_it_no_longer_comes_back(memory, model):
    assert all(briefs_after(memory, model, [FAILURE, FAILURE, *[CALM] * RECURRING_DAYS], always=True))


def test_a_pitfall_that_a_stop_tells_in_time_takes_no_room_in_the_brief(memory, model):
    assert not any(briefs_after(memory, model, [FAILURE] * 3, triggers=on(command="protoc")))
    assert memory.remind("command", "protoc b.proto", session_id="next").stop


def test_with_no_model_only_the_same_failure_with_the_same_fix_is_learned(memory):
    other = (*FAILURE[:2], shell("docker run protoc a.proto", "ok"))
    for day, (turns, learned) in enumerate([(FAILURE, 0), (other, 0), (FAILURE, 1)]):
        dream(memory, session(f"s{day}", *turns, day=day))
        memory.nightly()
        assert ["nix run" in text for text in texts(memory)] == [True] * learned


def test_a_trigger_that_would_fire_in_most_sessions_is_not_armed(memory, model):
    for day in range(6):
        memory.receive(session(f"s{day}", human("Look."), shell("git status", "clean"), day=day))
    said = "Run git status with --short."
    model.lessons = [lesson(said, said, triggers=on(command="git status"))]
    dream(memory, session("s", human(said), day=7))
    [trigger] = memory.memories().items[0].triggers
    assert (trigger.off, trigger.tried.fired_sessions, served(memory)) == (True, 6, [said])


def test_a_night_shows_the_model_what_is_new_and_a_few_neighbours_however_long_the_history(memory, model):
    def ask(name, topics):
        said = [f"please sort the columns of report {number}" for number in topics]
        model.observations = [{"turn": at, "quote": one, "text": one} for at, one in enumerate(said)]
        dream(memory, session(name, *map(human, said)))

    for first in range(0, BATCH * MOST_BATCHES + 20, 20):
        ask(f"s{first}", range(first, first + 20))
    assert [memory.nightly().more, memory.nightly().more] == [True, False]
    ask("last", [999])
    model.requests.clear()
    memory.nightly()
    [request] = model.requests
    assert 1 < len(lines_in(request, "note")) <= 5
    assert "report 999" in prompt_of(request)


def say_twice(memory):
    return [dream(memory, session(f"s{day}", human(RULE), day=day)) for day in range(2)]


@pytest.fixture(params=["offline", "model"])
def either(request, open_memory, model):
    model.lessons, model.groups = [lesson(RULE, RULE)], [{"about": "cents", "text": RULE, "always": True}]
    return open_memory(**({"base_url": None} if request.param == "offline" else {}))


def test_what_a_person_undid_does_not_come_back_in_the_night(either, model):
    for dreamed in reversed(say_twice(either)):
        either.undo(dreamed.run_id)
    either.nightly()
    assert (texts(either), either.proposals().items) == ([], [])


@pytest.mark.parametrize(
    ("decide", "left"),
    [
        (lambda memory, one: memory.rescope(one, None, "codex"), [(RULE, "codex")]),
        (
            lambda memory, one: memory.edit(one, "Money is held as whole numbers."),
            [("Money is held as whole numbers.", None)],
        ),
        (lambda memory, one: memory.mark(one, "forget"), []),
        (lambda memory, one: memory.mark(one, "archive"), []),
    ],
)
def test_what_a_person_narrowed_reworded_or_removed_stays_so_through_nights_and_fresh_dreams(
    either, model, decide, left
):
    decide(either, say_twice(either)[0].changes[0].memory_id)
    either.nightly()
    for name in ("s0", "s1"):
        either.dream(name, again=True)
    either.nightly()
    assert [(one.text, one.agent) for one in either.memories().items] == left
    assert either.proposals().items == []
    assert all(len(one.evidence) <= 3 for one in either.memories().items)


@pytest.mark.parametrize(
    ("text", "taken"),
    [
        ("protoc and buf are not found here, so use `nix run` for them.", True),
        ("protoc is not found here, so use `nix run protoc`!", False),
        ("Build each proto file with protoc.", False),
    ],
)
def test_the_night_may_widen_a_machines_sentence_but_not_swap_it(memory, model, text, taken):
    model.lessons = [lesson(FIX, MISSING, 1, "pitfall")]
    dream(memory, session("a", *FAILURE))
    model.lessons, model.groups = [], [{"about": "not found", "text": text, "kind": "pitfall"}]
    other = shell("buf lint", "bash: buf: command not found", failed=True), shell("nix run buf lint", "ok")
    dream(memory, session("b", human("Lint it."), *other, day=1))
    memory.nightly()
    assert texts(memory) == [text if taken else FIX]


@pytest.mark.parametrize(("pasted", "states"), [(0, ["applied"]), (1, []), (2, ["pending"])])
def test_a_paste_confirms_no_person_and_is_proposed_only_if_it_recurs(memory, model, asking, pasted, states):
    for day, said in enumerate(ASKED):
        dream(memory, session(f"s{day}", human(f"Look:\n```\n{said}\n```" if day < pasted else said), day=day))
    assert [one.state for one in memory.nightly().changes] == states


def test_a_rewording_that_might_loosen_a_habit_is_left_out_and_asks_nobody(memory, model):
    habit, said = "Run the tests and the linter before a merge.", ["run the tests and the linter, then merge"] * 3
    model.observations = [{"turn": 0, "quote": said[0], "text": habit}]
    for day, text in enumerate(["", habit, "Run the tests before a merge or a release."]):
        model.groups = [{"about": "linter", "text": text, "kind": "convention"}]
        dream(memory, session(f"s{day}", human(f"{said[day]} or release, part {day}"), day=day))
        memory.nightly()
    assert [(one.text, one.support) for one in memory.memories().items] == [(habit, 3)]
    assert memory.proposals().items == []
