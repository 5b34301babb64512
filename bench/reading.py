"""Time and memory of reading and redacting, against a bare json.loads over the same lines.

    DREAMING_TEST_DATA=FOLDER python -m bench.reading [MEGABYTES...]

Each file is one long session made of the real Claude Code or Codex transcripts, repeated under new ids.
Times are processor times, the best of three, each measured in a process of its own.
"""

import json
import multiprocessing
import os
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from dreaming.transcripts.read import read_file

_IDS = re.compile(r'("(?:uuid|parentUuid|tool_use_id|call_id)": ?"|"id": ?"(?=toolu))')
_SESSION = re.compile(r'"sessionId": ?"[^"]*"')


def write_long(path: Path, folder: Path, size: float) -> None:
    lines = [line for file in sorted(folder.iterdir()) for line in file.read_text("utf-8").split("\n")]
    lines = [_SESSION.sub('"sessionId":"long"', line) for line in lines if _is_plain(line)]
    with path.open("wb") as file:
        for lap in count():
            for line in lines:
                file.write(_IDS.sub(rf"\g<1>{lap}-", line).encode() + b"\n")
                if file.tell() >= size:
                    return


def _is_plain(line: str) -> bool:
    try:
        return json.loads(line)["type"] != "session_meta"
    except ValueError:
        return False


def _bare(path: Path) -> None:
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)


def _measure(work: Callable[[Path], object], path: Path) -> tuple[float, float]:
    times = []
    for _ in range(3):
        started = time.process_time()
        work(path)
        times.append(time.process_time() - started)
    return min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _apart(work: Callable[[Path], object], path: Path) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure, (work, path))


def main() -> None:
    corpus = Path(os.environ["DREAMING_TEST_DATA"], "transcripts")
    print(f"{'format':12} {'MB':>6} {'json.loads':>11} {'read':>8} {'ratio':>6} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.jsonl")
        for name in ("claude-code", "codex"):
            for megabytes in map(float, sys.argv[1:] or (7.5, 75)):
                write_long(path, corpus / name, megabytes * 1e6)
                (bare, _), (read, peak) = _apart(_bare, path), _apart(read_file, path)
                print(f"{name:12} {megabytes:6g} {bare:9.2f} s {read:6.2f} s {read / bare:6.1f} {peak:8.0f}")


if __name__ == "__main__":
    main()
