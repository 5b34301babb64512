"""Dreaming beside mem0 and LangMem, in one run, on the same six sessions and the same instant model.

    DREAMING_TEST_DATA=FOLDER python -m bench.peers [dream] [condense] [search] [start]

The first run installs the peers in the user's cache folder. Repeats are interleaved and follow an untimed one.
Figures are medians. This measures cost, and says nothing about the quality of lessons.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import Any

from bench import recall
from bench.arena import PEERS, Entrant, Spent, StandIn, environment, installed, prompt_chars
from dreaming.pipelines.extract.offline import summarize_offline
from dreaming.pipelines.policy import Standing, standing_of
from dreaming.pipelines.signals.moments import find_moments
from dreaming.pipelines.signals.speech import sentences
from dreaming.pipelines.types import Candidate
from dreaming.pipelines.verify import Verifier
from dreaming.records import Trigger
from dreaming.runtime import utc_now
from dreaming.store.tables.sessions import SessionRow
from dreaming.transcripts.model import Role, Transcript
from dreaming.transcripts.read import read_file
from dreaming.vocabulary import Kind
from tests.support.model import lesson

REPEATS, LESSONS, ENTRIES, QUERIES = 7, 3, 10_000, 60


@dataclass
class Arena:
    paths: list[Path]
    model: StandIn
    pythons: dict[str, Path]
    variables: dict[str, str]
    entrants: dict[str, Entrant]


def dream(arena: Arena) -> None:
    """We start from the file; the peers are handed its messages, with the tool calls as text."""
    transcripts = [read_file(path)[0] for path in arena.paths]
    sessions = [
        (str(path), _messages(one), _lessons(one), summarize_offline(one, find_moments(one)).model_dump())
        for path, one in zip(arena.paths, transcripts, strict=True)
    ]
    size = sum(len(message["content"]) for one in sessions for message in one[1])
    print(f"\nSix sessions: {size:,} characters with tools, {sum(len(one[2]) for one in sessions)} lessons given")
    chars, rounds = {}, {name: list[Spent]() for name in arena.entrants}
    for repeat in range(REPEATS + 1):
        for name, entrant in arena.entrants.items():
            arena.model.requests.clear()
            spent = _learn_all(entrant, arena.model, sessions)
            if repeat:
                rounds[name].append(spent)
                continue
            chars[name], calls = sum(map(prompt_chars, arena.model.requests)), len(arena.model.requests)
            print(f"  {name:9}{chars[name]:9,} prompt characters in {calls} calls, {spent.value} lessons written")
    _verdict("prompt characters, in thousands", chars["dreaming"] / 1000, 80)
    _compare("Own time per session", rounds, "dreaming", "langmem", 1.5)


def condense(arena: Arena) -> None:
    ours, rounds = arena.entrants["dreaming"], {"parse": list[Spent](), "condense": list[Spent]()}
    for _ in range(3 * REPEATS + 1):
        ours("forget")
        for order, spent in rounds.items():
            spent.append(_mean(ours(order, str(path)) for path in arena.paths))
    timed = {"json.loads": rounds["parse"][1:], "dreaming": rounds["condense"][1:]}
    _compare("Read, redact and condense, per session", timed, "dreaming", "json.loads", 5)


def search(arena: Arena) -> None:
    data, mem0 = recall.sample(ENTRIES), arena.entrants["mem0"]
    mem0("fill", data.texts, data.vectors.tolist(), {text: one.tolist() for text, one in data.queries.items()})
    rounds = {"mem0": list[Spent](), "dreaming": list[Spent]()}
    queries = list(data.queries)[: QUERIES + 1]
    with recall.filled(data) as memory:
        for query in queries:
            rounds["mem0"].append(mem0("search", query))
            wall, cpu = time.perf_counter(), time.process_time()
            best = memory.recall(query).memories[0].text
            rounds["dreaming"].append(Spent(time.perf_counter() - wall, time.process_time() - cpu, best))
    timed = {name: spent[1:] for name, spent in rounds.items()}
    _compare(f"Search in {ENTRIES:,} entries, without embedding the query", timed, "dreaming", "mem0", 1 / 10)
    for name, spent in timed.items():
        right = sum(one.value == answer for one, answer in zip(spent, data.answers[1:], strict=False))
        print(f"  {name} put the right entry first for {right} of {QUERIES} queries")


def start(arena: Arena) -> None:
    commands = {
        "mem0": [arena.pythons["mem0"], "-c", "import mem0"],
        "dreaming": [Path(sys.executable).with_name("dreaming"), "--help"],
    }
    rounds = {name: list[Spent]() for name in commands}
    for _ in range(REPEATS + 1):
        for name, command in commands.items():
            rounds[name].append(_run(command, arena.variables))
    timed = {name: spent[1:] for name, spent in rounds.items()}
    _compare("`dreaming --help` against `import mem0`", timed, "dreaming", "mem0", 1 / 4)


def _messages(transcript: Transcript) -> list[dict[str, str]]:
    return [
        {"role": "user" if turn.role is Role.HUMAN else "assistant", "content": turn.full_text}
        for turn in transcript.turns
        if turn.role is not Role.INJECTED
    ]


def _lessons(transcript: Transcript) -> list[dict[str, Any]]:
    """Sentences of the session that pass our checks, so that we too go through the whole write path.

    Each has its longest word as a trigger, without which an agent's finding is not kept.
    """
    session = SessionRow(project="bench", id=transcript.id, dreamed_turns=0, ended_at=utc_now())
    verifier = Verifier(session, transcript, find_moments(transcript), UTC, utc_now())

    def is_kept(text: str, turn: int) -> bool:
        candidate = Candidate(text, Kind.FACT, turn, text, triggers=(Trigger(**_trigger(text)),))
        return any(standing_of(one) is not Standing.DROPPED for one in verifier.verify([candidate], []).lessons)

    said = [
        (turn.text[start:end], number)
        for role in (Role.HUMAN, Role.ASSISTANT)
        for number, turn in enumerate(transcript.turns)
        if turn.role is role
        for start, end in sentences(turn.text)
        if 50 <= end - start <= 200
    ]
    kept = islice((one for one in said if is_kept(*one)), LESSONS)
    return [lesson(text, text, turn) | {"triggers": [_trigger(text)]} for text, turn in kept]


def _trigger(text: str) -> dict[str, str]:
    return {"on": "topic", "text": max(re.findall(r"\w+", text), key=len)}


def _learn_all(entrant: Entrant, model: StandIn, sessions: Sequence[tuple[Any, ...]]) -> Spent:
    entrant("open")
    spent = []
    for path, messages, model.lessons, model.worklog in sessions:
        spent.append(entrant("learn", path, messages))
        if not spent[-1].value:
            raise SystemExit(f"{entrant.name} wrote nothing for {path}, so its time would mean nothing.")
    return _mean(spent)._replace(value=sum(one.value for one in spent))


def _run(command: Sequence[Any], variables: dict[str, str]) -> Spent:
    wall, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL)
    return Spent(time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]))


def _mean(spent: Iterable[Spent]) -> Spent:
    walls, cpus, _ = zip(*spent, strict=True)
    return Spent(mean(walls), mean(cpus))


def _compare(title: str, rounds: dict[str, list[Spent]], ours: str, theirs: str, most: float) -> None:
    print(f"\n{title}")
    wall = {name: median(one.wall for one in spent) for name, spent in rounds.items()}
    cpu = {name: median(one.cpu for one in spent) for name, spent in rounds.items()}
    for name in rounds:
        print(f"  {name:11}{1000 * wall[name]:8.1f} ms, CPU {1000 * cpu[name]:7.1f} ms")
    _verdict(f"time, ours / {theirs}", wall[ours] / wall[theirs], most)
    _verdict(f"CPU, ours / {theirs}", cpu[ours] / cpu[theirs], most)


def _verdict(what: str, ratio: float, most: float) -> None:
    print(f"  {what}: {ratio:.3f} (target: at most {most:g}) {'met' if ratio <= most else 'MISSED'}", flush=True)


def main(names: Sequence[str]) -> None:
    parts: dict[str, Callable[[Arena], None]] = {one.__name__: one for one in (dream, condense, search, start)}
    paths = sorted(Path(os.environ.get("DREAMING_TEST_DATA", "")).glob("transcripts/claude-code/gitsync-0*"))
    if len(paths) != 6 or set(names) - set(parts):
        raise SystemExit(f"{__doc__}\nFOLDER must hold the six transcripts/claude-code/gitsync-0*.jsonl.")
    pythons = {name: installed(name) for name in PEERS} | {"dreaming": Path(sys.executable)}
    print(f"{', '.join(wanted[0] for wanted in PEERS.values())}; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch, closing(StandIn()) as model, ExitStack() as stack:
        variables = environment(model, scratch)
        entrants = {
            name: stack.enter_context(closing(Entrant(name, python, variables))) for name, python in pythons.items()
        }
        for name in names or parts:
            parts[name](Arena(paths, model, pythons, variables, entrants))


if __name__ == "__main__":
    main(sys.argv[1:])
