import os

import pytest

from dreaming.errors import BadAnswer
from tests.support.sessions import assistant, dream, human, session


def test_a_real_small_model_is_spoken_to_and_gets_no_junk_through(open_memory):
    """SmolLM2-135M is too weak to find lessons. This checks the protocol, and what happens to its inventions."""
    if not (url := os.environ.get("DREAMING_TEST_MODEL_URL")):
        pytest.skip("DREAMING_TEST_MODEL_URL does not name a server with smollm2:135m")
    memory = open_memory(base_url=url, model="smollm2:135m", context_tokens=2048)
    said = "Always use pnpm in this repo, never npm."
    dreamed = dream(memory, session("s", human(said), assistant("I will use pnpm.")))
    assert dreamed.usage.prompt_tokens > 300
    assert dreamed.usage.completion_tokens > 10
    # It may ramble until it is cut off. That must show as a failure, and anything else would be our fault.
    assert dreamed.status == "dreamed" or (isinstance(dreamed.error, BadAnswer) and "cut off" in str(dreamed.error))
    assert all(entry.evidence[0].quote in said for entry in memory.memories().items)
