import json
import os
from datetime import UTC, datetime, timedelta

from filelock import FileLock
from sqlalchemy import func, select

from dreaming.hooks.background import drain
from dreaming.hooks.folder import save
from dreaming.store.tables.memory import RunRow
from dreaming.transcripts.read import read_file
from tests.hooks.conftest import CORRECTION, claude_session, codex_session, write
from tests.support.model import error, lesson
from tests.support.servers import wait_until
from tests.support.service import Service
from tests.support.sessions import texts


def corrected(cli, name="s1"):
    return write(cli.cwd.parent / f"{name}.jsonl", claude_session(name, cli.cwd, "Add a date picker.", CORRECTION))


def test_codex_and_gemini_start_with_what_claude_code_was_told(cli, agents, memory):
    cli("hooks", "install")
    write(cli.cwd / "json.py", "raise SystemExit('a module of the repository ran')")
    agents.end("claude-code", "s1", corrected(cli))
    agents.wait_for("s1 was dreamed")
    assert "always use pnpm" in agents.start("codex", "s2")
    assert "always use pnpm" in agents.start("gemini-cli", "s3")
    agents.settle()
    [entry] = memory.memories().items
    assert entry.given == 2
    memory.mark(entry.id, "forget")
    assert "pnpm" not in agents.start("codex", "s4")


def test_through_a_server_that_is_down_at_first(tmp_path, cli, agents, memory):
    with Service(tmp_path) as service:
        token = service.issue("agent", "demo")
        laptop = {"DREAMING_URL": service.url, "DREAMING_TOKEN": token, "DREAMING_HOME": str(tmp_path / "laptop")}
        cli.environment |= laptop
        cli("hooks", "install")
        assert not any(token in file.read_text() for file in cli.cwd.rglob("*.json"))
        service.api.kill()
        agents.end("claude-code", "s1", corrected(cli))
        agents.wait_for("s1 waits for the next hook")
        service.api.start()
        service.wait_until_up()
        agents.start("codex", "s2")
        wait_until(lambda: texts(memory), what="the server's dream")
        assert "always use pnpm" in agents.start("codex", "s3")
        assert memory.memories().items[0].given == 1
    assert agents.start("codex", "s4") == "" and "cannot be reached" in agents.log
    assert token not in agents.log and not (tmp_path / "laptop" / "dreaming.db").exists()


def test_a_session_waits_while_the_model_is_down(cli, agents, model, memory):
    cli.environment |= model.environment
    cli("hooks", "install", "claude")
    model.queue, model.lessons = [error(429, retry_after="600")], [lesson(CORRECTION, CORRECTION, turn=2)]
    agents.end("claude-code", "s1", corrected(cli))
    agents.wait_for("s1 waits for the next hook")
    agents.start("claude-code", "s2")
    agents.wait_for("s1 was dreamed")
    assert texts(memory) == [CORRECTION]


def test_a_transcript_that_lags_its_hook_is_not_missed(cli, agents, memory, user_home):
    cli("hooks", "install")
    agents.end("codex", "c1", None)
    file = user_home / ".codex/sessions/2026/03/03/rollout-2026-03-03T09-00-00-c1.jsonl"
    write(file, codex_session("c1", cli.cwd, "Add a date picker."))
    agents.wait_for("c1 was dreamed")
    write(file, file.read_text() + codex_session("c1", cli.cwd, CORRECTION).partition("\n")[2])
    agents.start("gemini-cli", "g1")
    assert wait_until(lambda: texts(memory)) == [CORRECTION]


def test_a_session_that_never_ends_is_dreamed_once_it_is_idle(cli, agents, memory):
    cli("hooks", "install")
    agents.start("claude-code", "s1", corrected(cli))
    agents.settle()
    assert texts(memory) == []
    agents.environment["DREAMING_IDLE_HOURS"] = "0.0001"
    agents.start("codex", "s2")
    agents.wait_for("s1 was dreamed")
    assert texts(memory) == [CORRECTION]


def test_with_no_server_the_first_hook_after_the_scheduled_time_runs_one_night(cli, agents, memory):
    def nights():
        agents.start("codex", "s1")
        agents.settle()
        with memory.read() as db:
            return db.scalar(select(func.count()).select_from(RunRow).filter_by(kind="nightly"))

    def let_a_day_pass():
        with memory.runtime.store.write() as db:
            for run in db.scalars(select(RunRow)):
                run.at -= timedelta(days=1)

    cli.environment["DREAMING_SCHEDULE"] = f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"
    cli("hooks", "install")
    memory.remember("Prices are kept in cents.")
    assert nights() == 0
    let_a_day_pass()
    assert [nights(), nights()] == [1, 1]
    let_a_day_pass()
    assert nights() == 2


def test_a_crash_in_the_background_is_shown_and_holds_up_no_other_session(cli, agents, memory, monkeypatch):
    def read_or_crash(path):
        return read_file(path) if path.stem == "s2" else __import__("a_module_that_is_missing")

    def told():
        return json.loads(agents.run("codex", "SessionStart", '{"session_id": "s3"}'))["systemMessage"]

    cli("hooks", "install")
    monkeypatch.setattr(os, "environ", agents.environment)
    monkeypatch.setattr("dreaming.transcripts.read.read_file", read_or_crash)
    for name in ("s1", "s2"):
        agents.post.note({"agent": "codex", "session_id": name, "transcript": str(corrected(cli, name)), "ended": True})
    drain(agents.post)
    assert texts(memory) == [CORRECTION] and "a_module_that_is_missing" in agents.log
    assert "not dreamed: 1" in cli("doctor", exit=1).stdout
    assert "s1 waits for the next hook: Dreaming failed with ModuleNotFoundError" in told()
    agents.settle()

    monkeypatch.setattr("dreaming.hooks.background.spooled_sessions", None)
    drain(agents.post)
    assert "background stopped: Dreaming failed with TypeError" in told()


def test_a_hook_never_breaks_its_agent(cli, agents):
    cli("hooks", "install")
    for stdin in ("", "[1]", '{"session_id": 7}'):
        assert agents.run("codex", "SessionStart", stdin) == agents.run("codex", "SessionEnd", stdin) == ""
    assert agents.log.count("session_id") == 6
    write(cli.home / "dreaming.db", "not a database" * 100)
    write(agents.post.spool / "0.json", "{")
    assert agents.start("codex", "s1") == ""
    agents.wait_for("0.json is damaged")
    assert "dreaming.db cannot be used" in agents.log and "Traceback" not in agents.log


def test_the_end_hook_loads_only_the_standard_library_and_the_start_hook_no_orm(cli, agents, memory):
    cli("hooks", "install")
    agents.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    with FileLock(agents.post.folder / "waiting.lock"):
        loaded = agents.imports("codex", "SessionEnd"), agents.imports("codex", "SessionStart")
    assert "dreaming" in loaded[0] and not loaded[0] & {"platformdirs", "filelock"}
    assert not (loaded[0] | loaded[1]) & {"typer", "pydantic", "sqlalchemy", "numpy"}
    agents.post.profile.unlink()


def test_a_saved_token_never_goes_to_another_server(agents, monkeypatch):
    post = agents.post
    save(post.profile, {"variables": {"DREAMING_URL": "http://a.test", "DREAMING_TOKEN": "for-a"}})
    monkeypatch.delenv("DREAMING_TOKEN", raising=False)
    monkeypatch.setenv("DREAMING_URL", "http://a.test")
    assert post.load()[1]["DREAMING_TOKEN"] == "for-a"
    monkeypatch.setenv("DREAMING_URL", "http://b.test")
    assert "DREAMING_TOKEN" not in post.load()[1]
