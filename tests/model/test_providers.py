"""Real providers' ways of answering and failing, played by the scripted server."""

import json

import pytest
from pydantic import BaseModel

from dreaming.errors import BadAnswer, BudgetSpent, ModelError, Overflow
from dreaming.llm import chat, meter
from dreaming.llm.provider import Provider
from dreaming.ops.doctor import check_model
from dreaming.settings import Settings
from tests.support.model import Raw, answer, error, lesson, pairs_in, prompt_of
from tests.support.sessions import assistant, dream, human, session, texts


class Notes(BaseModel):
    notes: list[str]


GOOD, DRAFT = '{"notes": ["Sign the tags."]}', '{"notes": []}'
RULE = "Always sign the release tags."


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(meter.random, "uniform", lambda *_: 0.001)


def ask(memory, user="Take notes."):
    return memory.runtime.meter("demo").ask("notes", "You take notes.", user, Notes).notes


def completion(content=GOOD, finish_reason="stop", **usage):
    choice = {"message": {"content": content}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, **usage}}


@pytest.mark.parametrize(
    "content",
    [
        f"The form is {DRAFT}. I see one note.\n</think>\n\n{GOOD}",
        f"[THINK]Perhaps {DRAFT}? No.[/THINK]{GOOD}",
        f'<thinking>{{"notes": ["A much longer draft that is then given up."]}} {{"notes": [</thinking>{GOOD}',
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{GOOD}",
        f"First {DRAFT}, but really:\n```json\n{GOOD}\n```",
        f'{GOOD}\nI left out {{"tags": 1}} and {{braces}}.',
        [{"type": "reasoning", "text": DRAFT}, {"type": "text", "text": GOOD}],
    ],
)
def test_the_final_answer_is_taken_and_not_a_draft(memory, model, content):
    model.queue = [Raw(content=content)]
    assert ask(memory) == ["Sign the tags."]


@pytest.mark.parametrize(
    "content", [f"<think>Perhaps {DRAFT}", f"<think>{DRAFT}</think>", f"{DRAFT} or {GOOD[:-3]}", f"{GOOD}, not {DRAFT}"]
)
def test_a_draft_with_no_clear_final_answer_is_a_failure(memory, model, content):
    model.respond = lambda request: Raw(content=content)
    with pytest.raises(BadAnswer):
        ask(memory)


def test_a_mark_of_reasoning_inside_the_answer_is_only_text(memory, model):
    model.queue = [{"notes": ["Strip <think> and </think> first."]}]
    assert ask(memory) == ["Strip <think> and </think> first."]


@pytest.mark.parametrize("reasoning", ["So {draft} is the form.</think>", "[THINK]{draft}. No.[/THINK]"])
def test_a_dream_learns_the_lesson_that_follows_a_draft(memory, model, reasoning):
    model.queue = [Raw(content=reasoning.format(draft=json.dumps(answer())) + json.dumps(answer(lesson(RULE, RULE))))]
    dream(memory, session("s", human(RULE), assistant("Understood.")))
    assert texts(memory) == [RULE]


@pytest.mark.parametrize(
    ("status", "body", "kind", "said"),
    [
        (400, [{"error": {"code": 400, "message": "API key expired."}}], ModelError, "400: API key expired."),
        (200, {"error": {"code": 404, "message": "No endpoints found."}}, ModelError, "404: No endpoints found."),
        (200, {"error": {"message": "Provider error", "metadata": {"raw": "GPU lost"}}}, ModelError, "GPU lost"),
        (200, {"choices": [{"message": {}, "error": {"code": 502, "message": "Gone."}}]}, ModelError, "502: Gone."),
        (422, {"detail": "Unknown model."}, ModelError, "422: Unknown model."),
        (429, [{"error": {"message": "You exceeded your current quota; check billing."}}], ModelError, "429"),
        (400, {"message": "max_tokens=8000 cannot be greater than max_model_len=4096."}, Overflow, "max_model_len"),
        (400, [{"error": {"message": "The input token count (9) exceeds the maximum."}}], Overflow, "exceeds"),
        (200, {"error": {"code": 400, "message": "The maximum context length is 8192."}}, Overflow, "8192"),
        (400, {"error": {"message": "Your credit balance is too low."}}, BudgetSpent, "credit balance"),
        (400, {"error": {"message": "You have reached your specified API usage limits."}}, BudgetSpent, "usage"),
        (429, {"error": {"message": "Over the monthly spend limit."}}, BudgetSpent, "spend limit"),
        (403, {"error": {"message": "Key limit exceeded."}}, BudgetSpent, "Key limit"),
        (200, {"error": {"code": 402, "message": "Buy more."}}, BudgetSpent, "Buy more."),
    ],
)
def test_a_failure_keeps_its_words_and_is_of_its_kind(memory, model, status, body, kind, said):
    model.respond = lambda request: Raw(status, body=body)
    with pytest.raises(ModelError, match=said) as caught:
        ask(memory)
    assert type(caught.value) is kind


def test_a_refusal_of_max_items_keeps_the_rest_of_the_schema(memory, model):
    refusal = error(400, "response_format.json_schema.schema: property 'maxItems' is not supported")
    model.respond = lambda request: refusal if "maxItems" in json.dumps(request) else Raw(content=GOOD)
    assert ask(memory)
    assert model.requests[-1]["response_format"]["json_schema"]["schema"]["required"] == ["notes"]


def test_with_no_schema_parameter_the_prompt_holds_the_schema(memory, model):
    model.respond = lambda request: error(400, "response_format") if "response_format" in request else Raw(content=GOOD)
    assert ask(memory)
    assert '"required": ["notes"]' in prompt_of(model.requests[-1])


