"""A card holds what it takes to decide, and nothing that misleads."""

from dataclasses import replace

from playwright.sync_api import expect

from dreaming.records import Trigger
from tests.console.site import RULES
from tests.support.model import lesson
from tests.support.sessions import assistant, dream, human, session, shell

ERROR = "open /var/cache/go-build/29: operation not permitted"
FIX = "The sandbox denies the Go build cache, so ask for permission to run `go mod tidy`."


def fails(scene, model, *after):
    model.lessons = [lesson(FIX, ERROR, turn=2, kind="pitfall") | {"remark": "fix"}]
    turns = human("Add the cart."), assistant("I will tidy first."), shell("go mod tidy", ERROR, True)
    return dream(scene.memory, session("s", *turns, *after))


def test_a_fix_shows_its_task_and_what_made_the_same_command_work(scene, model, open_page):
    again = shell("go mod tidy")
    fails(scene, model, replace(again, call=replace(again.call, escalated=True)))

    story = open_page().locator("article .story")

    expect(story.locator("dt")).to_have_text(["Task", "Just before", "Failed", "Worked"])
    expect(story.locator("code")).to_have_text(["go mod tidy", "go mod tidy"])
    expect(story).to_contain_text("With permission to run outside the sandbox")


def test_a_card_shows_each_sighting_and_the_words_that_its_trigger_met(scene, model, open_page):
    scene.memory.receive(session("other", human(f"{'Read this first. ' * 30}Then round the prices. Thanks.")))
    for number in range(8):
        scene.memory.receive(session(f"quiet {number}", human("Hello.")))
    topics = [{"on": "topic", "text": text} for text in ("prices", "round")]
    for day, said in enumerate((RULES[0], f"{RULES[0][:-1]}, please.")):
        model.lessons = [lesson(RULES[0], said) | {"triggers": topics}]
        dream(scene.memory, session(f"s{day}", human(said), day=day))

    card = open_page().locator("article")

    expect(card.locator(".firing")).to_have_count(1)
    expect(card.locator(".firing")).to_contain_text("round the prices")
    expect(card.locator("blockquote:visible")).to_have_count(2)


def test_no_page_promises_a_reminder_or_a_stop_that_would_not_come(site, scene):
    scene.memory.configure({"policy": "auto"})
    briefed = scene.memory.remember(RULES[0], triggers=[Trigger(on="topic", text="prices")]).memory_id
    scene.memory.mark(briefed, "pin")
    tried = scene.memory.remember(RULES[1], triggers=[Trigger(on="command", text="git commit", stop=True)]).memory_id
    with scene.runtime.ledger("demo", "dream", "dream") as ledger:
        ledger.memory(tried).trial = True
    visitor = site.signed_in()

    assert RULES[0] not in visitor.read("/brief").partition("Later, once a session")[2]
    for page in (visitor.read("/brief"), visitor.read(f"/memory/{tried}"), visitor.read("/memory", status="trial")):
        assert "When a command has git commit" in page and "Stops a command" not in page
