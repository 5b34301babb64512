import os

import pytest

from dreaming.llm.answers import schema_of
from tests.support.sessions import assistant, dream, human, session


def brief_and_full(node):
    """The schema with one item in each list and short texts, so that a weak model neither skips nor rambles."""
    if node["type"] == "object":
        return node | {"properties": {name: brief_and_full(one) for name, one in node["properties"].items()}}
    if node["type"] == "array":
        return node | {"items": brief_and_full(node["items"]), "minItems": 1, "maxItems": 1}
    return node | {"minLength": 10, "maxLength": 60} if node == {"type": "string"} else node


def test_a_real_small_model_is_spoken_to_and_gets_no_junk_through(open_memory, monkeypatch):
    """SmolLM2-135M is too weak to find lessons. This checks the protocol, and what happens to its inventions."""
    if not (url := os.environ.get("DREAMING_TEST_MODEL_URL")):
        pytest.skip("DREAMING_TEST_MODEL_URL does not name a server with smollm2:135m")
    monkeypatch.setattr("dreaming.llm.meter.schema_of", lambda shape: brief_and_full(schema_of(shape)))
    memory = open_memory(base_url=url, model="smollm2:135m", context_tokens=4096)

    dreamed = dream(memory, session("s", human("What time is it in Lisbon?"), assistant("It is noon.")))

    assert (dreamed.status, dreamed.error) == ("dreamed", None)
    assert dreamed.usage.prompt_tokens > 300
    assert dreamed.usage.completion_tokens > 50
    [invented] = dreamed.dropped
    assert invented.text and invented.reason
    assert (memory.memories().items, memory.proposals().items) == ([], [])
