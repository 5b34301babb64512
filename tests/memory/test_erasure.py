"""After a purge, the words and names are in no row, file or index, or the purge says where they are."""

from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select

from dreaming.errors import BadInput, NotFound
from dreaming.hooks.folder import HookFolder, save
from dreaming.hooks.refresh import refresh
from dreaming.pipelines.reconcile.apply import replacement
from dreaming.records import Told, Trigger
from dreaming.search.catalog import Catalog
from dreaming.store import scrub, tokens
from dreaming.store.operations import Operation
from dreaming.store.tables import TABLES
from dreaming.vocabulary import Op
from dreaming.worklog import Worklog
from tests.support.command import InProcess
from tests.support.model import WORKLOG, answer, error, lesson, pairs_in, prompt_of
from tests.support.sessions import START, assistant, dream, human, session, shell, texts

RULE = "Never deploy the Zanzibar service on Fridays."
KEPT = "Always tag releases from the main branch."


def holding(memory, word):
    """The columns that hold the word. Transcripts are compressed, so they never show."""
    with memory.runtime.store.read() as db:
        rows = [(table.name, row) for table in TABLES for row in db.execute(select(table)).mappings()]
    return {
        f"{table}.{name}"
        for table, row in rows
        for name, value in row.items()
        if not isinstance(value, bytes) and word.lower() in str(value).lower()
    }


def id_of(memory, text):
    return next(one.id for one in memory.memories(everything=True).items if one.text == text)


def on_command(text):
    return {"triggers": [{"on": "command", "text": text}]}


def in_files(request, database_url, word):
    """The database's own files that hold the word."""
    if database_url.startswith("sqlite"):
        files = request.getfixturevalue("tmp_path").glob("store.db*")
    else:
        with psycopg.connect(database_url, autocommit=True) as db:
            db.execute("CHECKPOINT")
            folder = "current_setting('data_directory') || '/base/' || oid"
            [(path,)] = db.execute(f"SELECT {folder} FROM pg_database WHERE datname = current_database()")
        files = Path(path).iterdir()
    return [file.name for file in files if word.encode() in file.read_bytes()]


def test_a_memory_is_erased_from_every_row_and_file(memory, model, database_url, request):
    model.lessons = [lesson(RULE, RULE) | on_command("deploy zanzibar"), lesson(KEPT, f"{RULE} {KEPT}")]
    dream(memory, session("first", human(f"{RULE} {KEPT}")))
    doomed = id_of(memory, RULE)
    invented = lesson(f"{RULE[:-1]}, says `make 42`.", RULE)
    model.queue = [answer(lesson(RULE, RULE), invented, observations=[{"turn": 0, "quote": RULE, "text": RULE}])]
    dream(memory, session("second", human(RULE), day=1))
    model.queue = [answer(worklog=WORKLOG | {"done": [f"Noted: {RULE.lower()}", "Mended the build."]})]
    dream(memory, session("third", human("Mend the build."), day=2))
    memory.checkpoint(Worklog(goal="Ship it.", constraints=[RULE]), session_id="open")
    told = Told(memory_id=doomed, version=1, on="command", text="deploy zanzibar", stop=False, at=START)
    memory.record_reminders("open", [told])
    memory.edit(doomed, "Zanzibar is frozen from Friday to Sunday.")
    memory.feedback(doomed, "wrong", note="Zanzibar ships daily now.")
    model.respond = lambda asked: error(401) if pairs_in(asked) else answer(lesson(f"{RULE} Ever.", RULE))
    assert dream(memory, session("failed", human(RULE), day=3)).error
    before = {name.partition(".")[0] for name in holding(memory, "Zanzibar")}
    assert before >= {"memories", "evidence", "changes", "revisions", "servings", "dropped", "observations"}
    assert before >= {"sessions", "checkpoints", "calls"}
    assert "Zanzibar" in memory.recall("Zanzibar").text

    purged = memory.purge(memory_id=doomed)
    assert (purged.sessions, purged.entries, holding(memory, "Zanzibar"), holding(memory, doomed)) == (
        0,
        1,
        set(),
        set(),
    )
    assert not in_files(request, database_url, "Zanzibar is frozen")
    assert purged.remains[0].endswith("first, second")
    assert any("write-ahead log" in one for one in purged.remains) == database_url.startswith("postgresql")
    assert not any("VACUUM" in one for one in purged.remains)
    assert texts(memory) == [KEPT]
    assert "Zanzibar" not in memory.recall("Zanzibar Fridays", cold=True).text
    assert "Mended the build." in memory.session("third").worklog["done"]
    model.respond, model.lessons = model.by_script, []
    memory.nightly()
    assert texts(memory) == [KEPT]


