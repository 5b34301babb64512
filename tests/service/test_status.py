import json
import logging
from dataclasses import replace

import pytest

from bench.cluster import RULES, teaching
from dreaming.ops.doctor import check_database, check_model, check_redis
from dreaming.ops.logs import JsonLines
from dreaming.ops.status import BARREN_DREAMS, BARREN_NIGHTS, status
from dreaming.settings import Settings
from tests.support.model import Raw, answer, error, lesson


def warnings(desk):
    (project,) = status(desk.runtime)
    return " ".join(project.warnings)


def test_silent_no_op_a_long_run_of_dreams_that_learn_nothing_is_a_warning(desk, model):
    model.respond = lambda _: answer(lesson("Always deploy on Fridays.", "deploy on Fridays", 2))
    for number in range(BARREN_DREAMS):
        assert number == 0 or warnings(desk) == ""
        desk.send(f"s{number}")
        desk.runner.drain()
    assert f"learned nothing: {BARREN_DREAMS} candidates, 0 verified, {BARREN_DREAMS} dropped" in warnings(desk)
    model.respond = model.by_script
    desk.send("at-last")
    desk.runner.drain()
    assert warnings(desk) == ""


@pytest.mark.parametrize(("policy", "warned"), [("review", True), ("auto", False)])
def test_silent_no_op_nights_are_a_warning_only_while_nothing_gets_into_memory(open_desk, model, policy, warned):
    desk = open_desk(policy=policy)
    for night in range(BARREN_NIGHTS):
        if night == 3:
            desk.send("s", teaching(RULES[0], night))
            desk.runner.drain()
        desk.later(days=1)
        desk.memory.nightly()
    assert ("nights changed nothing" in warnings(desk)) == warned


def test_a_queue_that_nobody_works_on_is_a_warning(desk, database_url):
    desk.send("s")
    queued_at = desk.now
    assert warnings(desk) == ""
    desk.later(minutes=6)
    assert "dreaming worker" in warnings(desk)
    assert (status(desk.runtime)[0].queued, status(desk.runtime)[0].oldest_at) == (1, queued_at)
    desk.runner.drain()
    assert (warnings(desk), status(desk.runtime)[0].last_dream_at) == ("", desk.now)


def test_doctor_passes_a_healthy_service_and_fails_a_stopped_redis(cli, model, redis):
    model.respond = lambda _: {"ok": True}
    cli.environment |= {"DREAMING_REDIS_URL": redis.url, **model.environment}
    assert check_redis(Settings(redis_url=redis.url)).ok
    redis.stop()
    checks = {check["name"]: check for check in cli.json("doctor", exit=1)}
    assert [checks[name]["ok"] for name in ("database", "redis", "model")] == [True, False, True]
    assert "Start Redis" in checks["redis"]["remedy"]
    assert checks["embedder"]["ok"] or checks["embedder"]["remedy"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(error(401), "401"), (error(429, kind="insufficient_quota"), "quota"), (Raw(content="Hello."), "JSON")],
)
def test_doctor_says_what_is_wrong_with_the_model(model, reply, cause):
    model.queue = [reply]
    check = check_model(Settings(base_url=model.url))
    assert (check.ok, cause in check.detail + check.remedy) == (False, True)


def test_doctor_names_a_missing_database_without_its_password(postgres):
    url = postgres.new_database().replace("dreaming@", "dreaming:hunter2@")
    settings = Settings(database_url=url)
    good, bad = check_database(settings), check_database(replace(settings, database_url=f"{url}_missing"))
    assert (good.ok, bad.ok, "does not exist" in bad.detail) == (True, False, True)
    assert "hunter2" not in f"{good} {bad}"


def test_an_unexpected_error_is_logged_by_type_and_place_only():
    words = "what the user said"
    try:
        raise ValueError(words)
    except ValueError as raised:
        record = logging.makeLogRecord({"msg": "Failed: %r", "args": (raised,), "exc_info": (ValueError, raised, None)})
    line = JsonLines().format(record)
    assert words not in line
    assert (json.loads(line)["error"], __file__ in json.loads(line)["trace"][0]) == ("ValueError", True)
