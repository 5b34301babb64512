"""Feeds damaged input to the parsers and reports every crash, broken promise and slow case.

    python -m bench.fuzz [--seconds 60] [--seed 0] [TARGET...]

A target is a pair in TARGETS: a function that makes an input from a random generator, and a
function that raises if the code mishandles that input.
"""

import argparse
import copy
import gzip
import json
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dreaming.errors import BadInput
from dreaming.files import block, lines
from dreaming.files.passages import passages
from dreaming.redaction import clean, keys, names, places, redact
from dreaming.transcripts import codec
from dreaming.transcripts.read import read_file, read_payload
from tests.files.test_import import NOTES
from tests.transcripts.samples import DOCUMENTS, FILES, LOGS

Target = tuple[Callable[[random.Random], Any], Callable[[Any], None]]

SLOW_SECONDS = 2.0
_ODD_VALUES = [None, True, 0, -1, 1e308, 10**30, "", "\0", "\ud83d", "9" * 5000, [], {}, [[]], [None], {"type": []}]
_MARKS = [*'{}[]",:<>`\\#*=@ \n\r\t\0', "```\n", "User: ", "#### ", "<dreaming-memory>", "<system-reminder>", "<skill>"]
_TRIGGERS = [trigger for trigger, _ in (*keys.rules(), *places.rules(), *names.rules())]
_SECRET_PARTS = [*" =:\"'\n-_./@", " is ", "a", "A1b2C3d4", " PRIVATE KEY-----", "[REDACTED:", "x" * 30]


def damaged_text(rng: random.Random, text: str, marks: list[str] = _MARKS) -> str:
    """Cuts, insertions and long repeats. The repeats are what make a careless pattern run away."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.randint(0, 30)
        piece = rng.choice([text[start:end], rng.choice(marks), ""])
        text = text[:start] + piece * rng.choice([1, 1, 1, 1, 2, 2, 3, 5000]) + text[rng.choice([start, end]) :]
    return text[: rng.randrange(len(text) + 1)] if rng.random() < 0.1 else text


def _damaged_file(rng: random.Random) -> bytes:
    text = damaged_text(rng, rng.choice(list(FILES.values())))
    data = text.encode(rng.choice(["utf-8", "utf-8", "utf-8", "utf-16"]))
    data = bytearray(gzip.compress(data, 1) if rng.random() < 0.1 else data)
    if data and rng.random() < 0.2:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def _slots(value: Any) -> list[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *_slots(value[key])]]


def _damaged_values(rng: random.Random) -> Any:
    native = codec.to_payload(read_payload(FILES["codex"])[0])
    data = copy.deepcopy(rng.choice([*LOGS.values(), *DOCUMENTS.values(), native]))
    slots = _slots(data)
    for holder, key in rng.sample(slots, rng.randint(1, 3)):
        other, other_key = rng.choice(slots)
        text = damaged_text(rng, holder[key]) if isinstance(holder[key], str) else None
        holder[key] = copy.deepcopy(rng.choice([rng.choice(_ODD_VALUES), other[other_key], text]))
    return data if rng.random() < 0.5 else json.dumps(data)


def _check_reading(read: Callable[[], Any]) -> None:
    try:
        transcripts = read()
    except BadInput:
        return
    assert transcripts, "read as nothing"
    for transcript in transcripts:
        assert codec.decode(codec.encode(transcript)) == transcript
        assert not any("\0" in turn.full_text for turn in transcript.turns)


def _check_file(data: bytes) -> None:
    with tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        _check_reading(lambda: read_file(Path(file.name)))


def _secret_soup(rng: random.Random) -> str:
    parts = [rng.choice(rng.choice([_TRIGGERS, _SECRET_PARTS, _SECRET_PARTS])) for _ in range(rng.randint(1, 8))]
    return "".join(parts) * rng.choice([1, 1, 1, 2, 3, 2000])


def _check_redaction(text: str) -> None:
    once = redact(text)
    assert redact(once) == once
    assert once == text or re.search(r"\[REDACTED:[a-z-]+\]", once)


def _damaged_markdown(rng: random.Random) -> str:
    text = f"# Notes\n\n```sh\nmake\n```\n\n{block.begin('v1')}\n- Use pnpm.\n{block.END}\n\nMine.\n"
    return damaged_text(rng, text, [*_MARKS, "<!--", "-->", "~~~\n", f"{block.END}\n", "<<<<<<< ours\n"])


def _check_block(text: str) -> None:
    try:
        parts = block.split(text, "AGENTS.md")
    except BadInput:
        return
    assert text.startswith(parts.before)
    assert text.endswith(parts.after)
    assert parts.rows is not None or parts.own == text
    lines.parse(parts.rows or [], title := lines.TITLES["AGENTS.md"])
    written = lines.escape(clean(f"{text[:2000]} x"))
    item = lines.Item(written, "m0123456789abcde", "1", lines.checksum(written), title)
    again = block.split(parts.around(lines.render([item], 0, {})), "AGENTS.md")
    assert again.before.startswith(parts.before) and again.after == parts.after
    assert [(one.id, one.edited) for one in lines.parse(again.rows or [], title)[0]] == [(item.id, False)]


def _damaged_notes(rng: random.Random) -> str:
    return damaged_text(rng, NOTES, [*_MARKS, "<!--", "**", "[", "](", "- ", "> ", "1. ", "|", "\n\n", ". A"])


def _check_notes(text: str) -> None:
    assert all(0 < len(passage.text) <= 2000 for passage in passages(text))


READING: dict[str, Target] = {
    "files": (_damaged_file, _check_file),
    "values": (_damaged_values, lambda data: _check_reading(lambda: read_payload(data))),
    "secrets": (_secret_soup, _check_redaction),
}
TARGETS: dict[str, Target] = {
    **READING,
    "block": (_damaged_markdown, _check_block),
    "notes": (_damaged_notes, _check_notes),
}


def _too_slow(*_: object) -> None:
    raise AssertionError(f"took over {SLOW_SECONDS} s of processor time")


def run(name: str, seconds: float, first_seed: int) -> int:
    make, check = TARGETS[name]
    signal.signal(signal.SIGPROF, _too_slow)
    seed, faults, slowest, deadline = first_seed, 0, 0.0, time.monotonic() + seconds
    while time.monotonic() < deadline:
        data, started = make(random.Random(seed)), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            check(data)
        except Exception:  # noqa: BLE001 - any error at all is what this looks for
            faults += 1
            print(f"{name} seed {seed}: {data!r:.200}\n{traceback.format_exc(-2)}")
        signal.setitimer(signal.ITIMER_PROF, 0)
        seed, slowest = seed + 1, max(slowest, time.process_time() - started)
    print(f"{name}: {seed - first_seed:,} cases, {faults} faults, slowest {slowest:.2f} s")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description="Fuzz the parsers.")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    sys.exit(bool(sum(run(name, options.seconds, options.seed) for name in options.targets or TARGETS)))


if __name__ == "__main__":
    main()
