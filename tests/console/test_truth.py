"""The pages agree with the store, also after later decisions."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from dreaming.runtime import utc_now
from dreaming.store import jobs as queue
from dreaming.vocabulary import JobKind
from dreaming.web.console.figures import figures_of
from tests.console.acts import click
from tests.console.site import RULES, SPACES, TABS, words
from tests.support.sessions import dream, human, session

MINE = "Store prices in minor units."


def figures(scene):
    with scene.runtime.store.read() as db:
        return figures_of(db, "demo", scene.runtime.clock())


def test_a_past_day_stays_as_it_was(site, scene, database_url):
    now = utc_now()
    scene.runtime.clock = lambda: now - timedelta(days=3)
    kept, waiting = scene.learn(RULES[0]), scene.propose(RULES[1])
    scene.runtime.clock = lambda: now - timedelta(days=2)
    scene.memory.mark(kept, "archive")
    scene.runtime.clock = lambda: now
    assert list(figures(scene).memories.values())[-5:] == [0, 1, 0, 0, 0]

    scene.memory.decide(waiting.id, "approve")
    scene.memory.mark(kept, "restore")

    assert list(figures(scene).memories.values())[-5:] == [0, 1, 0, 0, 2]


def test_times_given_never_falls_and_a_repeat_is_no_new_lesson(scene):
    kept = scene.learn(RULES[0])
    scene.memory.recall("store prices as cents", session_id="s1")
    assert scene.propose(RULES[0]).op == "reinforce"
    scene.propose(RULES[1])
    scene.propose(RULES[1])

    scene.memory.mark(kept, "archive")

    assert figures(scene).uses["given"] == 1
    assert list(figures(scene).funnel.values()) == [4, 4, 2, 1]


def test_history_keeps_the_words_of_each_step(site, scene, database_url):
    change = scene.propose(RULES[0])
    scene.memory.decide(change.id, "approve", text=MINE)
    scene.memory.undo(scene.memory.edit(change.memory_id, "Use floats.").id)

    page = site.signed_in().read(f"/changes/{change.id}")

    assert "tester approved" in page and f"after: {MINE} In their own words. It was proposed as: {RULES[0]}" in page
    assert f"after: {RULES[0]}" in page.partition("A dream proposed")[2]
    assert [step.text for step in scene.memory.history(change.id).items] == [MINE, RULES[0]]


@pytest.mark.parametrize("decision", ["approve", "keep-both", "reject"])
def test_no_row_of_an_undo_or_a_redo_reads_none(site, scene, decision):
    change, visitor = scene.conflict(), site.signed_in()
    scene.memory.decide(change.id, decision)
    undone = scene.memory.undo(change.id)
    scene.memory.undo(scene.memory.undo(undone.run_id).run_id)
    scene.memory.decide(change.id, "keep-both", text="Indent YAML with spaces.")

    page = visitor.read(f"/changes/{change.id}")

    assert "None" not in page and f"before: {TABS} after: {SPACES}" in page.partition("A dream proposed")[2]
    assert set(scene.active()) == {TABS, "Indent YAML with spaces."}


def test_sessions_runs_and_jobs_say_what_has_become_of_the_work(scene, model, open_page):
    approved, waiting = scene.propose(RULES[0]), [scene.propose(rule).id for rule in RULES[1:]]
    scene.propose(RULES[1])
    scene.memory.decide(approved.id, "approve")
    bulk = scene.memory.decide_many(waiting[1:], "approve")
    scene.memory.undo(waiting[2])
    scene.memory.configure({"daily_tokens": "0"})
    for name in ("queued", "by hand"):
        assert dream(scene.memory, session(name, human(f"From now on, always wrap {name} parcels."))).error
    with scene.runtime.store.write() as db:
        queue.add(db, "demo", JobKind.DREAM, "queued", utc_now()).error = "The budget is spent."
    page = open_page(path="/sessions")

    for name, tag in (("day/1", "1 applied"), ("day/2", "1 waiting"), ("day/5", "1 seen again"), ("queued", "Waits")):
        row = page.locator("li").filter(has=page.locator(f"a[href$='id={name.replace('/', '%2F')}']"))
        expect(row.locator(".tags")).to_contain_text(tag)
    page.goto("/session?id=day/5")
    expect(page.locator("main")).to_contain_text("more evidence for an earlier session's proposal")
    expect(page.locator("article")).to_contain_text(RULES[1])
    page.goto("/jobs")
    expect(page.locator(".rows li")).to_contain_text(["Dream of by hand", "The budget is spent."])
    page.goto("/runs")
    expect(page.locator("li").filter(has=page.locator(f"a[href*='{bulk.run_id}']"))).to_contain_text("1 of 2 undone")


def test_the_history_the_overview_and_refusals_read_truly_in_a_browser(scene, open_page):
    now = utc_now()
    scene.runtime.clock = lambda: now - timedelta(days=1)
    change = scene.propose(RULES[0])
    scene.runtime.clock = lambda: now
    scene.memory.decide(change.id, "approve", text=MINE)
    scene.memory.recall("store prices", session_id="s1")
    scene.memory.undo(scene.memory.mark(change.memory_id, "archive").id)
    page = open_page(path=f"/memory/{change.memory_id}")

    expect(page.locator(".history li", has_text="A dream proposed")).to_contain_text(RULES[0])
    expect(page.locator(".history li", has_text="took it back").locator(".after")).to_contain_text(MINE)
    page.goto("/overview")
    days = page.locator("section", has_text="Memories over time").locator("td:last-child").all_text_contents()
    assert sorted(days)[-2:] == ["0", "1"]
    scene.memory.mark(change.memory_id, "archive")
    page.reload()
    expect(page.locator(".stats > div", has_text="Times given").locator("dd").first).to_have_text("1")
    page.goto("/nowhere")
    expect(page.locator("main")).to_contain_text("has no page at this address")
    page.goto("/settings")
    page.fill("#daily_tokens", "1e6")
    click(page, "Save settings")
    expect(page.locator("#daily_tokens")).to_have_attribute("value", "1000000")
    page.fill("#schedule", "0 0 3 * * *")
    click(page, "Save settings")
    expect(page.get_by_role("alert").or_(page.get_by_role("status")).filter(has_text="five cron")).to_be_visible()


def test_a_night_that_failed_says_so(site, scene, tmp_path):
    (checkout := tmp_path / "checkout").mkdir()
    scene.memory.configure({"repo": str(checkout)})
    checkout.rmdir()

    night = scene.memory.nightly()

    for path in ("/runs", f"/runs/{night.run_id}"):
        page = site.signed_in().read(path)
        assert night.error in page and "No memory changed" not in page


def test_search_finds_the_ids_users_and_agents_on_the_screen(site, scene, database_url):
    kept, _, waiting = scene.learn(RULES[0]), scene.learn(RULES[1]), scene.propose(RULES[2])
    visitor = site.signed_in()
    visitor.read("/sessions", q="day")
    scene.memory.rescope(kept, "Marisol", "codex")
    scene.of_user("Tuan").propose(RULES[3])
    scene.of_user("Odile").memory.receive(session("never-dreamed", human("Hello.")))

    for path, query, found, other in (
        *(("/memory", query, RULES[0], RULES[1]) for query in (kept, "marisol", "codex prices")),
        ("/", waiting.id, RULES[2], RULES[3]),
        ("/", "tuan", RULES[3], RULES[2]),
        ("/sessions", "odile", "never-dreamed", "Tuan"),
        ("/sessions", "day/4", "Tuan", "Odile"),
    ):
        page = visitor.read(path, q=query)
        assert found in page and other not in page, (path, query)


def test_a_refusal_names_and_links_its_lesson_and_no_command(site, scene):
    change = scene.propose(RULES[0])
    scene.memory.decide(change.id, "approve")
    later, visitor = scene.memory.mark(change.memory_id, "archive"), site.signed_in()

    refused, unknown = visitor.submit("/undo", id=change.id), visitor.get("/memory/none")

    assert "memory “Always store prices as integer cents” has a new status" in words(refused)
    assert f"/changes/{later.id}" in refused.text and change.id not in words(refused)
    assert "has no memory" in words(unknown) and "dreaming list" not in words(unknown)


def test_an_unknown_address_is_a_page_for_a_browser_and_json_for_a_program(site, scene):
    browser, visitor = {"Accept": "text/html,*/*"}, site.signed_in()

    for path in ("/inbox", "/review"):
        answer = visitor.get(path, headers=browser)
        assert (answer.status_code, "has no page at this address" in words(answer)) == (404, True)
    assert visitor.get("/inbox").json() == visitor.get("/v1/none", headers=browser).json() == {"detail": "Not Found"}


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [("schedule", "0 0 3 * * *", "five cron fields"), *(("daily_tokens", one, "whole") for one in ("1.5", "nan", "x"))],
)
def test_a_bad_setting_is_refused_in_plain_words(site, scene, field, text, cause):
    answer = site.signed_in().submit("/settings", **{field: text})

    assert (answer.status_code, cause in words(answer)) == (422, True)
