"""Silent loss: a model's failure is retried where that can help, and then it shows."""

import json

import pytest

from dreaming.errors import BudgetSpent
from tests.support.model import Raw, answer, error, lesson, prompt_of
from tests.support.sessions import assistant, dream, human, session, texts

RULE = "Always run the linter before you commit."
SESSION = session("s", human(RULE), assistant("Understood."))
GOOD = json.dumps(answer(lesson(RULE, RULE)))


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [
        (error(429, "slow down", retry_after=0.01), "429", 3),
        (error(500, retry_after=0.01), "500", 3),
        (Raw(content=""), "empty", 3),
        (Raw(content=GOOD[:-9]), "not valid JSON", 3),
        (Raw(content=GOOD, finish_reason="length"), "cut off", 3),
        (Raw(content="{}"), "wrong shape", 3),
        (Raw(body={"choices": []}), "no chat completion", 3),
        (Raw(content=GOOD, delay=4), "timed out", 3),
        (Raw(refusal="I cannot help."), "refused", 1),
        (error(401), "OPENAI_API_KEY", 1),
        (error(429, retry_after=3600), "429", 1),
    ],
)
def test_a_failure_is_never_nothing_learned(open_memory, model, reply, cause, calls):
    memory = open_memory(model_timeout=2)
    model.respond = lambda request: reply
    failed = dream(memory, SESSION)
    assert (failed.status, len(model.requests), texts(memory)) == ("failed", calls, [])
    assert cause in str(failed.error)

    model.respond = lambda request: Raw(content=GOOD)
    assert [memory.dream(kept).status for kept in memory.undreamed()] == ["dreamed"]
    assert texts(memory) == [RULE]


def test_a_passing_fault_is_ridden_out(memory, model):
    model.queue = [error(503, retry_after=0.01), Raw(content=f"<think>{{hm}}</think>\n```json\n{GOOD}\n```")]
    assert dream(memory, SESSION).status == "dreamed"
    assert texts(memory) == [RULE]


def test_an_empty_quota_pauses_at_once(memory, model):
    model.queue = [error(429, kind="insufficient_quota")]
    assert isinstance(dream(memory, SESSION).error, BudgetSpent)
    assert len(model.requests) == 1


def test_only_the_parameter_that_a_400_names_is_given_up(memory, model):
    model.queue = [error(400, "temperature is not supported"), error(400, "bad response_format"), Raw(content=GOOD)]
    assert dream(memory, SESSION).status == "dreamed"
    sent = [("temperature" in one, one["response_format"]["type"]) for one in model.requests]
    assert sent == [(True, "json_schema"), (False, "json_schema"), (False, "json_object")]


def test_every_list_in_the_schema_is_bounded_so_a_model_cannot_loop_in_one(memory, model):
    dream(memory, SESSION)
    schema = json.dumps(model.requests[0]["response_format"])
    assert schema.count('"array"') == schema.count('"maxItems"') > 1


def test_a_paid_answer_is_not_bought_again(memory, model):
    memory.remember("The mock server listens on port 9400.")
    rule = "The mock server must always listen on port 9040."
    model.queue = [answer(lesson(rule, rule)), error(401)]
    assert dream(memory, session("s", human(rule))).status == "failed"
    assert memory.dream("s").status == "dreamed"
    assert sum("<transcript>" in prompt_of(one) for one in model.requests) == 1


def test_the_daily_budget_stops_calls_and_keeps_the_session(open_memory, model):
    memory = open_memory(daily_tokens=100)
    assert dream(memory, SESSION).usage.calls == 1
    assert isinstance(dream(memory, session("t", human("Never push on Fridays."))).error, BudgetSpent)
    assert (len(model.requests), memory.undreamed()) == (1, ["t"])
