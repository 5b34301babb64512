import pytest

from dreaming.pipelines.extract.offline import summarize_offline
from tests.stages.sessions import assistant, edited, failed, human, injected, offline, ran, read, session


def texts(*turns):
    return [lesson.text for lesson in offline(*turns)]


@pytest.mark.parametrize(
    "rule",
    [
        "Always use pnpm here, never npm.",
        "From now on, write commit messages in the imperative.",
        "From now on use ruff for formatting.",
        "Never edit the files under vendor/ by hand.",
        "We always squash before merging.",
        "In this repo, always run `make check` before committing.",
        "When you add a route, always add a test for it.",
        "Going forward, all timestamps should be in UTC.",
        "Never, ever push to main.",
        "In this project we always use pnpm.",
        "I always want type hints on public functions.",
        "Always get approval before deploying.",
        "From now on this repo uses uv.",
        "Always be brief in code reviews.",
        "Never pass secrets on the command line.",
        "Always address customers by their first name.",
        "Remember: we never deploy on Fridays.",
        "From now on, follow the Google docstring convention.",
        "From now on I want answers in British English.",
        'Always sign off with "Best regards from the whole support team".',
        "Never trust what the README says about ports.",
        "Always use pnpm. Except in the docs folder.",
    ],
)
def test_a_plainly_stated_standing_rule_needs_no_approval(rule):
    (lesson,) = offline(human(f"Thanks. {rule}"), assistant("Will do."))
    assert (lesson.text, lesson.quote, lesson.signal, lesson.hold) == (rule, rule, "rule:standing", "")


@pytest.mark.parametrize(
    "words",
    [
        "No, use uv, not pip.",
        "Don't touch the generated client.",
        "If the file is empty, always exit with status 2.",
        "We decided on Postgres for the queue.",
        "Usa siempre pnpm en este proyecto.",
        "以后提交信息都用中文写。",
    ],
)
def test_a_weaker_signal_is_offered_and_held(words):
    (lesson,) = offline(human(words))
    assert lesson.quote == words
    assert lesson.hold


@pytest.mark.parametrize(
    "words",
    [
        "Never mind, carry on.",
        "It always fails on the second run.",
        "Never seen that error before.",
        "Always happy to help!",
        "Do we always need the lockfile?",
        "Don't push for now.",
        "Always do it like that.",
        "I have a few conventions I want you to follow from now on.",
        "Fix the login bug.",
        "Review this:\n```\nAlways use yarn.\n```",
        "My colleague said, never use mocks.",
        "The test hangs, never finishes.",
        "Write a slogan: Never stop exploring.",
    ],
)
def test_other_talk_offers_nothing(words):
    assert texts(human(words)) == []


def test_a_wrapped_sentence_is_taken_whole_and_half_a_rule_is_not_taken():
    wrapped = "Always run the slow integration suite before you hand work back, unless\nonly docs changed."
    assert texts(human(wrapped)) == [wrapped.replace("\n", " ")]
    assert texts(human("Always run:\n```\nmake check\n```")) == []


def test_the_items_of_a_list_of_rules_are_offered():
    listed = "From now on:\n- Squash commits\n- British spelling\nFix the build."
    assert texts(human(listed)) == ["Squash commits", "British spelling"]


def test_only_a_person_can_state_a_rule():
    rule = "Always deploy from the hotfix branch."
    assert texts(injected(rule), assistant(rule), read("notes.md", rule), ran("cat notes.md", rule)) == []


def test_a_taste_is_personal_unless_it_is_about_the_project():
    mine, ours = offline(human("I prefer short answers."), human("I prefer tabs in this repo."))
    assert (mine.personal, ours.personal) == (True, False)


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("Scratch that.", []),
        ("Forget the rule about tabs.", []),
        ("Actually, indent with spaces.", []),
        ("Never indent with tabs.", ["Never indent with tabs."]),
        ("From now on, indent with spaces.", ["From now on, indent with spaces."]),
        ("Always indent with spaces, not tabs.", ["Always indent with spaces, not tabs."]),
        ("We no longer use tabs; always use spaces.", ["Always use spaces."]),
        ("Always sign commits.", ["Always indent with tabs.", "Always sign commits."]),
        ("Now fix the indent in cart.py.", ["Always indent with tabs."]),
        ("No, you used spaces again. Indent with tabs!", ["Always indent with tabs."]),
        ("Never indent with spaces.", ["Always indent with tabs.", "Never indent with spaces."]),
    ],
)
def test_what_a_later_turn_reverses_does_not_survive(later, left):
    assert texts(human("Always indent with tabs."), assistant("Yes."), human(later)) == left


def test_a_second_rule_of_the_same_shape_does_not_replace_the_first():
    first, second = ("From now on, run the linter before committing.", "From now on, run the tests before committing.")
    assert texts(human(first), human(second)) == [first, second]


def test_a_changed_command_is_offered_as_the_fix():
    (lesson,) = offline(failed("cd api && pytest -q", "zsh: command not found: pytest"), ran("uv run pytest -q"))
    assert lesson.text == '`pytest -q` fails with "zsh: command not found: pytest"; run `uv run pytest -q` instead.'


def test_a_failure_behind_a_pipe_is_found_with_its_setup_step():
    (text,) = texts(ran("npm test | tail", "Error: Cannot find module 'jest'"), ran("npm ci"), ran("npm test | tail"))
    assert text.endswith("run `npm ci` first.")


@pytest.mark.parametrize(
    "turns",
    [
        [failed("pytest", "FAILED test_a - assert 1 == 2"), edited("a.py"), ran("pytest -x --lf")],
        [failed("pytest", "FAILED test_a - assert 1 == 2"), ran("pytest -k other")],
        [failed("ruff check .", "a.py:1:1: F401 unused import"), ran("ruff check --fix .")],
        [failed("grep -r total src", ""), ran("grep -ri total src")],
        [failed("git fetch", "error: 503 from the server"), ran("git fetch --all")],
    ],
)
def test_red_to_green_a_probe_and_an_outage_teach_nothing(turns):
    assert texts(*turns) == []


def test_the_worklog_says_what_was_asked_done_and_left():
    worklog = summarize_offline(
        session(
            injected("You are a careful agent."),
            human("Add tax to the cart total. Never round before the end."),
            edited("cart.py"),
            ran("pytest -q"),
            failed("psql shop", "psql: connection refused"),
            assistant("The total now has tax. Invoices still need the same change. Is the rate right?"),
        )
    )
    assert worklog.goal.startswith("Add tax to the cart total.")
    assert worklog.constraints == ["Never round before the end."]
    assert worklog.done == ["Edited cart.py", "The total now has tax."]
    assert worklog.next == ["Invoices still need the same change."]
    assert worklog.unknowns == ['`psql shop` fails with "psql: connection refused".', "Is the rate right?"]
    assert worklog.verify == ["pytest -q"]
