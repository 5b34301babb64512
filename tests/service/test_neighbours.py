"""One caller does not stall the rest: limits on requests, queues and bodies, and long runs that give way."""

import gzip
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event

from bench.cluster import RULES, teaching
from bench.neighbours import rules
from dreaming.client.connect import connect
from dreaming.errors import DreamingError, Throttled
from dreaming.files.exchange import Reading
from dreaming.hooks.background import _is_about_session
from dreaming.ops.metrics import metrics_text
from dreaming.ops.status import status
from dreaming.redaction import redact_start
from dreaming.search.catalog import IDLE_SECONDS, Catalog
from dreaming.settings import Settings
from dreaming.store.ledger import Ledger
from dreaming.web.bodies import Weight
from tests.support.model import lesson
from tests.support.service import WEBHOOK, Service
from tests.support.sessions import dream, human, session, texts


def test_a_token_past_its_rate_is_told_when_to_come_back_and_others_go_on(tmp_path):
    with Service(tmp_path, DREAMING_REQUESTS_PER_MINUTE=3) as service:
        hasty = service.client(token := service.issue("agent", "demo"))
        answers = [hasty.get("/v1/status") for _ in range(4)]
        assert [one.status_code for one in answers] == [200, 200, 200, 429]
        assert 1 <= int(answers[-1].headers["Retry-After"]) <= 20
        assert "Retry-After" in hasty.post("/v1/memories", content=b" " * 2_000_000).headers
        assert service.http.get("/v1/status").status_code == 200
        event = {"project": "demo", "session_id": "s", "event": "command", "text": "ls"}
        agent = service.client(service.issue("agent", "demo"))
        assert {agent.post("/v1/remind", json=event).status_code for _ in range(40)} == {200}
        with pytest.raises(DreamingError, match="requests a minute") as refused:
            connect("demo", settings=Settings(url=service.url, token=token)).memories()
    assert not _is_about_session(refused.value), "a hook keeps its session, however often this happens"
    assert not _is_about_session(Throttled())


def test_a_full_queue_refuses_only_new_sessions_of_its_own_project(open_desk, database_url):
    desk = open_desk(queue_limit=2)
    first, _ = desk.send("a"), desk.send("b")
    with pytest.raises(Throttled, match="DREAMING_QUEUE_LIMIT"):
        desk.send("c")
    assert desk.memory.undreamed() == ["a", "b"]
    assert desk.send("a") == first and desk.send("c", project="other")
    assert desk.runner.run_one(first) and desk.send("c")


@pytest.mark.parametrize("quote", [b"", b'"'], ids=["as a list", "as the text of a file"])
def test_a_body_of_millions_of_tiny_values_is_refused_unparsed(service, project, quote):
    transcript = quote + b"[" + b"{}," * 1_000_000 + b"{}]" + quote
    body = b'{"project": "%s", "session_id": "s", "transcript": %s}' % (project.encode(), transcript)
    answer = service.http.post(WEBHOOK, content=gzip.compress(body), headers={"Content-Encoding": "gzip"})
    assert (answer.status_code, "tiny JSON values" in answer.text) == (413, True)
    assert quote or service.http.post("/v1/memories", content=body).status_code == 413


@given(st.lists(st.text('{[,:"\\ a', max_size=8), min_size=1, max_size=6), st.integers(1, 9))
def test_the_weight_of_json_depends_neither_on_its_strings_nor_on_where_it_is_cut(strings, step):
    text, blank, in_pieces, whole = json.dumps(strings).encode(), json.dumps([""] * len(strings)), Weight(), Weight()
    for start in range(0, len(text), step):
        in_pieces.add(text[start : start + step])
    whole.add(blank.encode())
    assert in_pieces.bytes == whole.bytes > 0


def test_a_huge_note_is_cut_before_it_is_searched_for_secrets(memory, monkeypatch):
    from dreaming import redaction

    find, searched = redaction._find, []
    monkeypatch.setattr(redaction, "_find", lambda text: searched.append(len(text)) or find(text))
    memory.feedback(memory.remember("Use pnpm.").memory_id, "wrong", note="It is yarn now. " * 250_000)
    assert 0 < max(searched) < 50_000
    assert memory.proposals().items[0].evidence[0].quote.startswith("It is yarn now.")


def test_cutting_a_note_leaves_no_half_of_a_secret():
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    assert redact_start(" " * 134 + f"Use {token} now", 10) == "Use"


