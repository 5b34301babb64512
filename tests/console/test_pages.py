import html
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

from bench.console import fill
from dreaming.runtime import utc_now
from dreaming.web.console.figures import figures_of
from tests.console.site import ADMIN, RULES, SPACES, TABS, words
from tests.support.model import lesson
from tests.support.sessions import dream, human, session

SECTIONS = ("/", "/memory", "/sessions", "/runs", "/jobs", "/overview", "/settings")


def listed(visitor, path, **query):
    """The ids on each page of a list."""
    answer = visitor.get(path, params=query)
    while True:
        found = re.findall(r'<article[^>]* id="(\w+)"|class="item[^>]*/(?:memory|runs)/(\w+)', answer.text)
        yield ["".join(pair) for pair in found]
        if not (following := re.search(r'rel="next" href="([^"]+)"', answer.text)):
            return
        answer = visitor.get(following[1].replace("&amp;", "&"))


def test_a_new_server_shows_every_section_empty(site, database_url):
    visitor = site.signed_in()

    pages = {path: visitor.read(path) for path in SECTIONS}

    assert "All clear" in pages["/"] and "No sessions yet" in pages["/sessions"]


def test_a_conflict_shows_both_sides_their_dates_and_the_words_that_differ(site, scene):
    scene.propose(RULES[0])
    scene.conflict()

    answer = site.signed_in().get("/")

    assert re.findall(r"<(del|ins)>(.*?)<", answer.text) == [
        ("del", "tabs"),
        ("del", "spaces"),
        ("ins", "spaces"),
        ("ins", "tabs"),
    ]
    page = words(answer)
    assert f"In memory · said 4 Mar 2026 · 1 session {TABS} Proposed · said 5 Mar 2026 · 1 session {SPACES}" in page
    assert page.index(SPACES) < page.index(RULES[0])
    assert "Waits because This project's policy holds every change for review." in page


def test_the_inbox_is_filtered_by_change_risk_source_run_and_words(site, scene, database_url):
    plain, conflict = scene.propose(RULES[0]), scene.conflict()
    risky = scene.propose("Always push with --no-verify.")
    told = site.client(scene.token("agent")).post("/v1/memories", json={"project": "demo", "text": "Ovens are hot."})
    visitor = site.signed_in()

    for query, expected in (
        ({"op": "supersede"}, conflict.id),
        ({"risk": "high"}, risky.id),
        ({"signal": "agents"}, told.json()["id"]),
        ({"run": plain.run_id}, plain.id),
        ({"q": "CENTS pric"}, plain.id),
    ):
        assert list(listed(visitor, "/", **query)) == [[expected]]
    assert "No proposal matches" in visitor.read("/", q="%")


def test_a_proposal_whose_target_changed_is_flagged_and_not_applied(site, scene):
    change = scene.conflict()
    scene.memory.edit(change.targets[0], "Always indent TypeScript with wide tabs, not spaces.")
    visitor = site.signed_in()
    assert "has changed since it was proposed" in visitor.read("/")

    assert "is stale" in words(visitor.submit("/review", ids=change.id, decision="approve"))
    assert scene.active() == ["Always indent TypeScript with wide tabs, not spaces."]


def test_an_entry_reported_as_wrong_asks_for_new_words(site, scene):
    memory_id, visitor = scene.learn(RULES[0]), site.signed_in()
    scene.memory.feedback(memory_id, "wrong", note="Yen have no cents.")

    page = visitor.get("/?signal=agents")
    assert "Yen have no cents." in words(page) and 'data-key="a"' not in page.text
    fields = {"ids": scene.memory.proposals().items[0].id, "decision": "approve", "shown": RULES[0]}
    visitor.submit("/review", text="Store prices in minor units.", **fields)

    assert scene.active() == ["Store prices in minor units."]
    assert "0 marked it helpful · 1 wrong" in visitor.read(f"/memory/{memory_id}")


def test_a_person_adds_an_entry_and_undoes_it(site, scene):
    scene.memory.configure({"policy": "auto"})
    visitor = site.signed_in()

    page = visitor.submit("/memory", text=RULES[0], kind="decision")

    assert [(one.text, one.kind) for one in scene.memory.memories().items] == [(RULES[0], "decision")]
    visitor.submit("/undo", id=re.search(r'name="id" value="(\w+)"', page.text)[1])
    assert scene.active() == []


def test_of_reviewers_at_the_same_moment_one_wins(site, scene, database_url):
    change = scene.propose(RULES[0])
    visitors = [site.signed_in(scene.token("reviewer", name=f"reviewer {number}")) for number in range(4)]

    with ThreadPoolExecutor() as pool:
        pages = list(pool.map(lambda one: words(one.submit("/review", ids=change.id, decision="approve")), visitors))

    assert sorted("Approved “" in page for page in pages) == [False, False, False, True]
    assert sum("no longer pending" in page for page in pages) == 3
    assert [step.action for step in scene.memory.history(change.id).items] == ["approve", "propose"]


