"""Where bench.peers runs: each peer's own environment, its process, and the stand-in model that all share."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from tests.support.command import clean_environment
from tests.support.model import Raw, ScriptedModel, answer, pairs_in

CACHE = user_cache_path("dreaming") / "peers"
PEERS = {"mem0": ["mem0ai==2.2.1"], "langmem": ["langmem==0.0.30", "orjson"]}


class Spent(NamedTuple):
    wall: float
    cpu: float
    value: Any = None


def installed(name: str) -> Path:
    """The Python of the peer's environment, which is made the first time."""
    folder, wanted = CACHE / name, " ".join([sys.version, *PEERS[name]])
    python, receipt = folder / "bin/python", folder / "installed.txt"
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {' '.join(PEERS[name])} in {folder}", file=sys.stderr)
        uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
        subprocess.run([sys.executable, "-m", "venv", "--clear", *["--without-pip"] * bool(uv), folder], check=True)
        install = [uv, "pip", "install", "-p", python] if uv else [python, "-m", "pip", "install"]
        subprocess.run([*install, "--quiet", *PEERS[name]], check=True)
        receipt.write_text(wanted)
    return python


def environment(model: ScriptedModel, scratch: str) -> dict[str, str]:
    """Bytecode goes to the cache, so one untimed run compiles all that a timed run imports, in any environment."""
    variables = clean_environment(
        **model.environment,
        OPENAI_API_BASE="",
        PYTHONDONTWRITEBYTECODE="",
        PYTHONPYCACHEPREFIX=CACHE / "bytecode",
        TMPDIR=scratch,
        MEM0_DIR=Path(scratch, "mem0"),
        MEM0_TELEMETRY=False,
        LANGSMITH_TRACING="false",
        LANGCHAIN_TRACING_V2="false",
    )
    return {
        name: value
        for name, value in variables.items()
        if value and not name.upper().endswith(("_PROXY", "OPENROUTER_API_KEY"))
    }


class Entrant:
    def __init__(self, name: str, python: Path, variables: dict[str, str]) -> None:
        self.name, self._log = name, CACHE / f"{name}.log"
        command = [python, "-P", Path(__file__).with_name("entrants.py"), name]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=variables, text=True
            )

    def __call__(self, *order: object) -> Spent:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(order), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise SystemExit(f"{self.name} stopped at `{order[0]}`:\n{self._log.read_text()[-2000:]}")
        return Spent(*json.loads(reply))

    def close(self) -> None:
        self._process.communicate()


class StandIn(ScriptedModel):
    """It gives `lessons` at once to whoever asks, in the form that they ask for."""

    worklog: dict[str, Any]

    def by_script(self, request: dict[str, Any]) -> object:
        texts = [one["text"] for one in self.lessons]
        if "tools" in request:
            functions = [{"name": "Memory", "arguments": json.dumps({"content": text})} for text in texts]
            calls = [{"id": f"c{at}", "type": "function", "function": one} for at, one in enumerate(functions)]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
            return Raw(body={"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})
        if request["response_format"]["type"] == "json_object":
            return {"memory": [{"id": str(at), "text": text} for at, text in enumerate(texts)]}
        if pairs := pairs_in(request):
            return {"verdicts": [{"pair": pair["pair"], "relation": "distinct"} for pair in pairs]}
        return answer(*self.lessons, worklog=self.worklog)


def prompt_chars(request: dict[str, Any]) -> int:
    """Every message, and the schemas."""
    parts = [message.get("content") or "" for message in request["messages"]]
    parts += [request[key] for key in ("tools", "response_format") if key in request]
    return sum(len(part if isinstance(part, str) else json.dumps(part)) for part in parts)