def test_status_makes_as_many_queries_for_many_projects_as_for_one(desk, database_url):
    statements, counts = [], []
    event.listen(desk.store.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    for names in (["a"], ['say "b\\"', "c", "d"]):
        for name in names:
            desk.send("s", project=name)
        statements.clear()
        found = status(desk.runtime)
        counts.append(len(statements))
    assert counts[0] == counts[1]
    jobs = next(text_string_to_metric_families(metrics_text(found, desk.now)))
    assert {one.labels["project"] for one in jobs.samples if one.value == 1} == {"a", 'say "b\\"', "c", "d"}


def test_an_index_that_nobody_uses_is_dropped_and_comes_back_whole(open_memory):
    idle, busy, now = open_memory("idle"), open_memory("busy"), 0
    idle.remember("Use pnpm."), busy.remember("Use yarn.")
    idle.runtime.catalog = catalog = Catalog(lambda: now)
    with idle.runtime.store.read() as db:
        first = {name: catalog.memories(db, name) for name in ("idle", "busy")}
        for now in (IDLE_SECONDS / 2, IDLE_SECONDS + 1):  # noqa: B007
            assert catalog.memories(db, "busy") is first["busy"]
        assert catalog.memories(db, "idle") is not first["idle"]
    assert "pnpm" in idle.recall("pnpm").text


def long_reading(count):
    passages = [{"text": rule, "quote": rule, "kind": "convention"} for rule in rules(count)]
    return Reading(checkout="c", documents=[{"name": "AGENTS.md", "passages": passages, "at": "2026-01-01T00:00Z"}])


def halfway(monkeypatch, action):
    """Calls `action` in a ledger's transaction, as it drafts its tenth memory, and slows the later ones."""
    draft, count = Ledger.draft, iter(range(10_000))

    def slowly(ledger, *arguments, **columns):
        if (number := next(count)) >= 10:
            action(number - 10)
            time.sleep(0.02)
        return draft(ledger, *arguments, **columns)

    monkeypatch.setattr(Ledger, "draft", slowly)


@pytest.mark.parametrize("same_process", [True, False])
def test_a_long_sync_lets_a_session_in_but_no_other_run(open_desk, monkeypatch, same_process):
    desk, calls, seen = open_desk(), {}, []
    other = desk if same_process else open_desk()
    with ThreadPoolExecutor(2) as callers:

        def meanwhile(step):
            if step == 0:
                calls["run"] = callers.submit(other.memory.configure, {"policy": "auto"})
                calls["session"] = callers.submit(other.send, "s", project="other")
            seen.append({name for name, call in calls.items() if call.done()})

        halfway(monkeypatch, meanwhile)
        offer = desk.memory.sync(long_reading(60))
    assert (seen[-1], [call.exception() for call in calls.values()]) == ({"session"}, [None, None])
    assert (len(offer.changes), len({change.run_id for change in offer.changes})) == (60, 1)
    desk.memory.undo(offer.changes[0].run_id)
    assert texts(desk.memory) == []


def test_a_sync_that_fails_after_giving_way_is_finished_by_the_next(desk, monkeypatch):
    sender = threading.Thread(target=desk.send, args=("s", teaching(RULES[0], 1), "other"))

    def meanwhile(step):
        if step == 0:
            sender.start()
        elif not sender.is_alive():
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        halfway(patch, meanwhile)
        desk.memory.sync(long_reading(60))
    assert 10 < len(texts(desk.memory)) < 60
    desk.memory.sync(long_reading(60))
    assert sorted(texts(desk.memory)) == sorted(rules(60))


def test_a_long_dream_lets_a_session_in_and_is_finished_by_the_next_if_it_fails(desk, model, monkeypatch):
    sender = threading.Thread(target=desk.send, args=("s", teaching(RULES[0], 1), "other"))
    said = rules(26)
    model.lessons, model.relation = [lesson(rule, rule, turn) for turn, rule in enumerate(said)], "distinct"

    def meanwhile(step):
        if step == 0:
            sender.start()
        elif not sender.is_alive():
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        halfway(patch, meanwhile)
        dream(desk.memory, session("long", *map(human, said)))
    assert 10 < len(texts(desk.memory)) < 26
    desk.memory.dream("long")
    assert {one.text: len(one.evidence) for one in desk.memory.memories().items} == dict.fromkeys(said, 1)