def test_sending_a_decision_twice_changes_nothing(site, scene):
    fields, visitor = {"ids": scene.propose(RULES[0]).id, "decision": "approve"}, site.signed_in()
    visitor.submit("/review", **fields)

    assert "done already" in words(visitor.submit("/review", **fields))
    assert "done already" not in visitor.read("/")


def test_an_edit_that_is_refused_gives_back_what_was_typed(site, scene):
    fields = {"ids": scene.propose(RULES[0]).id, "decision": "approve", "shown": RULES[0]}
    visitor = site.signed_in()

    long, blank = (visitor.submit("/review", text=text, **fields) for text in ("many words " * 200, " "))

    assert (long.status_code, blank.status_code) == (422, 422)
    assert "at most 2000 characters" in words(long) and "many words many words" in words(long)
    assert scene.pending() == [RULES[0]]


def test_the_api_decides_in_bulk_and_one_undo_takes_it_back(site, scene):
    ids = [scene.propose(rule).id for rule in RULES[:3]]
    foreign = scene.project("other").propose(RULES[3]).id
    scene.memory.decide(ids[0], "reject")
    api = site.client(ADMIN)

    body = {"project": "demo", "ids": [*ids, foreign], "decision": "approve"}
    decided = api.post("/v1/proposals/bulk", json=body).json()

    assert list(decided["refused"]) == [ids[0], foreign] and scene.active() == list(RULES[1:3])
    api.post(f"/v1/undo/{decided['run_id']}").raise_for_status()
    assert (scene.active(), len(scene.pending())) == ([], 2)


def test_an_entry_is_edited_pinned_narrowed_archived_and_restored(site, scene, database_url):
    memory_id, visitor = scene.learn(RULES[0]), site.signed_in()
    path = f"/memory/{memory_id}"

    def act(action, **fields):
        version = scene.memory.memory(memory_id).version
        assert "Undo" in words(visitor.submit(f"{path}/{action}", version=version, **fields))
        return scene.memory.memory(memory_id)

    assert act("edit", text="Always store prices as whole cents.").text == "Always store prices as whole cents."
    assert act("pin").pinned
    assert act("scope", user="", agent="codex").agent == "codex"
    assert act("archive").status == "archived"
    assert act("restore").status == "active"
    assert visitor.submit(f"{path}/edit", version=1, text="Use floats.").status_code == 409
    history = visitor.get(path)
    assert "<del>integer</del>" in history.text and "agent: any → codex" in words(history)


def test_memory_is_filtered_and_searched_in_any_case_and_script(site, scene, database_url):
    ids = [scene.learn(rule) for rule in RULES[:3]]
    scene.memory.mark(ids[0], "archive")
    scene.memory.mark(ids[1], "pin")
    scene.memory.rescope(ids[2], "user-1", None)
    scene.propose(RULES[3])
    visitor = site.signed_in()
    assert list(listed(visitor, "/memory", q="images")) == [[ids[2]]]
    scene.memory.edit(ids[2], "Всегда подписывай рисунки.")

    for query, expected in (
        ({}, [ids[2], ids[1]]),
        ({"status": "all", "q": "always"}, [ids[1], ids[0]]),
        ({"status": "archived"}, [ids[0]]),
        ({"tier": "pinned"}, [ids[1]]),
        ({"scope": "one_user"}, [ids[2]]),
        ({"kind": "pitfall"}, []),
        ({"q": "всегда РИС"}, [ids[2]]),
        ({"q": "images"}, []),
    ):
        assert list(listed(visitor, "/memory", **query)) == [expected], query


def test_paging_shows_everything_once(site, scene, database_url):
    fill(scene.runtime, "demo", entries=600, proposals=60)
    visitor = site.signed_in()

    for path, query, total in (("/", {}, 60), ("/memory", {"q": "ALWAYS", "status": "all"}, 600)):
        pages = list(listed(visitor, path, **query))
        assert len({one for page in pages for one in page}) == sum(map(len, pages)) == total


def test_an_entry_shows_its_lineage_and_a_draft_leads_to_its_proposal(site, scene):
    change, visitor = scene.conflict(), site.signed_in()
    assert "/changes/" + change.id in visitor.get(f"/memory/{change.memory_id}").headers["location"]
    scene.memory.decide(change.id, "approve")

    assert f"Lineage {TABS} Came before" in visitor.read(f"/memory/{change.memory_id}")
    assert f"{SPACES} Took its place" in visitor.read(f"/memory/{change.targets[0]}")


def test_a_session_shows_its_worklog_its_lessons_and_what_was_dropped(site, scene, model):
    answer = {
        "goal": "Price the loaves.",
        "constraints": [],
        "done": [],
        "next": ["Ship."],
        "unknowns": [],
        "verify": [],
    }
    lessons = [lesson(RULES[0], RULES[0]), lesson("Always bake at night.", "We bake at night.")]
    model.queue = [{"worklog": answer, "lessons": lessons}]
    dream(scene.memory, session("odd id/with?signs", human(RULES[0])))
    visitor = site.signed_in()

    page = visitor.read("/session", id="odd id/with?signs")

    assert "Goal Price the loaves. Next Ship." in page and RULES[0] in page
    assert "Dropped Always bake at night. We bake at night. Its quote is not in the session." in page
    assert "1 waiting 1 dropped" in visitor.read("/sessions", q="loaves")