def test_merged_repeats_go_with_it_and_what_it_replaced_comes_back(memory):
    old = memory.remember("Indent Zanzibar with tabs, not spaces.").memory_id
    new = memory.remember("Indent Zanzibar with spaces, not tabs.").memory_id
    memory.edit(memory.remember("Lock the door.").memory_id, "Indent Zanzibar with spaces, not tabs!")
    assert texts(memory) == ["Indent Zanzibar with spaces, not tabs."]
    purged = memory.purge(memory_id=new)
    assert (purged.entries, [(one.op, one.memory_id) for one in purged.changes]) == (2, [("restore", old)])
    assert not holding(memory, "spaces, not tabs") | holding(memory, "Lock the door")


def test_another_memory_with_the_words_is_named_and_left_alone(memory):
    short = memory.remember("Ask Zanzibar").memory_id
    longer = memory.edit(memory.remember(KEPT).memory_id, "Before a migration, ask Zanzibar and wait a day.")
    assert memory.purge(memory_id=short).remains[0].endswith(longer.memory_id)
    assert texts(memory) == [longer.text]
    memory.undo(longer.id)
    assert texts(memory) == [KEPT]


def test_a_wrong_id_erases_nothing(memory, open_memory):
    theirs = open_memory("other").remember(RULE).memory_id
    memory.remember(KEPT)
    for named, refusal in (({}, NotFound), ({"memory_id": ""}, BadInput), ({"user": "ana"}, BadInput)):
        with pytest.raises(refusal):
            memory.purge(**{"memory_id": theirs} | named)
    assert (texts(memory), texts(open_memory("other"))) == ([KEPT], [RULE])


@pytest.mark.parametrize("what", [{"session_id": "doomed"}, {"user": "anastasia"}])
def test_a_session_leaves_no_name_or_trigger_behind(open_memory, model, what):
    ben, ana = open_memory(user="ben"), open_memory(user="anastasia")
    work = [shell("git tag v1"), shell("zanzibar-release now"), *(shell(f"ls {number}") for number in range(60))]
    theirs = session("doomed", human(KEPT), *work, day=1)
    ana.receive(theirs)
    model.lessons = [lesson(KEPT, KEPT) | on_command("git tag")]
    dream(ben, session("kept", human(KEPT), shell("git tag v0")))
    model.lessons = [lesson(KEPT, KEPT) | on_command("zanzibar-release")]
    ana.dream("doomed")
    ben.receive(replace(session("fork", assistant("Going on."), day=2), parent="doomed"))
    assert holding(ben, "doomed") >= {"memories.triggers", "revisions.after", "sessions.parent_id"}
    assert ben.remind("command", "zanzibar-release", session_id="later").text
    assert holding(ben, "zanzibar") >= {"memories.triggers", "servings.fired_text"}

    assert ben.purge(**what).remains[0].endswith(": fork")
    assert not holding(ben, "doomed") | holding(ben, "zanzibar") | holding(ben, "anastasia")
    assert [trigger.text for trigger in ben.memories().items[0].triggers] == ["git tag"]


@pytest.mark.parametrize("op", [Op.MERGE, Op.REFINE])
@pytest.mark.parametrize("what", ["memory_id", "session_id"])
def test_a_memory_that_took_an_erased_ones_place_loses_its_triggers(memory, model, op, what):
    own, handed = ({"on": "command", "text": text} for text in ("make ship", "zanzibar-release"))
    model.lessons = [lesson(RULE, RULE) | {"triggers": [handed, own]}]
    old = dream(memory, session("doomed", human(RULE), shell("zanzibar-release"), shell("make ship"))).changes[0]
    wording = KEPT if op is Op.MERGE else "Before `make ship`, look at the calendar."
    heir = memory.remember(wording, triggers=[Trigger(**own)]).memory_id
    with memory.runtime.ledger("demo", "nightly", "nightly") as ledger:
        winner, loser = ledger.memory(heir), ledger.memory(old.memory_id)
        wins, loses = replacement(op, winner, loser)
        edits = (replace(wins, values=wins.values | {"triggers": [*winner.triggers, loser.triggers[0]]}), loses)
        ledger.submit(Operation(op, edits, "One covers both.", "nightly", targets=(loser.id, heir)))
    assert memory.remind("command", "zanzibar-release", session_id="later").text

    memory.purge(**{what: {"memory_id": old.memory_id, "session_id": "doomed"}[what]})

    assert not holding(memory, "zanzibar-release")
    assert [one.text for one in memory.memory(heir).triggers] == ["make ship"]


def test_a_finding_that_only_the_erased_session_confirmed_is_on_trial_again(memory, model):
    found = "The report generator needs the fonts folder to exist before it runs."
    model.lessons = [lesson(found, found, 1, "fact") | {"triggers": [{"on": "topic", "text": "report generator"}]}]
    for day, name in enumerate(("first", "second")):
        dream(memory, session(name, human("Why is the report empty?"), assistant(found), day=day))
    assert [one.trial for one in memory.memories().items] == [False]
    memory.purge(session_id="second")
    assert [(one.trial, one.support) for one in memory.memories().items] == [(True, 1)]


