"""A whole `dreaming dream` of a 7.5 MB and a 75 MB transcript, with an instant model: python -m bench.huge"""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from bench.reading import write_long
from bench.timed import timed
from tests.support.model import ScriptedModel


def dream(name: str, megabytes: float) -> float:
    with tempfile.TemporaryDirectory() as home, closing(ScriptedModel()) as model:
        path = Path(home, "long.jsonl")
        write_long(path, Path(os.environ["DREAMING_TEST_DATA"], "transcripts", name), megabytes * 1e6)
        result, seconds, peak = timed("dream", path, DREAMING_HOME=home, **model.environment)
    print(f"{name}, {megabytes:g} MB: {seconds:.1f} s, {peak} MB, {result['usage']['calls']} calls")
    print(*(f"  {note}" for note in result["sessions"][0]["notes"][-2:]), sep="\n")
    return seconds


if __name__ == "__main__":
    for name in ("claude-code", "codex"):
        small, large = dream(name, 7.5), dream(name, 75)
        print(f"Ten times the size took {large / small:.1f} times as long.")
