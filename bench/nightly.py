"""A nightly pass over 10,000 and 100,000 entries, 100 of them new: python -m bench.nightly

Each runs as the `dreaming nightly` command, so loading the search index is counted.
"""

import json
import subprocess
import sys
import time

from sqlalchemy import update

from bench.recall import PROJECT, filled, sample
from dreaming.store.tables.memory import MemoryRow
from tests.support.command import COMMAND, clean_environment

NEW = 100
# A child's peak memory starts at its parent's, so a small process stands between us and the command.
MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, file=sys.stderr)"
)


def night(size: int) -> float:
    with filled(sample(size)) as memory:
        with memory.runtime.store.write() as db:
            db.execute(update(MemoryRow).values(examined=MemoryRow.id < f"m{size - NEW:015}"))
        command = [sys.executable, "-c", MEASURED, *COMMAND, "nightly", "--project", PROJECT, "--json"]
        environment = clean_environment(DREAMING_HOME=memory.runtime.settings.home)
        start = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        seconds = time.perf_counter() - start
    looked_at = json.loads(done.stdout)["report"].splitlines()[0]
    print(f"{size:,} entries: {seconds:.1f} s, {done.stderr.split()[-1]} MB. {looked_at}")
    return seconds


if __name__ == "__main__":
    small, large = night(10_000), night(100_000)
    print(f"Ten times the entries took {large / small:.1f} times as long.")
