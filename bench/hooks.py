"""Times the installed hooks as whole processes, through a shell, as an agent runs them.

    python -m bench.hooks [--runs 40] [--entries 10000]

Memory changes before every start, and the background work of one run ends before the next is timed.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from filelock import FileLock

from dreaming.hooks.folder import HookFolder
from dreaming.hooks.install import hook_folder_of
from dreaming.runtime import Runtime
from dreaming.settings import Settings
from dreaming.store.operations import edit_of
from dreaming.vocabulary import Op
from tests.hooks.conftest import claude_session
from tests.support.command import COMMAND, clean_environment

LIMITS = {"SessionEnd": 150, "SessionStart": 500}
HOT = 60


def add(runtime: Runtime, texts: list[str], tier: str) -> None:
    with runtime.ledger("shop", "edit", "bench") as ledger:
        for text in texts:
            columns = {"kind": "fact", "origin": "human", "signal": "remember", "event_at": ledger.now}
            entry = ledger.draft(text, None, tier=tier, **columns)
            entry.embedded = True  # Or each background dream would spend its time on their vectors.
            ledger.submit(edit_of(Op.ADD, entry, "", "remember", status="active"))


def timed(command: str, payload: dict[str, str], environment: dict[str, str]) -> tuple[float, float, str]:
    """Milliseconds on the clock and on the processor, and the output."""
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    output = subprocess.check_output(command, shell=True, input=json.dumps(payload), env=environment, text=True)
    wall = time.perf_counter() - started
    return wall * 1000, (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) * 1000, output


def settle(post: HookFolder) -> None:
    while any(post.spool.glob("*.json")):
        time.sleep(0.05)
    with FileLock(post.folder / "working.lock"):
        pass


def measure(folder: Path, runs: int, entries: int) -> dict[str, list[tuple[float, float]]]:
    repo, settings = folder / "shop", Settings(home=folder / "data")
    environment = clean_environment(DREAMING_HOME=settings.home)
    subprocess.run(["git", "init", "-q", str(repo)], check=True)
    subprocess.run([*COMMAND, "hooks", "install", "claude"], cwd=repo, env=environment, check=True)
    hooks = json.loads((repo / ".claude/settings.local.json").read_text())["hooks"]
    runtime, times = Runtime.open(settings), {event: [] for event in LIMITS}
    facts = [f"Service {number} keeps its settings in config/{number}.toml." for number in range(entries)]
    add(runtime, facts[:HOT], "hot")
    add(runtime, facts[HOT:], "warm")
    for run in range(runs):
        add(runtime, [news := f"Release {run} goes out on a Tuesday."], "hot")
        (transcript := folder / f"s{run}.jsonl").write_text(claude_session(f"s{run}", repo, "Mend the cart."))
        payload = {"session_id": f"s{run}", "transcript_path": str(transcript), "cwd": str(repo)}
        for event in ("SessionStart", "SessionEnd"):
            wall, cpu, output = timed(hooks[event][0]["hooks"][0]["command"], payload, environment)
            assert (news in output) == (event == "SessionStart"), output
            times[event].append((wall, cpu))
            settle(hook_folder_of(settings, repo))
    assert hook_folder_of(settings, repo).log_file.read_text().count("was dreamed") == runs
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the hooks.")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--entries", type=int, default=10_000)
    options, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder).resolve(), options.runs, options.entries)
    for event, limit in LIMITS.items():
        wall, cpu = (statistics.quantiles(one, n=20, method="inclusive") for one in zip(*times[event], strict=True))
        print(
            f"{event}: median {wall[9]:.0f} ms, p95 {wall[18]:.0f} ms (limit {limit}); processor p95 {cpu[18]:.0f} ms"
        )
        missed |= wall[18] >= limit
    sys.exit(missed)


if __name__ == "__main__":
    main()
