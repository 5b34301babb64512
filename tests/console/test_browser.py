from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.console.acts import card, click, keys, told, waiting
from tests.console.site import MARKUP, RULES, SPACES, TABS

CHANGED_BY_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]


def test_a_reviewer_approves_edits_rejects_and_undoes_by_mouse(scene, open_page):
    proposals = [scene.propose(rule) for rule in RULES[:3]]
    page = open_page(scene.token("reviewer", name="first"))

    click(card(page, RULES[0]), "Approve")
    told(page, "Approved “Always store prices as integer cents”.")
    # The late half of a double click must not approve the next one.
    card(page, RULES[2]).get_by_role("button", name="Approve").dispatch_event("click", {"detail": 2})
    click(card(page, RULES[1]), "Edit")
    card(page, RULES[1]).get_by_label("Approve it in these words").fill("Write subjects as orders.")
    click(page, "Save and approve")
    waiting(page, 1)
    click(card(page, RULES[2]), "Reject")
    page.get_by_label("Why reject it?").fill("The linter checks that.")
    click(page, "Confirm rejection")
    expect(page.get_by_role("heading", name="All clear")).to_be_visible()

    assert scene.active() == [RULES[0], "Write subjects as orders."]
    step = scene.memory.history(proposals[2].id).items[0]
    assert (step.action, step.actor) == ("reject", "first")
    click(page.get_by_role("status"), "Undo")
    waiting(page, 1)
    assert scene.pending() == [RULES[2]]


def test_a_reviewer_acts_in_bulk_and_takes_it_back_by_mouse(scene, open_page):
    for rule in RULES:
        scene.propose(rule)
    page = open_page()
    bulk = page.get_by_role("group", name="The selection")

    page.get_by_label("Select all on this page").check()
    card(page, RULES[0]).get_by_role("checkbox").uncheck()
    expect(bulk).to_contain_text("3 selected")
    click(bulk, "Approve")
    told(page, "Approved 3 proposals.")
    assert scene.active() == list(RULES[1:])

    click(page.get_by_role("status"), "Undo")
    waiting(page, 4)
    assert scene.active() == []