def test_only_a_cut_off_answer_makes_the_next_request_larger(memory, model):
    model.queue = [error(429), Raw(content=GOOD[:9], finish_reason="length"), Raw(content=GOOD)]
    ask(memory)
    assert [one["max_tokens"] for one in model.requests] == [8000, 8000, 16000]


def thinker(tokens, most=10**6):
    def respond(request):
        if request["max_tokens"] > most:
            return error(400, f"max_tokens is too large: this model gives at most {most} tokens.")
        if request["max_tokens"] > tokens:
            return {"ok": True, "notes": ["Thought through."]}
        return Raw(body=completion("", "length", completion_tokens_details={"reasoning_tokens": request["max_tokens"]}))

    return respond


def test_a_model_that_reasons_is_given_room_for_it_from_then_on(memory, model):
    model.respond = thinker(24_500)
    assert check_model(memory.runtime.settings).ok
    model.requests.clear()
    assert ask(memory) == ask(memory, "More.") == ["Thought through."]
    assert len(model.requests) == 3


def test_a_server_with_no_room_for_reasoning_gets_the_plain_limit_and_the_remedy_is_named(memory, model):
    model.respond = thinker(24_500, most=24_000)
    with pytest.raises(BadAnswer, match="DREAMING_REASONING_EFFORT"):
        ask(memory)
    assert "DREAMING_MODEL" not in check_model(memory.runtime.settings).remedy


@pytest.mark.parametrize(
    ("url", "is_openai"),
    [("", True), ("https://eu.api.openai.com/v1", True), ("https://api.openai.com.example.org/v1", False)],
)
def test_openai_is_asked_not_to_store_at_every_one_of_its_hosts(url, is_openai):
    request = Provider(Settings(base_url=url)).request("s", "u", {}, 100)
    assert (request.get("store"), request.get("max_completion_tokens")) == (
        (False, 25_100) if is_openai else (None, None)
    )


def test_effort_and_tier_are_sent_when_set_and_never_dropped(open_memory, model):
    model.queue = [Raw(content=GOOD), error(400, "Unsupported value for service_tier")]
    ask(open_memory())
    with pytest.raises(ModelError, match="DREAMING_SERVICE_TIER"):
        ask(open_memory(reasoning_effort="low", service_tier="flex"), "More.")
    assert [(one.get("reasoning_effort"), one.get("service_tier")) for one in model.requests] == [
        (None, None),
        ("low", "flex"),
    ]


@pytest.mark.parametrize(
    ("tier", "price", "micro"), [("default", None, 116), ("flex", None, 58), ("flex", (1, 2), 1690)]
)
def test_the_cost_counts_the_cache_and_the_tier(open_memory, model, tier, price, micro):
    cache = {"cache_write_tokens": 600, "cached_tokens": 600}
    body = completion(prompt_tokens=1500, completion_tokens=10 if price is None else 20, prompt_tokens_details=cache)
    model.queue = [Raw(body=body | {"service_tier": tier})]
    counting = open_memory(price=price).runtime.meter("demo")
    counting.ask("notes", "s", "u", Notes)
    assert counting.usage.cost == pytest.approx(micro / 1e6)


@pytest.mark.parametrize("count", [2047, 2048, 2050, 4095, 4096])
def test_an_honest_count_that_looks_like_a_window_changes_nothing(memory, model, count):
    user = "word " * count
    model.respond = lambda request: Raw(content=GOOD, prompt_tokens=len(request["messages"][1]["content"].split()))
    assert ask(memory, user) == ["Sign the tags."]
    assert memory.runtime.chat.window == 32_000


def test_a_lean_tokenizer_is_checked_once(memory, model):
    model.respond = lambda request: Raw(content=GOOD, prompt_tokens=len(prompt_of(request)) // 7)
    assert ask(memory, "word " * 4000) == ask(memory, "term " * 4100)
    assert len(model.requests) == 3


@pytest.mark.parametrize(("window", "kept"), [(4096, 2050), (4096, 4096), (6000, 3002)])
def test_a_server_that_drops_the_start_of_a_prompt_gets_smaller_parts(memory, model, window, kept):
    def respond(request):
        if (count := len(prompt_of(request)) // 3) > window:
            return Raw(content=json.dumps(answer()), prompt_tokens=kept)
        return Raw(content=json.dumps(model.by_script(request)), prompt_tokens=count)

    model.lessons, model.respond = [lesson(RULE, RULE)], respond
    asks = [human(f"Name the handlers of area {n} after its route, since the {n} logs use it. " * 3) for n in range(70)]
    assert dream(memory, session("s", human(RULE), *asks)).status == "dreamed"
    assert texts(memory) == [RULE]


def test_a_smaller_window_is_not_believed_for_good(memory, model, monkeypatch):
    model.respond = lambda request: Raw(content=GOOD, prompt_tokens=2050)
    with pytest.raises(Overflow, match="DREAMING_CONTEXT_TOKENS=4096"):
        ask(memory, "word " * 5000)
    assert memory.runtime.chat.window == 4096
    later = chat.time.monotonic() + chat.GUESS_SECONDS
    monkeypatch.setattr(chat.time, "monotonic", lambda: later)
    assert memory.runtime.chat.window == 32_000


def test_remember_leaves_the_answers_that_a_night_has_paid_for(memory, model):
    model.queue = [Raw(content=GOOD)]
    ask(memory)
    memory.remember("The mock server listens on port 9400.")
    memory.remember("The mock server must always listen on port 9040.")
    assert ask(memory) == ["Sign the tags."]
    assert [bool(pairs_in(one)) for one in model.requests] == [False, True]