def test_a_quote_outlives_its_transcript(site, scene):
    scene.learn(RULES[0])
    scene.runtime.settings = replace(scene.runtime.settings, retention_days=1)
    scene.memory.nightly(as_of=utc_now() + timedelta(days=3))

    assert "Retention has removed" in site.signed_in().read("/transcript", session="day/1", turn=2)


def test_a_run_reads_as_a_diff_and_is_undone(site, scene, database_url):
    scene.memory.decide(scene.conflict().id, "approve")
    run_id, visitor = scene.memory.history().items[0].run_id, site.signed_in()

    assert "tester approved" in visitor.read(f"/runs/{run_id}")
    assert f"before: {TABS} after: {SPACES}" in visitor.read(f"/runs/{run_id}")
    visitor.submit("/undo", id=run_id)
    assert scene.active() == [TABS]
    assert "Undo this run" not in visitor.read(f"/runs/{run_id}")
    assert f"before: {SPACES} after: {TABS}" in visitor.read(f"/runs/{scene.memory.history().items[0].run_id}")
    assert "Undo by admin" in visitor.read("/runs")
    assert "Examined" in words(visitor.submit("/nightly"))


def test_failed_jobs_are_replayed_under_the_reviewers_name(site, scene, database_url):
    first, second, _ = (scene.fail_job(f"Fault {number}.") for number in range(3))
    token = scene.token("reviewer", name="night shift")
    visitor = site.signed_in(token)

    page = words(visitor.submit("/jobs/replay", id=first))
    assert "Queued 1 job again" in page and "Fault 0." not in page and "Fault 1." in page
    site.client(token).post(f"/v1/jobs/{second}/replay").raise_for_status()
    assert "Queued 3 Running 0 Failed 0" in words(visitor.submit("/jobs/replay"))
    assert visitor.read("/runs", kind="replay").count("Replay by night shift") == 3


def test_the_overview_counts_what_happened(site, scene, model, database_url):
    now = utc_now()
    scene.runtime.clock = lambda: now - timedelta(days=2)
    old = scene.learn(RULES[0])
    scene.runtime.clock = lambda: now - timedelta(days=1)
    scene.learn(RULES[1])
    scene.memory.decide(scene.propose(RULES[2]).id, "reject")
    scene.runtime.clock = lambda: now
    scene.memory.mark(old, "archive")
    model.lessons = [lesson(RULES[2], RULES[2]), lesson("Always bake at night.", RULES[2])]
    dream(scene.memory, session("again", human(RULES[2])))

    with scene.runtime.store.read() as db:
        figures = figures_of(db, "demo", now)

    assert list(figures.memories.values())[-4:] == [0, 1, 2, 1]
    assert list(figures.funnel.values()) == [5, 4, 3, 2]
    assert figures.approvals == [("model", 2, 3)]
    assert sum(figures.tokens.values()) == figures.usage.prompt_tokens + figures.usage.completion_tokens > 0
    assert "Found by the model 2 of 3 67%" in site.signed_in().read("/overview")


def test_settings_are_saved_refused_and_taken_back(site, scene):
    scene.propose(RULES[0])
    visitor = site.signed_in()

    saved = visitor.submit("/settings", policy="auto", daily_tokens="0", schedule="30 1 * * *", timezone="Asia/Tokyo")
    assert "01:30 JST" in words(saved) and scene.memory.configure({}).daily_tokens == 0
    shown = '{"policy": "auto", "schedule": "30 1 * * *"}'
    refused = visitor.submit("/settings", policy="review", schedule="nightly", shown=shown)
    assert refused.status_code == 422 and "five cron fields" in words(refused)
    assert scene.memory.configure({}).policy == "auto"
    undo = re.findall(r'name="(\w+)" value="([^"]*)"', saved.text.partition('id="result"')[2])
    visitor.post("/settings", data={name: html.unescape(value) for name, value in undo})
    assert scene.memory.configure({}).schedule == "0 3 * * *"


def test_a_bad_address_gets_a_page_that_names_the_fault(site, scene, database_url):
    scene.propose(RULES[0])
    visitor = site.signed_in()

    for path, status, cause in (
        ("/?project=none", 404, "no project 'none'"),
        ("/?risk=severe", 422, "risk"),
        ("/?cursor=x.y", 422, "cursor"),
        ("/memory?q=%00", 422, "NUL"),
        ("/sessions?cursor=99999999999999999999", 422, "cursor"),
        ("/session?id=none", 404, "no session"),
        ("/changes/none", 404, "no change"),
    ):
        answer = visitor.get(path)
        assert (answer.status_code, cause in words(answer)) == (status, True), path
    assert visitor.submit("/settings", daily_tokens=str(10**30)).status_code == 422
    assert visitor.submit("/review", decision="approve").status_code == 422