def test_the_keyboard_alone_clears_the_inbox(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    scene.conflict()
    page = open_page()

    keys(page, "a", "j", "o")  # With nothing in focus, nothing is approved.
    expect(page.locator(".turns mark")).to_have_text(SPACES)
    keys(page, "b")
    told(page, "Kept both")
    keys(page, "a")
    told(page, "Approved")
    keys(page, "u")
    waiting(page, 3)
    expect(card(page, RULES[2])).to_be_focused()
    keys(page, "e", "Backspace")
    page.keyboard.type(" and a caption.")
    keys(page, "Control+Enter")
    waiting(page, 2)
    keys(page, "r")
    page.keyboard.type("a bad rule")
    keys(page, "Enter")
    waiting(page, 1)
    keys(page, "a")
    waiting(page, 0)

    assert set(scene.active()) == {TABS, SPACES, RULES[0], "Always give images an alt text and a caption."}


def test_the_keyboard_alone_searches_and_acts_in_bulk(scene, open_page):
    for rule in RULES:
        scene.propose(rule)
    page = open_page()

    keys(page, "j", "x", "j", "x", "Shift+R")
    page.keyboard.type("Not ours.")
    keys(page, "Enter")
    told(page, "Rejected 2 proposals.")
    assert (scene.active(), scene.pending()) == ([], [RULES[1], RULES[0]])
    keys(page, "u")
    waiting(page, 4)
    keys(page, "/")
    page.keyboard.type("IN THE")
    keys(page, "Enter")
    waiting(page, 2)
    keys(page, "Shift+X", "Shift+A")
    told(page, "Approved 2 proposals.")

    assert scene.active() == [RULES[1], RULES[3]]


def test_a_held_key_decides_on_one_proposal_and_shortcuts_can_be_switched_off(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    page = open_page()

    keys(page, "j")
    page.keyboard.down("a")
    waiting(page, 2)
    page.keyboard.down("a")
    page.keyboard.up("a")
    keys(page, "?")
    page.get_by_label("Use single-key shortcuts").uncheck()
    keys(page, "Escape", "a")
    page.reload()

    waiting(page, 2)


def test_the_second_of_two_reviewers_is_told_and_overwrites_nothing(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    first, second = (open_page(scene.token("reviewer", name=name)) for name in ("first", "second"))
    first.get_by_label("Select all on this page").check()
    card(first, RULES[2]).get_by_role("checkbox").uncheck()
    click(first.get_by_role("group", name="The selection"), "Approve")
    told(first, "Approved 2")

    click(card(second, RULES[0]), "Edit")
    typed = card(second, RULES[0]).get_by_label("Approve it in these words")
    typed.fill("Store prices as decimals.")
    click(second, "Save and approve")
    told(second, "it is applied by first")
    expect(typed).to_have_value("Store prices as decimals.")
    keys(second, "Escape")
    click(card(second, RULES[1]), "Reject")
    click(second, "Confirm rejection")
    waiting(second, 1)
    told(second, "it is applied by first")

    assert scene.active() == list(RULES[:2])


def test_a_transcript_full_of_markup_stays_text_on_every_page(scene, open_page):
    change = scene.propose(MARKUP, before="<h1>Done</h1><iframe src='/'></iframe> \x1b[31mred \u202eturned")
    scene.fail_job("<img src=x> went wrong")
    page = open_page()

    page.get_by_role("link", name="Show in the transcript").click()
    expect(page.locator(".turns mark")).to_have_text(MARKUP)
    expect(page.locator(".turns")).to_contain_text("<h1>Done</h1><iframe src='/'></iframe>")
    assert not {"\x1b", "\u202e"} & set(page.content())
    expect(page.locator("textarea")).to_have_value(MARKUP)
    click(page.locator("article"), "Approve")
    told(page, "Approved")
    pages = ["/memory", f"/memory/{change.memory_id}", f"/changes/{change.id}", f"/runs/{change.run_id}", "/runs"]
    for path in (*pages, "/session?id=day/1", "/transcript?session=day/1", "/jobs"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("<img src=x" if path == "/jobs" else MARKUP)
        assert page.locator("body :is(img, script, iframe, strong, a[href^=javascript])").count() == 0
        assert page.title() != "run"


def test_the_inbox_works_without_scripts(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    page = open_page(java_script_enabled=False)

    click(card(page, RULES[0]), "Approve")
    waiting(page, 2)
    card(page, RULES[1]).get_by_role("checkbox").check()
    click(page.get_by_role("group", name="The selection"), "Reject")
    page.get_by_label("Why reject them?").press("Enter")  # It must not fall through to Approve.
    click(page, "Confirm rejection")
    told(page, "Rejected “Always write commit")

    assert (scene.active(), scene.pending()) == ([RULES[0]], [RULES[2]])


def test_no_page_has_an_accessibility_fault_or_overflows_a_phone(scene, open_page):
    change = scene.conflict()
    scene.propose("Always push with --no-verify to " + "long" * 30 + ".")
    scene.fail_job()
    scene.project("empty").memory.configure({"policy": "auto"})
    night = scene.memory.nightly()
    page = open_page()
    sections = ["/", "/memory", "/sessions", "/runs", "/jobs", "/overview", "/settings", "/sign-in", "/memory/none"]
    details = [
        f"/memory/{change.targets[0]}",
        f"/memory/{change.targets[0]}/triggers",
        "/brief",
        "/dropped",
        f"/changes/{change.id}",
        f"/runs/{change.run_id}",
        f"/runs/{night.run_id}",
    ]
    faults = []

    def check(what):
        page.evaluate(Axe().axe_script)
        for scheme, width, rules in (("dark", 390, {"runOnly": CHANGED_BY_LOOKS}), ("light", 1280, {})):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            found = page.evaluate(
                "async (rules) => (await axe.run(rules)).violations",
                rules | {"preload": False, "resultTypes": ["violations"]},
            )
            faults.extend((what, scheme, one["id"], one["nodes"][0]["html"]) for one in found)
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append((what, width, "overflow"))

    keys(page, "j", "j", "a")
    told(page, "Approved")
    keys(page, "u")
    told(page, "Took back")
    keys(page, "x", "o")
    expect(page.locator(".turns mark")).to_be_visible()
    keys(page, "e")
    check("the inbox in use")
    for path in (*sections, *details, "/session?id=day/2", "/transcript?session=day/2", "/?project=empty"):
        page.goto(path)
        check(path)

    assert not faults, "\n".join(map(str, faults))