def test_a_users_name_leaves_the_log_and_revoked_tokens(open_memory):
    memory, ana = open_memory(), open_memory(user="anastasia")
    ana.actor, ana.is_agent = "anastasia", False
    ana.remember("Answer me in German.", personal=True)
    agent = open_memory(agent="codex")
    agent.is_agent = True
    ana.decide(agent.remember(KEPT).id, "approve")
    with memory.runtime.store.write() as db:
        (old, _), (live, _) = (tokens.issue(db, "laptop", "agent", (), START, "anastasia") for _ in range(2))
        tokens.revoke(db, old.id, START)
    assert memory.purge(user="anastasia").remains[0].endswith(f": {live.id}")
    with memory.runtime.store.write() as db:
        db.delete(live)
    assert (holding(memory, "anastasia"), texts(memory)) == (set(), [KEPT])


def two_requests(memory, model):
    said = "Keep the Zanzibar summary short, please."
    note = {"turn": 0, "quote": said, "text": "Keep the Zanzibar summary short."}
    for day, name in enumerate(("a", "b")):
        model.queue = [answer(observations=[note])]
        dream(memory, session(name, human(said), day=day))


def test_what_a_night_dropped_goes_with_the_sessions_that_it_read(memory, model):
    two_requests(memory, model)
    model.queue = [{"groups": [{"notes": [1], "text": "Zanzibar summaries are to be short."}]}]
    memory.nightly()
    assert "dropped.text" in holding(memory, "Zanzibar summaries")
    memory.purge(session_id="a")
    assert not holding(memory, "Zanzibar summaries")


@pytest.mark.parametrize("what", ["memory", "session", "project"])
def test_an_answer_that_arrives_after_the_purge_is_not_kept(memory, model, database_url, what):
    doomed = memory.remember("Zanzibar summaries are to be short.").memory_id
    two_requests(memory, model)
    late = "Keep the Zanzibar summary short, always."

    def respond(request):
        assert "Zanzibar" in prompt_of(request)
        model.respond = model.by_script
        memory.purge(**{"memory": {"memory_id": doomed}, "session": {"session_id": "a"}, "project": {}}[what])
        return {"groups": [{"notes": [1, 2], "text": late}]}

    model.respond = respond
    if what == "project":
        with pytest.raises(NotFound, match="purged"):
            memory.nightly()
    else:
        memory.nightly()
    assert model.respond == model.by_script
    assert not holding(memory, late)


def test_a_purged_project_leaves_the_index_of_this_process_and_of_others(open_memory):
    memory, elsewhere, now = open_memory(), open_memory("other"), 0
    memory.remember(RULE), elsewhere.remember(KEPT), memory.recall("Zanzibar")
    theirs = elsewhere.runtime.catalog = Catalog(lambda: now)
    with elsewhere.runtime.store.read() as db:
        theirs.memories(db, "demo")
    memory.purge()
    now = 61
    elsewhere.recall("releases")
    assert [{project for project, _ in one._shelves} for one in (memory.runtime.catalog, theirs)] == [set(), {"other"}]


def test_a_purge_that_a_reader_keeps_out_of_the_files_says_so(memory, database_url, monkeypatch, request):
    monkeypatch.setattr(scrub, "PATIENCE", 0.2)
    doomed = memory.remember(RULE).memory_id
    with memory.runtime.store.read() as db:
        snapshot = {"isolation_level": "REPEATABLE READ"} if database_url.startswith("postgresql") else {}
        db.connection(execution_options=snapshot).execute(select(TABLES[0])).all()
        assert "files hold the text" in memory.purge(memory_id=doomed).remains[0]
    assert in_files(request, database_url, RULE)


def test_the_command_erases_by_the_start_of_an_id_and_from_the_hooks_copy(tmp_path):
    cli = InProcess(tmp_path)
    doomed = cli.json("remember", RULE)["memory_id"]
    cli("trigger", doomed, "--on-command", "deploy")
    hooks = HookFolder(cli.home / "hooks" / "checkout")
    save(hooks.profile, {"folder": str(cli.cwd), "project": "demo", "variables": {"DREAMING_HOME": str(cli.home)}})
    refresh(hooks, "codex")

    def files():
        return {file.name for file in cli.home.rglob("*") if file.is_file() and b"Zanzibar" in file.read_bytes()}

    assert "codex.jsonl" in files()
    cli("purge", "--memory", doomed, "--all", "--yes", exit=2)
    cli("purge", "--memory", doomed, input="n\n", exit=1)
    assert "Backups" in cli("purge", "--memory", doomed[:-1], "--yes").stderr
    assert not files()
