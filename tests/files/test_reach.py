"""Memories reach the files that each agent loads, and the start hook does not say them again."""

import pytest

from dreaming.hooks.repeats import shortened
from tests.support.memories import plant
from tests.support.sessions import texts

STYLE, FACT = "Use tabs in Go templates.", "The staging database listens on port 6543."
END = "<!-- dreaming:end -->"


@pytest.fixture(autouse=True)
def remembered(memory):
    return [memory.remember(text).memory_id for text in (STYLE, FACT)]


@pytest.mark.parametrize(
    ("files", "copies"),
    [
        ({}, ["GEMINI.md"]),
        ({"CLAUDE.md": "# Notes\n"}, ["CLAUDE.md", "GEMINI.md"]),
        ({".claude/CLAUDE.md": "# Notes\n"}, [".claude/CLAUDE.md", "GEMINI.md"]),
        ({"CLAUDE.md": "See @AGENTS.md\n", "GEMINI.md": "@./SKILLS.md\n"}, []),
        ({"CLAUDE.md": "Write `@AGENTS.md` to import it.\n"}, ["CLAUDE.md", "GEMINI.md"]),
        ({".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, []),
        ({"AGENTS.override.md": "# Mine\n"}, ["AGENTS.override.md", "GEMINI.md"]),
        ({".github/copilot-instructions.md": "# Notes\n"}, [".github/copilot-instructions.md", "GEMINI.md"]),
    ],
)
def test_a_file_that_stands_in_for_agents_md_gets_a_copy_unless_it_imports_one(place, files, copies):
    for name, text in files.items():
        place[name] = text
    place.sync()
    assert place.holding(STYLE) == sorted(["AGENTS.md", "SKILLS.md", *copies])
    assert all(place[name].startswith(text) for name, text in files.items())
    again = place.sync()
    assert (again.changes, again.written) == ([], [])


def test_a_file_that_other_repositories_share_gets_no_copy(place, tmp_path):
    (shared := tmp_path / "mine.md").write_text("# Mine\n")
    (place.path / "CLAUDE.md").symlink_to(shared)
    assert "CLAUDE.md is a link" in place.sync().notes[0] and shared.read_text() == "# Mine\n"


@pytest.mark.parametrize("names", [["AGENTS.md"], ["GEMINI.md"], ["AGENTS.md", "GEMINI.md", "MEMORY.md"]])
def test_a_line_is_edited_or_deleted_in_any_of_its_files(place, names):
    place.sync()
    for name in names:
        place.replace(name, "6543", "7654")
    assert place.did() == [("edit", "applied")] and place.holding("6543") == []
    for name in names:
        place.delete_lines(name, "7654")
    assert place.did() == [("forget", "applied")] and place.holding("7654") == []


def test_a_line_that_is_moved_beside_its_copy_is_not_forgotten(place, memory):
    place.sync()
    [row] = [row for row in place["MEMORY.md"].splitlines(keepends=True) if FACT in row]
    place.delete_lines("MEMORY.md", FACT)
    place.replace("AGENTS.md", END, row + END)
    assert place.did() == [] and texts(memory) == [STYLE, FACT]


@pytest.mark.parametrize("limit", ["trial", "branch", "until"])
def test_what_is_unconfirmed_or_passing_goes_into_no_file(place, memory, limit):
    value = {"trial": True, "branch": "next", "until": memory.runtime.clock().replace(year=2999)}[limit]
    plant(memory, "Never deploy the heron.", **{limit: value})
    plant(memory, "The heron needs water.", tier="warm", triggers=[{"on": "path", "text": "*.sql"}], **{limit: value})
    place.sync()
    assert place.holding("heron") == []


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "pi", "opencode"])
def test_the_brief_keeps_only_what_the_files_do_not_say(place, memory, remembered, agent):
    def brief(**payload):
        return shortened(memory.recall().text, agent, {"cwd": str(place.path)} | payload)[0]

    memory.remember("Never mail @all.\nAsk <!-- first -->.")
    assert brief() == memory.recall().text
    place.sync()
    assert brief() == "" and brief(agent_type="Explore") == memory.recall().text
    memory.edit(remembered[0], "Use tabs in Go templates. Version 9 at least.")
    memory.remember("Refunds go through the ledger.")
    assert "Version 9" in brief() and "Refunds" in brief() and FACT not in brief()
