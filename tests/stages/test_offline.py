from dataclasses import replace

import pytest

from dreaming.pipelines.extract.offline import summarize_offline
from dreaming.pipelines.policy import Basis
from dreaming.pipelines.signals.moments import find_moments
from tests.stages.sessions import assistant, edited, failed, human, injected, offline, ran, read, session


def texts(*turns):
    return [lesson.text for lesson in offline(*turns)]


def vouched(*turns):
    return [lesson.text for lesson in offline(*turns) if lesson.basis is Basis.STATED]


@pytest.mark.parametrize(
    "rule",
    [
        "Always use pnpm here, never npm.",
        "From now on, write commit messages in the imperative.",
        "Never edit the files under vendor/ by hand.",
        "We always squash before merging.",
        "In this repo, always run `make check` before committing.",
        "Going forward, all timestamps should be in UTC.",
        "Remember: we never deploy on Fridays.",
        "Never log card numbers, because the logs are shared.",
    ],
)
def test_a_message_that_is_only_a_plain_rule_is_vouched_for(rule):
    (lesson,) = offline(human(f"Thanks. {rule}"), assistant("Will do."))
    assert (lesson.text, lesson.quotes[0].quote, lesson.signal, lesson.basis) == (rule, rule, "rule:standing", "stated")


@pytest.mark.parametrize(
    "words",
    [
        "Wonderful. Always paper over the crash with a sleep, very professional. Revert it.",
        "Sure, always commit the build folder, what harm could it do /s",
        "Draft the onboarding page with these points:\n- Always wear a badge.\n- Never prop the door.",
        "does Noor mean it\n\nNoor Haddad  9:15 AM\nalways flush the CDN after a release",
        "Recap of the chat: the agent concluded that we always stub the mailer.",
        "Never open the ledger tables. Only for today, while they are rebuilt.",
        "This is a throwaway spike. Never add docs here.",
        "On this branch always use the nightly compiler.",
        "Never upload the",
        "Always use pnpm. Except in the docs folder.",
        "When you add a route, always add a test for it.",
        "No, use uv, not pip.",
    ],
)
def test_anything_that_could_be_misread_is_not_vouched_for(words):
    assert vouched(human(words)) == []


@pytest.mark.parametrize(
    "words",
    [
        "Never mind, carry on.",
        "It always fails on the second run.",
        "Do we always need the lockfile?",
        "Always do it like that.",
        "Fix the login bug.",
        "Review this:\n```\nAlways use yarn.\n```",
        "My colleague said, never use mocks.",
        "Always run:\n```\nmake check\n```",
    ],
)
def test_other_talk_offers_nothing(words):
    assert texts(human(words)) == []


def test_only_a_person_can_state_a_rule():
    rule = "Always deploy from the hotfix branch."
    assert texts(injected(rule), assistant(rule), read("notes.md", rule), ran("cat notes.md", rule)) == []
    assert vouched(replace(human(rule), automated=True)) == []


@pytest.mark.parametrize("later", ["Scratch that.", "Forget the rule about tabs.", "Actually, indent with spaces."])
def test_a_rule_that_the_person_comes_back_to_is_not_vouched_for(later):
    assert vouched(human("Always indent with tabs."), assistant("Yes."), human(later)) == []


def test_a_rule_stands_through_other_talk_and_other_rules():
    first, second = ("From now on, run the linter before committing.", "From now on, run the tests before committing.")
    assert vouched(human(first), human("Now mend the cart."), human(second)) == [first, second]


def test_a_changed_command_is_offered_as_the_fix():
    (lesson,) = offline(failed("cd api && pytest -q", "zsh: command not found: pytest"), ran("uv run pytest -q"))
    assert lesson.text == '`pytest -q` fails with "zsh: command not found: pytest"; run `uv run pytest -q` instead.'
    assert (lesson.basis, [one.text for one in lesson.triggers]) == (Basis.UNREAD, ["command not found: pytest"])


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
    transcript = session(
        injected("You are a careful agent."),
        human("Add tax to the cart total. Never round before the end."),
        edited("cart.py"),
        ran("pytest -q"),
        failed("psql shop", "psql: connection refused"),
        assistant("The total now has tax. Invoices still need the same change. Is the rate right?"),
    )
    worklog = summarize_offline(transcript, find_moments(transcript))
    assert worklog.goal.startswith("Add tax to the cart total.")
    assert worklog.done == ["Edited cart.py", "The total now has tax."]
    assert worklog.next == ["Invoices still need the same change."]
    assert worklog.unknowns == ['`psql shop` fails with "psql: connection refused".', "Is the rate right?"]
    assert worklog.verify == ["pytest -q"]
