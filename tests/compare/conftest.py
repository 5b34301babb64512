import json

import pytest

from dreaming.llm.embed import Embedder


@pytest.fixture(scope="session")
def embedder():
    embedder = Embedder()
    if embedder.embed(["ready"]) is None:
        pytest.skip(embedder.problem)
    return embedder


@pytest.fixture(scope="session")
def pairs(corpus):
    return [json.loads(line) for line in (corpus / "pairs.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def pair_vectors(pairs, embedder):
    return [embedder.embed([pair[side] for pair in pairs]) for side in ("old", "new")]
