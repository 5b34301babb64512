"""The pages on what agents are told, what fell short, and what came of it."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from dreaming.client.local import Local
from dreaming.records import Trigger
from dreaming.scope import Scope
from dreaming.store.operations import edit_of
from dreaming.vocabulary import Op
from dreaming.web.console.weeks import weeks_of
from tests.console.acts import click, told
from tests.console.site import ADMIN, RULES, Scene, words
from tests.support.model import lesson
from tests.support.sessions import START, assistant, dream, human, session, shell

FINDING = "The oven simulator must be started before `make bake` is run."
INVENTED = "Always bake at night."


@pytest.fixture
def scene(open_memory, model):
    return Scene(open_memory(admin_token=ADMIN), model)


def fall_short(scene, model):
    """Leaves FINDING on trial, and RULES[0] and INVENTED dropped."""
    model.lessons = [
        lesson(FINDING, FINDING, turn=2, kind="pitfall")
        | {"remark": "finding", "triggers": [{"on": "command", "text": "make bake"}]},
        lesson(RULES[0], RULES[0]) | {"remark": "joke"},
        lesson(INVENTED, RULES[0]),
    ]
    dream(scene.memory, session("short", human(RULES[0]), shell("make bake", "Done."), assistant(FINDING)))
    [tried] = scene.memory.memories().items
    assert tried.trial
    return tried


def test_the_brief_is_what_that_persons_agent_gets_and_looking_counts_for_nothing(site, scene):
    marisol = Local(scene.runtime, Scope("demo", "marisol", "codex"), "marisol")
    shared = scene.memory.remember(RULES[0]).memory_id
    marisol.remember(RULES[1], personal=True)
    marisol.remember(RULES[2], private=True)
    scene.memory.remember(RULES[3], triggers=[Trigger(on="command", text="alembic revision")])
    visitor = site.signed_in()

    hers, anybodys = visitor.read("/brief", user="marisol", agent="codex"), visitor.read("/brief")

    assert " ".join(marisol.recall().text.split()) in hers
    assert [rule in anybodys for rule in RULES] == [True, False, False, True]
    assert f"{RULES[3]} When a command has alembic revision" in hers.partition("Later")[2]
    assert scene.memory.memory(shared).given == 0


def test_a_token_that_is_bound_to_a_user_sees_no_other_brief_or_dropped_lesson(site, scene, model):
    fall_short(scene.of_user("marisol"), model)
    [theirs, *_] = scene.memory.dropped().items
    visitor = site.signed_in(scene.token("reviewer", user="tuan"))

    assert visitor.get("/brief", params={"user": "marisol"}).status_code == 403
    assert "marisol" not in visitor.read("/brief") and "Nothing was dropped" in visitor.read("/dropped")
    assert visitor.submit(f"/dropped/{theirs.id}/take-up").status_code == 404


def test_lessons_on_trial_and_dropped_are_taken_up_in_a_browser(scene, model, open_page):
    tried = fall_short(scene, model)
    page = open_page(path="/memory?status=trial")

    click(page.locator("li", has_text=FINDING), "Take up")
    told(page, "Confirmed “The oven simulator")
    page.get_by_role("link", name="Dropped").click()
    click(page.locator("li", has_text="joking"), "Take up")
    told(page, "Added “Always store prices")

    expect(page.locator(".rows li")).to_contain_text([INVENTED])
    assert not scene.memory.memory(tried.id).trial and scene.active() == [FINDING, RULES[0]]
    assert scene.memory.memories().items[1].evidence[0].session_id == "short"
    click(page, "Undo")
    expect(page.locator(".rows li")).to_have_count(2)


def test_they_are_taken_up_in_a_terminal_against_a_team_server(scene, model, site, cli, tmp_path, database_url):
    tried = fall_short(scene, model)
    cli.environment |= {"DREAMING_URL": site.url, "DREAMING_TOKEN": ADMIN, "DREAMING_HOME": str(tmp_path / "own")}

    [dropped] = json.loads(cli("review", "dropped", "--search", "NIGHT bake", "--json").stdout)
    assert FINDING in cli("review", "trial").stdout
    for wanted in (dropped["id"], tried.id):
        cli("review", "take-up", wanted)

    assert [(one.text, one.trial) for one in scene.memory.memories().items] == [(FINDING, False), (INVENTED, False)]


def test_a_repeat_is_not_listed_as_dropped(scene):
    scene.propose(RULES[0])

    assert scene.memory.dream("day/1", again=True).dropped and scene.memory.dropped().items == []


def test_triggers_are_previewed_saved_and_switched_off_in_a_browser(scene, open_page):
    scene.memory.receive(session("pushed", human("Ship it."), shell("git push -f origin main", "rejected", True)))
    kept = scene.memory.remember(RULES[0]).memory_id
    page = open_page(path=f"/memory/{kept}")

    page.get_by_role("link", name="Triggers").first.click()
    page.get_by_label("Words of trigger 1").fill("git push")
    page.get_by_label("What trigger 1 does").select_option("Stop it once")
    page.get_by_label("Words of trigger 1").press("Enter")
    expect(page.locator(".firing")).to_contain_text("git push -f origin main")
    expect(page.locator("main")).to_contain_text("fired in 1 of the last 1 session, on 1 command, of which 1 failed")
    assert scene.memory.memory(kept).triggers == []
    click(page, "Save the triggers")
    told(page, "Saved when")
    assert scene.memory.remind("command", "git push", session_id="next").stop

    page.get_by_role("link", name="Triggers").first.click()
    page.get_by_label("What trigger 1 does").select_option("Switched off")
    click(page, "Save the triggers")
    expect(page.locator(".reasons")).to_contain_text("Switched off")
    expect(page.locator(".stats")).to_contain_text("Reminders10 then went well Stops1")
    expect(page.locator(".history li").first).to_contain_text("command “git push” (stops) → command “git push” (off)")
    assert scene.memory.remind("command", "git push", session_id="later").text == ""


def test_a_proposal_to_switch_a_trigger_off_can_be_approved_as_it_is(site, scene):
    kept = scene.memory.remember(RULES[0], triggers=[Trigger(on="topic", text="prices")]).memory_id
    with scene.runtime.ledger("demo", "nightly", "nightly") as ledger:
        off = [{"on": "topic", "text": "prices", "off": True}]
        operation = edit_of(Op.EDIT, ledger.memory(kept), "It never helped.", "trigger", triggers=off)
        ledger.submit(replace(operation, hold="A person chose it."))

    card = site.signed_in().read("/").partition("Triggers Convention")[2].partition("Shortcuts")[0]

    assert "Approve A Reject R" in card


def test_saving_triggers_overwrites_no_colleagues(site, scene):
    kept, visitor = scene.memory.memory(scene.memory.remember(RULES[0]).memory_id), site.signed_in()
    path = f"/memory/{kept.id}/triggers"
    shown = visitor.get(path).text.partition('name="shown" value="')[2].partition('"')[0]
    scene.memory.retrigger(kept.id, [Trigger(on="path", text="prices/*")])

    late = visitor.submit(path, version=kept.version, shown=shown, save=True, on="error", words="float", does="tell")

    assert "have changed since you opened them" in words(late)
    assert [one.text for one in scene.memory.memory(kept.id).triggers] == ["prices/*"]


def test_the_overview_leads_with_repeats_reminders_and_stops_by_week(site, scene, model, database_url):
    memory, model.lessons = scene.memory, [lesson(RULES[0], RULES[0]) | {"always": True}]
    memory.remember("Never force a push.", triggers=[Trigger(on="command", text="git push -f", stop=True)])
    for name, day, briefed in (("first", 0, False), ("untold", 1, False), ("told", 14, True)):
        scene.runtime.clock = lambda day=day: START + timedelta(days=day, hours=1)
        if briefed:
            memory.recall(session_id=name)
            memory.remind("command", "git push -f", session_id=name)
        kept = dream(memory, session(name, human(RULES[0]), day=day)).changes[0].memory_id
    memory.mark(kept, "archive")

    with scene.runtime.store.read() as db:
        weeks = weeks_of(db, "demo", START + timedelta(days=200))

    rows = [(one.sessions, one.repeats, one.told, one.reminders, one.stops) for one in weeks]
    assert rows[-3:] == [(2, 1, 0, 0, 0), (0, 0, 0, 0, 0), (1, 1, 1, 1, 1)] and weeks[-3].monday == START.date()
    page = site.signed_in().read("/overview")
    assert page.index("Repeats 1 had been told 2") < page.index("Active memories")


def test_a_reminder_that_is_reported_late_counts_in_the_week_of_its_session(scene, database_url):
    scene.memory.remember(RULES[0], triggers=[Trigger(on="topic", text="prices")])
    scene.memory.receive(session("old", human("Round the prices.")))
    scene.runtime.clock = lambda: START + timedelta(days=200)
    scene.memory.remind("prompt", "Round the prices.", session_id="old")

    with scene.runtime.store.read() as db:
        last = weeks_of(db, "demo", scene.runtime.clock())[-1]

    assert (last.monday, last.sessions, last.reminders) == (START.date(), 1, 1)
