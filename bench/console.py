"""Time each console page on a small and a large store: python -m bench.console [DATABASE_URL DATABASE_URL].

Small is 100 entries and 100 proposals; large is 100,000 and 10,000. The two URLs name empty databases;
without them both stores are SQLite. A time is the best of 20, with the two stores asked in turn.
"""

import sys
import tempfile
import time
from collections import defaultdict
from datetime import timedelta
from pathlib import Path

from fastapi.testclient import TestClient
from sqlalchemy import insert, text

from bench.index import sentences
from dreaming.client.local import Local
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.settings import Settings
from dreaming.store.base import new_id
from dreaming.store.tables import TABLES
from dreaming.transcripts.model import Role, Transcript, Turn
from dreaming.web.app import create_app

TOKEN = "a-token-for-the-benchmark"
ROUNDS = 21


def fill(runtime: Runtime, project: str, entries: int, proposals: int) -> dict[str, str]:
    """Writes the rows that dreams of four lessons each, and then one night, would have. Returns some ids."""
    now, rows = runtime.clock(), defaultdict(list)
    turns = tuple(Turn(Role.HUMAN, line) for line in sentences(40))
    Local(runtime, Scope(project), "bench").receive(Transcript("s0", "bench", turns))
    night = {"id": new_id("r"), "kind": "nightly", "actor": "nightly", "at": now, "session_id": None}
    rows["runs"].append(night | {"counts": {"pending": proposals}})
    for number, line in enumerate(sentences(entries + proposals)):
        at, session = now - timedelta(days=number % 60), f"s{number // 4}"
        if number < entries and number % 4 == 0:
            _dream(rows, session, at)
        rival = rows["memories"][number % entries]["id"] if number >= entries and number % 3 == 0 else None
        run = night if number >= entries else rows["runs"][-1]
        _lesson(rows, f"Always {line}", number, run["id"], session, at, number >= entries, rival)
    with runtime.store.write() as db:
        for table in TABLES:
            if rows[table.name]:
                db.execute(insert(table), [row | {"project": project} for row in rows[table.name]])
        if db.get_bind().dialect.name == "postgresql":
            db.execute(text("ANALYZE"))
    entry, change = rows["memories"][1], rows["changes"][-1]
    word = max(entry["text"].split(), key=len)
    return {"entry": entry["id"], "word": word, "change": change["id"], "night": night["id"]}


def _dream(rows, session, at):
    counts = {"candidates": 5, "verified": 4, "dropped": 1, "applied": 4}
    run = {"id": new_id("r"), "kind": "dream", "actor": "dream", "at": at, "session_id": session}
    rows["runs"].append(run | {"counts": counts})
    if session != "s0":
        times = {"ended_at": at, "received_at": at, "dreamed_at": at, "turn_count": 9, "dreamed_turns": 9}
        times |= {"revision": 1}
        rows["sessions"].append(
            {"id": session, "format": "bench", "marks": b"", "summary": f"Worked on the task of {session}. " * 12}
            | times
        )


def _lesson(rows, line, number, run_id, session, at, waits, rival):
    entry, change, step = new_id("m"), new_id("c"), new_id("s")
    status = "proposed" if waits else "archived" if number % 10 == 9 else "active"
    kinds = {"kind": ("convention", "pitfall")[number % 2], "tier": "warm", "origin": "human", "signal": "model"}
    times = {"event_at": at, "created_at": at, "changed_at": at}
    rows["memories"].append({"id": entry, "text": line, "status": status, "support": 1, "revision": 1} | kinds | times)
    quote = {"session_id": session, "turn": 1, "quote": line, "origin": "human", "at": at, "event": entry}
    rows["evidence"].append({"id": new_id("e"), "memory_id": entry} | quote)
    plan = [{"id": one, "version": 0, "values": {}, "absorbs": []} for one in (entry, rival) if one and waits]
    rows["changes"].append(
        {"id": change, "run_id": run_id, "memory_id": entry, "text": line, "created_at": at, "signal": "model"}
        | {"op": "supersede" if rival else "add", "state": "pending" if waits else "applied", "plan": plan}
        | {"reason": "A person stated it.", "hold": "It waits." * waits, "risk": 40 if rival else 10}
        | {"targets": [rival] if rival else [], "quotes": []}
    )
    action = {"action": "propose" if waits else "apply", "actor": "dream", "at": at, "before": {}, "after": {}}
    rows["steps"].append({"id": step, "revision": 1, "run_id": run_id, "change_id": change} | action)
    moved = {"before": {"status": "void"}, "after": {"status": status}, "added": [], "removed": []}
    rows["revisions"].append({"id": new_id("v"), "step_id": step, "memory_id": entry} | moved)


PAGES = (
    "/",
    "/?op=supersede",
    "/?op=archive",
    "/?signal=upkeep",
    "/?run={night}",
    "/?q=always",
    "/?q=nowhere+found",
    "/changes/{change}",
    "/memory",
    "/memory?status=all",
    "/memory?kind=pitfall&tier=warm",
    "/memory?kind=decision",
    "/memory?tier=pinned",
    "/memory?scope=one_user",
    "/memory?q=always",
    "/memory?q=nowhere+found",
    "/memory?q={word}",
    "/memory/{entry}",
    "/sessions",
    "/sessions?q=nowhere+found",
    "/sessions?q=s7.",
    "/session?id=s0",
    "/transcript?session=s0&turn=1",
    "/runs",
    "/runs/{night}",
    "/jobs",
    "/overview",
    "/settings",
)


def _opened(home: Path, url: str, entries: int, proposals: int):
    runtime = Runtime.open(Settings(home=home, database_url=url, admin_token=TOKEN))
    ids = fill(runtime, home.name, entries, proposals)
    if runtime.store.engine.name == "sqlite":
        runtime.store.scrub()  # This empties its log.
    else:  # Or PostgreSQL would vacuum the new rows during the timing.
        with runtime.store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            db.exec_driver_sql("VACUUM ANALYZE")
    client = TestClient(create_app(runtime)).__enter__()
    client.post("/sign-in", data={"token": TOKEN}, follow_redirects=False)
    return client, ids


def _milliseconds(client, path: str) -> float:
    start = time.perf_counter()
    client.get(path, follow_redirects=False).raise_for_status()
    return (time.perf_counter() - start) * 1000


def main(small_url: str = "", large_url: str = "") -> None:
    with tempfile.TemporaryDirectory() as folder:
        sizes = (("small", small_url, 100, 100), ("large", large_url, 100_000, 10_000))
        stores = [_opened(Path(folder, name), *rest) for name, *rest in sizes]
        print(f"{'page':34}{'small ms':>9}{'large ms':>9}{'ratio':>7}{'large, first view':>19}")
        for page in PAGES:
            rounds = [[_milliseconds(client, page.format(**ids)) for client, ids in stores] for _ in range(ROUNDS)]
            small, large = map(min, zip(*rounds[1:], strict=True))
            print(f"{page:34}{small:9.1f}{large:9.1f}{large / small:7.2f}{rounds[0][1]:19.1f}", flush=True)
        for client, _ in stores:
            client.__exit__(None, None, None)


if __name__ == "__main__":
    main(*sys.argv[1:])
