"""Times a hook that has nothing to say against `python -c pass`, in turns, with this checkout installed as a wheel.

    python -m bench.reminders [--runs 60] [--memories 10000] [--triggers 1000] [--cpu]

An editable install would flatter the ratio, since it makes every start of Python import more.
"""

import argparse
import json
import resource
import shlex
import site
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from dreaming.client.local import Local
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.settings import Settings
from dreaming.store.operations import edit_of
from dreaming.vocabulary import Op
from tests.support.command import clean_environment
from tests.support.service import Service

Clock = Callable[[], float]
LIMIT = 3
LINE = "cd services/api && git status --short && make test 2>&1 | tail -40"
EVENTS = {
    "UserPromptSubmit": {"prompt": "Please look at why the service loses its settings after a restart. " * 5},
    "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": LINE}},
    "PostToolUse": {"tool_name": "Bash", "tool_input": {"command": LINE}, "tool_response": {"stdout": "ok 1\n" * 1600}},
}
TRIGGERS = [
    ("command", "make deploy-{}"),
    ("command", "git push origin release-{}"),
    ("error", "cannot reach service {}"),
    ("error", "migration {} is out of order"),
    ("path", "services/{}/**/*.sql"),
    ("topic", "service{} settings"),
]


def fill(runtime: Runtime, memories: int, triggers: int) -> None:
    with runtime.ledger("shop", "edit", "bench") as ledger:
        for number in range(memories):
            on, text = TRIGGERS[number % len(TRIGGERS)]
            given = [{"on": on, "text": text.format(number)}] * (number < triggers)
            columns = {"kind": "fact", "origin": "human", "signal": "remember", "event_at": ledger.now, "tier": "warm"}
            advice = f"Service {number} reads config/{number}.toml only at its start, so restart it after a change."
            memory = ledger.draft(advice, None, triggers=given, **columns)
            memory.embedded = True
            ledger.submit(edit_of(Op.ADD, memory, "", "remember", status="active"))


def installed(folder: Path) -> Path:
    """A Python that has the wheel, and finds the other packages where this one does."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    python, uv = folder / "bin/python", [sys.executable, "-m", "uv", "pip", "install", "-q", "--compile-bytecode"]
    subprocess.run([*uv, "--python", python, "--no-deps", Path(__file__).parents[1]], check=True)
    (next(folder.glob("lib/*/site-packages")) / "others.pth").write_text(site.getsitepackages()[0])
    return python


def cpu_of_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(command: str, payload: dict[str, object], environment: dict[str, str], clock: Clock) -> tuple[float, str]:
    started = clock()
    output = subprocess.check_output(command, shell=True, input=json.dumps(payload), env=environment, text=True)
    return (clock() - started) * 1000, output


def install(python: Path, repo: Path, environment: dict[str, str]) -> dict[str, str]:
    """Installs the hooks and starts a session. Returns each event's command."""
    install = [python, "-m", "dreaming", "hooks", "install", "claude"]
    subprocess.run(install, cwd=repo, env=environment, check=True, capture_output=True)
    hooks = json.loads((repo / ".claude/settings.local.json").read_text())["hooks"]
    commands = {event: groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}
    timed(commands["SessionStart"], {"session_id": "s"}, environment, time.perf_counter)
    return commands


def compare(
    label: str, python: Path, commands: dict[str, str], environment: dict[str, str], runs: int, clock: Clock
) -> float:
    """Returns the worst ratio."""
    firing = {"session_id": label, "hook_event_name": "PreToolUse", "tool_name": "Bash"}
    _, said = timed(commands["PreToolUse"], firing | {"tool_input": {"command": "make deploy-6"}}, environment, clock)
    assert "Service 6 " in said, "the hook does not have the triggers"
    ratios = []
    for event, fields in EVENTS.items():
        bare, hook = [], []
        for _ in range(runs):
            bare.append(timed(f"{shlex.quote(str(python))} -c pass || true", {}, environment, clock)[0])
            took, said = timed(
                commands[event], {"session_id": "s", "hook_event_name": event} | fields, environment, clock
            )
            assert not said
            hook.append(took)
        ours, python_alone = statistics.median(hook), statistics.median(bare)
        ratios.append(ours / python_alone)
        print(f"{label}, {event}: median {ours:.1f} ms, Python alone {python_alone:.1f} ms, ratio {ratios[-1]:.2f}")
    return max(ratios)


def time_route(runtime: Runtime, runs: int) -> None:
    memory, times = Local(runtime, Scope("shop"), "bench"), []
    for _ in range(runs):
        started = time.perf_counter()
        assert not memory.remind("command", LINE, session_id="s").text
        times.append((time.perf_counter() - started) * 1000)
    print(f"remind() in the process: median {statistics.median(times):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the hook that runs on every tool call.")
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--triggers", type=int, default=1000)
    parser.add_argument("--cpu", action="store_true", help="Count CPU time, as on a busy machine.")
    options = parser.parse_args()
    clock = cpu_of_children if options.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        python, repo, runtime = installed(folder / "venv"), folder / "shop", Runtime.open(Settings(folder / "home"))
        repo.mkdir()
        fill(runtime, options.memories, options.triggers)
        time_route(runtime, options.runs)
        local = clean_environment(DREAMING_HOME=folder / "home")
        worst = compare("local store", python, install(python, repo, local), local, options.runs, clock)
        with Service(folder) as service:
            remote = local | {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
            commands = install(python, repo, remote)
            worst = max(worst, compare("server up", python, commands, remote, options.runs, clock))
        worst = max(worst, compare("server down", python, commands, remote, options.runs, clock))
    sys.exit(worst > LIMIT)


if __name__ == "__main__":
    main()
