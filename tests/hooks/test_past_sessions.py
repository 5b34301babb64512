import hashlib
import json
import re

import zstandard

from dreaming.hooks.history import sessions_of
from tests.hooks.conftest import CORRECTION, claude_session, codex_session, write
from tests.support.checkout import Checkout
from tests.support.sessions import human, session
from tests.transcripts import samples
from tests.transcripts.test_agents import opencode_database


def test_only_this_repositorys_sessions_are_found(tmp_path, user_home):
    repo, nested, namesake = (Checkout(tmp_path / name) for name in ("shop", "shop/vendored", "shop-old"))
    (repo.folder / "web").mkdir()
    repo.git("commit", "-q", "--allow-empty", "-m", "Start")
    repo.git("worktree", "add", "-q", str(tmp_path / "branch"))
    ours = [repo.folder, repo.folder / "web", repo.folder / "deleted", tmp_path / "branch"]
    files = [
        write(user_home / f".claude/projects/p{place}/s.jsonl", claude_session("s", cwd, "Hello."))
        for place, cwd in enumerate([*ours, nested.folder, namesake.folder, tmp_path])
    ]
    packed = write(user_home / ".codex/sessions/2026/03/03/rollout-1-c.jsonl.zst", "")
    packed.write_bytes(zstandard.compress(codex_session("c", repo.folder, "Hello.").encode()))
    write(user_home / ".gemini/tmp/shop/.project_root", str(repo.folder))
    hashed = hashlib.sha256(bytes(repo.folder)).hexdigest()
    chats = [write(user_home / f".gemini/tmp/{name}/chats/session-1.json", "{}") for name in ("shop", hashed, "x")]
    assert sessions_of(repo.folder / "web") == sorted([*files[:4], packed, *chats[:2]])


def test_each_agents_past_sessions_of_this_repository_are_dreamed(cli, user_home):
    editor = ".config/Code/User/globalStorage"
    for folder in (str(cli.cwd), "/srv/other"):
        key = "-".join(re.findall("[A-Za-z0-9]+", folder))
        for name, file in {
            "cursor": f".cursor/projects/{key}/agent-transcripts/cursor/cursor.jsonl",
            "copilot-cli": f".copilot/session-state/{key}/events.jsonl",
            "qwen-code": f".qwen/projects/{key}/chats/s.jsonl",
            "droid": f".factory/sessions/{key}/s.jsonl",
            "cline": f"{editor}/saoudrizwan.claude-dev/tasks/{key}/api_conversation_history.json",
            "roo-code": f"{editor}/rooveterinaryinc.roo-cline/tasks/{key}/api_conversation_history.json",
            "cline-cli": f".cline/data/sessions/{key}/s.messages.json",
        }.items():
            text = samples.FILES[name].replace(samples.CWD, folder).replace('"s1"', f'"{name}-{key}"')
            write(user_home / file, text.replace("the tests", f"the tests of {name} in {folder}"))
        write(user_home / f".cline/data/sessions/{key}/s.json", json.dumps({"cwd": folder}))
    opencode_database(user_home / ".local/share/opencode/opencode.db", ours=str(cli.cwd), theirs="/srv/other")
    cli.environment["XDG_DATA_HOME"] = str(user_home / ".local/share")
    sessions = cli.json("dream")["sessions"]
    assert [one["status"] for one in sessions] == ["dreamed"] * 8
    assert {"cursor", "ours"} <= {one["id"] for one in sessions}
    assert "/srv/other" not in json.dumps(sessions)


def test_dream_with_no_path_takes_past_and_unfinished_sessions_once(cli, memory, user_home):
    write(user_home / ".claude/projects/p/s1.jsonl", claude_session("s1", cli.cwd, CORRECTION))
    write(user_home / ".claude/projects/p/empty.jsonl", f'{{"type": "progress", "cwd": "{cli.cwd}"}}\n')
    memory.receive(session("stored", human("Mend the cart.")))
    result = cli.json("dream")
    assert sorted(one["id"] for one in result["sessions"]) == ["s1", "stored"]
    assert [change["text"] for change in result["changes"]] == [CORRECTION]
    assert cli.json("dream")["sessions"] == []


def test_a_large_backfill_shows_its_cost_and_needs_a_yes(cli, model, memory, user_home):
    cli.environment |= model.environment
    for number in range(20):
        text = claude_session(f"s{number}", cli.cwd, f"Mend form {number}, and keep its labels short.")
        write(user_home / f".claude/projects/p/s{number}.jsonl", text)
    refusal = cli("dream", exit=2).stderr
    assert re.search(r"cost of 20 sessions: about 20 model calls.*\$0\.\d+", refusal) and "--yes" in refusal
    assert model.requests == [] and memory.undreamed() == []
    assert cli.json("dream", "--yes")["usage"]["calls"] == 20
    assert "Estimated" not in cli("dream").stderr
