"""Time the whole of `Local.recall`: python -m bench.recall [ENTRIES...]. Embedding the query is not counted.

A comparison with another system can take the same data from `sample`, and time it with `measure`.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import insert

from bench.index import sentences
from dreaming.client.local import Local
from dreaming.llm.embed import Embedder, pack
from dreaming.runtime import Runtime, utc_now
from dreaming.scope import Scope
from dreaming.settings import Settings
from dreaming.store import projects
from dreaming.store.tables.memory import EvidenceRow, MemoryRow

Vectors = NDArray[np.float32]
PROJECT, HOT, QUERIES, WIDTH = "bench", 60, 200, 384


@dataclass(frozen=True)
class Sample:
    texts: list[str]
    vectors: Vectors
    queries: dict[str, Vectors]
    """Each with its vector. Each is about a different entry, and near others on the same topic."""
    answers: list[str]


class Timing(NamedTuple):
    """Milliseconds."""

    median: float
    p95: float
    cpu: float

    def __str__(self) -> str:
        return f"median {self.median:.1f} ms, p95 {self.p95:.1f} ms, CPU {self.cpu:.1f} ms"


class Known:
    """Stands in for the embedder, with the vectors that were worked out beforehand."""

    def __init__(self, queries: dict[str, Vectors]) -> None:
        self._queries = queries

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self._queries[text] for text in texts])


class _Runtime(Runtime):
    known: Known

    @property
    def embedder(self) -> Embedder:
        return cast(Embedder, self.known)


def sample(size: int) -> Sample:
    """Twenty entries to a topic, so that a query fills its answer."""
    chance, texts = np.random.default_rng(1), sentences(size)
    topics = chance.standard_normal((size // 20 + 1, WIDTH), np.float32)
    vectors = _unit(topics[np.arange(size) // 20] + chance.standard_normal((size, WIDTH), np.float32))
    asked = chance.choice(size, min(QUERIES, size), replace=False)
    nearby = _unit(vectors[asked] + 0.03 * chance.standard_normal((len(asked), WIDTH), np.float32))
    queries = {" ".join(texts[at].split()[2:10]): vector for at, vector in zip(asked, nearby, strict=True)}
    return Sample(texts, vectors, queries, [texts[at] for at in asked])


@contextmanager
def filled(data: Sample, database_url: str = "") -> Iterator[Local]:
    """A project that holds the sample, each entry with one quote."""
    with tempfile.TemporaryDirectory() as home:
        runtime = cast(_Runtime, _Runtime.open(Settings(home=Path(home), database_url=database_url)))
        runtime.known = Known(data.queries)
        _load(runtime, data)
        with closing(Local(runtime, Scope(PROJECT, "reader", "bench"), "bench")) as memory:
            yield memory


def measure(call: Callable[[str], object], queries: Sequence[str]) -> Timing:
    times, cpu = [], time.process_time()
    for query in queries:
        start = time.perf_counter()
        call(query)
        times.append(1000 * (time.perf_counter() - start))
    spent = 1000 * (time.process_time() - cpu) / len(times)
    return Timing(statistics.median(times), sorted(times)[int(0.95 * len(times))], spent)


def report(size: int) -> Timing:
    data = sample(size)
    queries = list(data.queries)
    with filled(data) as memory:
        first = measure(memory.recall, queries[:1])
        plain = measure(memory.recall, queries)
        tracked = measure(lambda query: memory.recall(query, session_id=query), queries)
        brief = measure(lambda name: memory.recall(session_id=f"start {name}"), queries[:50])
        served = [[entry.text for entry in memory.recall(query).memories] for query in queries]
    right = sum(texts[:1] == [answer] for texts, answer in zip(served, data.answers, strict=True))
    print(f"{size:,} entries; the first query, which loads the index, took {first.median:.0f} ms")
    print(f"  query:              {plain}\n  with a session id:  {tracked}\n  brief:              {brief}")
    print(f"  {statistics.mean(map(len, served)):.1f} entries an answer; {right} of {len(queries)} right first")
    return plain


def _unit(vectors: Vectors) -> Vectors:
    return cast(Vectors, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _load(runtime: Runtime, data: Sample) -> None:
    now = utc_now()
    both = {"project": PROJECT, "origin": "human"}
    entry = both | {"kind": "fact", "status": "active", "signal": "model", "support": 1, "embedded": True}
    dated = entry | {"event_at": now, "created_at": now, "changed_at": now}
    quoted = both | {"session_id": "s", "turn": 0, "at": now}
    with runtime.store.write() as db:
        projects.ensure(db, PROJECT)
        for start in range(0, len(data.texts), 5000):
            rows, quotes = [], []
            for at, text in enumerate(data.texts[start : start + 5000], start):
                name, tier = f"m{at:015}", "hot" if at < HOT else "warm"
                rows.append(dated | {"id": name, "text": text, "tier": tier, "vector": pack(data.vectors[at])})
                quotes.append(quoted | {"id": name, "memory_id": name, "quote": text, "event": name})
            db.execute(insert(MemoryRow), rows)
            db.execute(insert(EvidenceRow), quotes)


def main(sizes: Sequence[int]) -> None:
    small, *larger = map(report, sizes)
    for size, timing in zip(sizes[1:], larger, strict=True):
        print(f"{size:,} against {sizes[0]:,}: {timing.median / small.median:.1f} times as long")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
