"""A nightly pass over 10,000 and 100,000 entries, 100 of them new: python -m bench.nightly

Each runs as the `dreaming nightly` command, so loading the search index is counted.
"""

from sqlalchemy import update

from bench.recall import PROJECT, filled, sample
from bench.timed import timed
from dreaming.store.tables.memory import MemoryRow

NEW = 100


def night(size: int) -> float:
    with filled(sample(size)) as memory:
        with memory.runtime.store.write() as db:
            db.execute(update(MemoryRow).values(examined=MemoryRow.id < f"m{size - NEW:015}"))
        result, seconds, peak = timed("nightly", "--project", PROJECT, DREAMING_HOME=memory.runtime.settings.home)
    print(f"{size:,} entries: {seconds:.1f} s, {peak} MB. {result['report'].splitlines()[0]}")
    return seconds


if __name__ == "__main__":
    small, large = night(10_000), night(100_000)
    print(f"Ten times the entries took {large / small:.1f} times as long.")
