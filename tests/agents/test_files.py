"""What the real agent programs load of a sync, and what they write for us to read."""

import os

import pytest

from dreaming.hooks.agents import AGENTS
from dreaming.hooks.history import sessions_of
from dreaming.transcripts.gather import gather
from tests.agents.model import DONE
from tests.reminders.conftest import cue

STYLE, FACT, LATER = (
    "Use tabs in Go templates.",
    "The staging database listens on port 6543.",
    "Prices are kept in cents.",
)
STEPS = ["echo fine", "echo broken >&2; exit 3"]
SQL, OWN = "Migrations must be reversible.", "Name every index after its table."
FILE_TOOLS = {
    "claude-code": ("Read", "Write", "file_path"),
    "gemini-cli": ("read_file", "write_file", "file_path"),
    "opencode": ("read", "write", "filePath"),
}


@pytest.fixture(autouse=True)
def same_store(box, memory):
    box.environment["DREAMING_HOME"] = memory.runtime.settings.home


@pytest.mark.parametrize(("agent", "own"), [*((agent, "AGENTS.md") for agent in AGENTS), ("claude-code", "CLAUDE.md")])
def test_a_synced_rule_is_sent_once_and_the_session_reads_rightly(box, memory, monkeypatch, agent, own):
    (box.repo / own).write_text("# Demo\n")
    memory.remember(STYLE)
    memory.remember(FACT)
    box.dreaming("sync")
    first, *_ = box.run(agent, "Mend the build.", STEPS)
    assert (first.count(STYLE), first.count(FACT)) == (1, 1)

    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", {"HOME": str(box.home), "PATH": os.environ["PATH"]})
        [found] = gather(sessions_of(box.repo))
    turns = [turn for turn in found.transcript.turns if turn.role != "injected"]
    assert [(turn.role, turn.call.input if turn.call else turn.text, turn.failed) for turn in turns] == [
        ("human", '"Mend the build."' if agent == "opencode" else "Mend the build.", False),
        ("tool", STEPS[0], False),
        ("tool", STEPS[1], True),
        ("assistant", DONE, False),
    ]
    assert found.transcript.warnings == () and "untrusted" not in turns[2].text
    assert not any(STYLE in turn.text for turn in found.transcript.turns)

    memory.remember(LATER)
    box.dreaming("hooks", "install", agent)
    [request] = box.run(agent, "Carry on.")
    assert [request.count(text) for text in (STYLE, FACT, LATER)] == [1, 1, 1]


@pytest.mark.parametrize("hooks", [False, True])
@pytest.mark.parametrize(
    ("agent", "own"),
    [
        ("claude-code", "CLAUDE.md"),
        ("claude-code", "AGENTS.md"),
        ("gemini-cli", "GEMINI.md"),
        ("opencode", "AGENTS.md"),
    ],
)
def test_a_rule_for_some_paths_is_sent_once_when_such_a_file_is_touched(box, memory, agent, own, hooks):
    (box.repo / ".claude").mkdir()
    (box.repo / own).write_text("# Demo\n")
    (box.repo / "db").mkdir()
    (box.repo / "db" / own).write_text(f"- {OWN}\n")
    (file := box.repo / "db" / "one.sql").write_text("select 1;\n")
    cue(memory, SQL, "path", "db/*.sql")
    box.dreaming("sync")
    if hooks:
        box.dreaming("hooks", "install", agent)
    read, write, path = FILE_TOOLS[agent]
    steps = [(read, {path: str(file)}), (write, {path: str(file), "content": "select 2;\n"})]
    requests = box.run(agent, "Mend the query.", steps)
    assert file.read_text() == "select 2;\n"
    assert [one.count(SQL) for one in requests] == [one.count(OWN) for one in requests] == [0, 1, 1]
