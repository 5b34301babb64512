"""Time the search index: python -m bench.index [ENTRIES]. Embedding the query is not counted."""

import random
import resource
import statistics
import string
import sys
import time
from itertools import accumulate


def sentences(count: int) -> list[str]:
    """Fourteen words each, drawn by Zipf's law from 20,000, and a path in every fifth."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    drawn = (chance.choices(words, cum_weights=weights, k=14) for _ in range(count))
    return [" ".join(row) + ("." if at % 5 else f" `src/{row[0]}.py`.") for at, row in enumerate(drawn)]


def main(size: int) -> None:
    texts = sentences(size + 100)
    start, cpu = time.perf_counter(), time.process_time()
    import numpy as np

    from dreaming.llm.embed import pack
    from dreaming.search.index import Index

    vectors = np.sin(np.arange(200 * 384, dtype=np.float32) ** 2).reshape(200, 384)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    packed = [pack(vector) for vector in vectors]
    index = Index()
    for at, text in enumerate(texts[:size]):
        index.put(str(at), text, packed[at % 200], at % 4)
    index.search(texts[size], vectors[0], bool, 10)
    print(f"cold load and query: {time.perf_counter() - start:.2f} s ({time.process_time() - cpu:.2f} s CPU)")
    for call in (index.search, index.shortlist):
        times = []
        for text, vector in zip(texts[size:], vectors, strict=False):
            start = time.perf_counter()
            call(text, vector, bool, 10)
            times.append(time.perf_counter() - start)
        print(f"{call.__name__}: median {statistics.median(times) * 1000:.1f} ms")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
