"""The systems that bench.peers measures. Each runs this file in its own environment, and takes orders on stdin.

Only the standard library may be imported at the top. The peers embed for free, in the process; we run our model.
"""

import json
import os
import sys
import tempfile
import time
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

WIDTH = 384
SCOPE = {"user_id": "bench"}


class Vectors:
    """An instant embedder: a prepared vector where there is one, else one that depends on the text."""

    def __init__(self) -> None:
        self.known: dict[str, list[float]] = {}

    def embed(self, text: str, action: object = None) -> list[float]:
        place = zlib.crc32(text.encode()) % WIDTH
        return self.known.get(text) or [0.01] * place + [1.0] + [0.01] * (WIDTH - place - 1)

    def embed_batch(self, texts: list[str], action: object = None) -> list[list[float]]:
        return [self.embed(text) for text in texts]


class Mem0:
    def open(self) -> None:
        from mem0 import Memory

        folder = tempfile.mkdtemp()
        store = {"provider": "qdrant", "config": {"path": f"{folder}/qdrant", "embedding_model_dims": WIDTH}}
        self.memory = Memory.from_config({"vector_store": store, "history_db_path": f"{folder}/history.db"})
        self.memory.embedding_model = Vectors()

    def learn(self, path: str, messages: list[dict[str, str]]) -> int:
        return len(self.memory.add(messages, **SCOPE)["results"])

    def fill(self, texts: list[str], vectors: list[list[float]], queries: dict[str, list[float]]) -> None:
        self.open()
        self.memory.embedding_model.known = queries
        # Loading is not timed, and the local store would wait for the disk once for each entry.
        for collection in self.memory.vector_store.client._client.collections.values():
            collection.storage.storage.executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF")
        payloads = [{"data": text, **SCOPE} for text in texts]
        self.memory.vector_store.insert(vectors, payloads, list(range(len(texts))))

    def search(self, query: str) -> str:
        return str(self.memory.search(query, filters=SCOPE)["results"][0]["memory"])


class LangMem:
    def open(self) -> None:
        from langchain_openai import ChatOpenAI
        from langgraph.store.memory import InMemoryStore
        from langmem import create_memory_store_manager

        store = InMemoryStore(index={"dims": WIDTH, "embed": Vectors().embed_batch})
        self.manager = create_memory_store_manager(ChatOpenAI(model="stand-in"), namespace=("bench",), store=store)

    def learn(self, path: str, messages: list[dict[str, str]]) -> int:
        return len(self.manager.invoke({"messages": messages}))


class Dreaming:
    @cached_property
    def runtime(self) -> Any:
        from dreaming.runtime import Runtime
        from dreaming.settings import Settings

        runtime = Runtime.open(Settings(home=Path(tempfile.mkdtemp()), base_url=os.environ["OPENAI_BASE_URL"]))
        if runtime.embedder.embed(["warm"]) is None:
            raise SystemExit(runtime.embedder.problem)
        return runtime

    def open(self) -> None:
        from dreaming.client.local import Local
        from dreaming.scope import Scope

        self.memory = Local(self.runtime, Scope(f"bench-{time.monotonic_ns()}"), "bench")
        self.forget()

    def forget(self) -> None:
        """A real worker has not seen its next session before, so what was cached about texts is dropped."""
        for name, module in list(sys.modules.items()):
            for value in vars(module).values() if name.startswith("dreaming.") else ():
                if hasattr(type(value), "cache_info") and value.cache_info().maxsize:
                    value.cache_clear()

    def learn(self, path: str, messages: object) -> int:
        from dreaming.transcripts.read import read_file

        dream = self.memory.dream(self.memory.receive(read_file(Path(path))[0])[0])
        if dream.error:
            raise dream.error
        return len(dream.changes)

    def condense(self, path: str) -> int:
        from dreaming.pipelines.condense import condense
        from dreaming.pipelines.signals.moments import find_moments
        from dreaming.transcripts.read import read_file

        [transcript] = read_file(Path(path))
        return len(condense(transcript, find_moments(transcript), part_chars=50_000, max_parts=11).parts)

    def parse(self, path: str) -> None:
        with Path(path).open(encoding="utf-8") as file:
            for line in file:
                json.loads(line)


def _stay_on_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise OSError(f"The benchmark allows no connection to {arguments[0]}.")


def main(name: str) -> None:
    sys.addaudithook(_stay_on_loopback)
    entrant = {"mem0": Mem0, "langmem": LangMem, "dreaming": Dreaming}[name]()
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        order, *arguments = json.loads(line)
        wall, cpu = time.perf_counter(), time.process_time()
        value = getattr(entrant, order)(*arguments)
        print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, value]), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
