"""`dream --again`, and the night that ends a backfill."""

import json

import pytest

from tests.hooks.conftest import claude_session, write
from tests.support.command import agent_folders
from tests.support.model import lesson, pairs_in
from tests.support.service import Service

RULES = {
    "kept": "Always keep weights in grams.",
    "edited": "Never deploy on a Friday.",
    "forgotten": "Always sort imports by length.",
    "undone": "Never use floats for prices.",
    "pinned": "Always write dates as ISO 8601.",
}
NEW = "Flour comes from the north silo, as I keep saying."


@pytest.fixture
def history(run, tmp_path):
    run.environment |= agent_folders(tmp_path / "user")

    def add(session_id, *said):
        return write(
            tmp_path / f"user/.claude/projects/p/{session_id}.jsonl", claude_session(session_id, run.cwd, *said)
        )

    return add


def is_night(request):
    return "groups" in json.dumps(request.get("response_format"))


def state(run):
    fields = ("id", "text", "status", "pinned", "support", "evidence")
    return [[one[name] for name in fields] for one in run.json("list", "--all") if "silo" not in one["text"]]


@pytest.mark.parametrize("store", ["local", "server"])
def test_again_learns_what_rules_missed_doubles_no_evidence_and_keeps_decisions(
    run, history, model, tmp_path, request, store
):
    for name, said in (RULES | {"new": NEW}).items():
        history(name, said)
    made = {change["text"]: change for change in run.json("dream")["changes"]}
    changes = {name: made[text] for name, text in RULES.items()}
    run("edit", changes["edited"]["memory_id"], "Deploy from Monday to Wednesday only.")
    run("forget", changes["forgotten"]["memory_id"])
    run("undo", changes["undone"]["id"])
    run("pin", changes["pinned"]["memory_id"])
    before = state(run)

    model.respond = lambda request: {"groups": []} if is_night(request) else model.by_script(request)
    model.lessons = [lesson(f"In this project: {text.lower()}", text) for text in RULES.values()]
    model.lessons.append(lesson("Flour comes from the north silo.", NEW))
    if store == "server":
        service = Service(tmp_path, **model.environment)
        request.addfinalizer(service.close)
        run("login", service.url, input=service.token)
    else:
        run.environment |= model.environment
        assert "dreaming dream --again" in run("dream").stderr
        assert run.json("dream", "--again", "--dry-run")["changes"] and "silo" not in run("list").stdout
    for _ in range(2):
        assert [one["status"] for one in run.json("dream", "--again")["sessions"]] == ["dreamed"] * 6
        assert state(run) == before and run.json("review", "list") == []
    [silo] = [one for one in run.json("list") if "silo" in one["text"]]
    assert silo["support"] == len(silo["evidence"]) == 1


def test_again_with_a_path_takes_only_that_session(run, history):
    first, _ = history("a", RULES["kept"]), history("b", RULES["pinned"])
    run("dream")
    assert [(one["id"], one["status"]) for one in run.json("dream", "--again", first)["sessions"]] == [("a", "dreamed")]


def test_offline_means_offline_whatever_the_model(run, history):
    run.environment["DREAMING_MODEL"] = "claude-code"
    run.environment["PATH"] = ""
    assert run.json("dream", "--offline", history("a", RULES["kept"]))["usage"]["calls"] == 0


def test_a_backfill_ends_with_as_many_nights_as_its_observations_need(run, history, model, monkeypatch):
    monkeypatch.setattr("dreaming.pipelines.nightly.BATCH", 2)
    monkeypatch.setattr("dreaming.pipelines.nightly.MOST_BATCHES", 1)
    for name, said in RULES.items():
        history(name, said)
    run("dream", history("last", NEW).parent)  # With no model, each rule is left as an observation too.
    model.respond = lambda request: {"groups": []} if is_night(request) else model.by_script(request)
    run.environment |= model.environment
    history("next", "Mend the cart.")
    nights = run.json("dream")["nights"]
    more = [night["more"] for night in nights["results"]]
    assert len(more) > 1 and more == [True] * (len(more) - 1) + [False]
    assert nights["usage"]["calls"] == sum(bool(is_night(one) or pairs_in(one)) for one in model.requests)
