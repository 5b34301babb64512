"""In a browser: a slip never approves, and nobody's decision or typing is lost."""

from playwright.sync_api import expect

from tests.console.acts import card, click, keys, told, waiting
from tests.console.site import RULES

MINE = "Store prices in minor units."


def held_saves(page):
    """Decisions wait in the browser until the test lets them go."""
    held = []
    page.route("**/review*", lambda route: held.append(route))
    return held


def type_edit(page, rule, text):
    click(card(page, rule), "Edit")
    box = card(page, rule).get_by_label("Approve it in these words")
    box.fill(text)
    return box


def test_a_reason_typed_with_no_box_open_runs_no_shortcut(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    page = open_page()

    page.keyboard.type("rjust a bad rule\n")
    expect(page.get_by_text("shortcuts are paused")).to_be_visible()
    held = held_saves(page)
    keys(page, "Escape", "j", "a", "r")
    page.wait_for_selector("body[aria-busy=true]")
    held[0].continue_()
    waiting(page, 2)
    page.keyboard.type("a bad rule\n")

    expect(page.get_by_text("shortcuts are paused")).to_be_visible()
    assert (len(held), scene.active()) == (1, [RULES[2]])


def test_typing_in_another_card_during_a_save_stays_in_its_box(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    page = open_page()
    held = held_saves(page)

    click(card(page, RULES[2]), "Approve")
    click(card(page, RULES[0]), "Reject")
    page.keyboard.type("not ")
    held[0].continue_()
    waiting(page, 2)
    page.keyboard.type("a rule")

    expect(card(page, RULES[0]).get_by_label("Why reject it?")).to_have_value("not a rule")
    assert (len(held), scene.active()) == (1, [RULES[2]])


def test_a_card_that_is_out_of_view_is_shown_and_not_approved(scene, open_page):
    for rule in RULES:
        scene.propose(rule)
    page = open_page(viewport={"width": 1000, "height": 500})
    held = held_saves(page)

    keys(page, "j")
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(card(page, RULES[3])).not_to_be_in_viewport()
    keys(page, "a")
    expect(card(page, RULES[3])).to_be_in_viewport(ratio=0.5)
    assert held == []
    page.unroute("**/review*")
    keys(page, "a")

    told(page, "Approved “Always name database tables in the plural”.")


def test_a_typed_edit_outlives_other_decisions_and_is_what_approve_approves(scene, open_page):
    for rule in RULES[:3]:
        scene.propose(rule)
    page = open_page()

    box = type_edit(page, RULES[0], MINE)
    click(card(page, RULES[1]), "Approve")
    waiting(page, 2)
    expect(box).to_have_value(MINE)
    page.get_by_label("Select all on this page").check()
    click(page.get_by_role("group", name="The selection"), "Approve")
    told(page, "has an edit that is not saved")
    card(page, RULES[0]).get_by_role("button", name="Approve", exact=True).click()

    told(page, "Approved “Store prices in minor units”.")
    assert set(scene.active()) == {MINE, RULES[1]}


def test_an_edit_is_cancelled_on_a_phone_and_keep_both_is_offered_only_for_conflicts(scene, open_page):
    scene.propose(RULES[0])
    scene.conflict()
    page = open_page(viewport={"width": 390, "height": 800})
    keep_both = page.get_by_role("group", name="The selection").get_by_role("button", name="Keep both")

    page.get_by_label("Select all on this page").check()
    expect(keep_both).to_be_hidden()
    card(page, RULES[0]).get_by_role("checkbox").uncheck()
    expect(keep_both).to_be_visible()
    box = type_edit(page, RULES[0], MINE)
    click(card(page, RULES[0]), "Cancel")
    expect(box).to_be_hidden()
    click(card(page, RULES[0]), "Approve")

    told(page, "Approved “Always store prices as integer cents”.")


def test_undo_on_an_old_row_leaves_a_colleagues_later_approval_alone(scene, open_page):
    change = scene.propose(RULES[0])
    scene.memory.decide(change.id, "approve")
    page = open_page(path=f"/changes/{change.id}")
    second = scene.acting_as("second")
    second.undo(change.id)
    second.decide(change.id, "approve", text=MINE)

    click(page.locator(".history"), "Undo")

    told(page, "second has taken back that step of “Store prices in minor units” already. It is now applied by second.")
    assert scene.active() == [MINE]
    page.get_by_role("status").get_by_role("link").click()
    expect(page.locator("article")).to_contain_text(f"Proposed as{RULES[0]}")


def test_two_admins_keep_each_others_settings(scene, open_page):
    scene.memory.configure({"policy": "auto"})
    first, second, third = (open_page(path="/settings") for _ in range(3))

    first.get_by_label("Every change of wording").check()
    click(first, "Save settings")
    told(first, "Saved")
    second.get_by_label("Tokens per UTC day").fill("1e6")
    click(second, "Save settings")
    told(second, "Saved")
    third.get_by_label("Tokens per UTC day").fill("5")
    click(third, "Save settings")
    told(third, "Somebody has set the daily tokens to 1000000 since")
    assert (scene.memory.configure({}).policy, scene.memory.configure({}).daily_tokens) == ("review", 1_000_000)
    click(first.get_by_role("status"), "Undo")

    expect(first.get_by_label("Stated rules")).to_be_checked()
    assert scene.memory.configure({}).daily_tokens == 1_000_000


def test_opposites_in_one_bulk_approval_come_back_as_a_conflict(scene, open_page):
    always, never = "Always squash commits when merging.", "Never squash commits when merging."
    scene.propose(always)
    scene.propose(never)
    page = open_page()

    keys(page, "Shift+X", "Shift+A")

    told(page, "“Always squash commits when merging” contradicts memory “Never squash commits when merging”")
    expect(page.locator("article")).to_contain_text("Does one replace the other, or do both hold?")
    assert scene.active() == [never]
    click(card(page, always), "Approve")
    waiting(page, 0)
    assert scene.active() == [always]
    page.goto("/memory?status=superseded")
    page.get_by_role("link", name=never).click()
    click(page, "Restore")
    told(page, "It takes the place of “Always squash")
    assert scene.active() == [never]
