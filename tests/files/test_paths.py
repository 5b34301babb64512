"""Rules for some paths, written and imported."""

import pytest
import yaml

from dreaming.files.rules import CLAUDE, COPILOT, CURSOR
from tests.support.checkout import Checkout
from tests.support.memories import plant
from tests.support.sessions import texts

RULE, VITEST, JEST = "Migrations must be reversible.", "Use vitest for tests.", "Use jest for tests."
END = "<!-- dreaming:end -->"


def for_path(memory, text, glob):
    return plant(memory, text, tier="warm", triggers=[{"on": "path", "text": glob}])


def told(memory, path):
    return memory.remind("edit", path, session_id=path).text


def limits(memory):
    return {(one.text, one.folder) for one in memory.memories().items}


@pytest.mark.parametrize(
    ("sign", "fields"),
    [
        ("CLAUDE.md", {"paths": ["db/**/*.py", "db/**/*.sql"]}),
        (".cursor/mcp.json", {"globs": "db/**/*.py,db/**/*.sql", "alwaysApply": False}),
        (".github/copilot-instructions.md", {"applyTo": "db/**/*.py,db/**/*.sql"}),
    ],
)
def test_a_rule_file_is_written_only_for_an_agent_in_use_and_goes_with_its_rule(place, memory, sign, fields):
    place[sign] = place["db/schema.sql"] = "\n"
    before, name = place.files(), for_path(memory, RULE, "db/**/*.{sql,py}")
    place.sync()
    [file] = place.holding(RULE)
    assert yaml.safe_load(place[file].split("---\n")[1]) == fields
    again = place.sync()
    assert (again.changes, again.written) == ([], [])
    memory.mark(name, "forget")
    place.sync()
    assert place.files() == before


@pytest.mark.parametrize(
    ("limit", "file", "paths"),
    [
        ({"folder": "web"}, "web/AGENTS.md", "web/**"),
        ({"folder": "web", "tier": "warm", "triggers": ["*.ts"]}, "web/AGENTS.md", "web/**/*.ts"),
        ({"tier": "warm", "triggers": ["web/db"]}, "web/db/AGENTS.md", "web/db/**"),
        ({"tier": "warm", "triggers": ["db/*.sql"]}, "AGENTS.md", "**/db/*.sql"),
        ({"tier": "warm", "triggers": ["*.sql"]}, "AGENTS.md", "**/*.sql"),
        ({"tier": "warm", "triggers": ["../elsewhere/**"]}, "AGENTS.md", "../elsewhere/**"),
        ({"tier": "warm", "triggers": ["dist/"]}, "AGENTS.md", "dist/**"),
    ],
)
def test_without_rule_files_it_goes_to_the_folder_that_holds_the_paths(place, memory, limit, file, paths):
    Checkout(place.path).commit({".gitignore": "dist\n", "web/db/schema.sql": ""})
    place["dist/app.js"] = ""
    plant(memory, RULE, **limit | {"triggers": [{"on": "path", "text": one} for one in limit.get("triggers", ())]})
    place.sync()
    assert place.holding(RULE) == [file] and f"## For `{paths}`\n\n- {RULE}" in place[file]
    assert place.sync().written == []


@pytest.mark.parametrize(
    ("own", "glob", "has_rule_file"),
    [
        ({}, "db/*.sql", False),
        ({}, "*.sql", False),
        ({"db/CLAUDE.md": "# Data\n"}, "db/*.sql", True),
        ({"CLAUDE.md": "# Demo\n"}, "*.sql", True),
        ({"CLAUDE.md": "@AGENTS.md\n"}, "*.sql", False),
        ({"CLAUDE.md": "@AGENTS.md\n"}, "db/*.sql", True),
    ],
)
def test_claude_code_gets_a_rule_file_only_where_it_does_not_load_agents_md(place, memory, own, glob, has_rule_file):
    for name, text in ({"AGENTS.md": "# Demo\n", ".claude/settings.json": "{}", "db/one.sql": ""} | own).items():
        place[name] = text
    for_path(memory, RULE, glob)
    place.sync()
    *rule_files, agents = place.holding(RULE)
    assert agents.endswith("AGENTS.md") and len(rule_files) == has_rule_file


def test_a_rule_file_is_read_back_and_a_persons_text_in_it_is_kept(place, memory):
    place["CLAUDE.md"] = "\n"
    for_path(memory, RULE, "db/**")
    place.sync()
    [file] = place.holding(RULE)
    place.replace(file, END, f"- Name every index.\n{END}")
    place[file] += "Mine: keep seeds small.  "
    place.delete_lines(file, RULE)
    assert sorted(place.did()) == [("add", "applied"), ("add", "applied"), ("forget", "applied")]
    assert limits(memory) == {("Name every index.", "db"), ("Mine: keep seeds small.", "db")}
    assert place.holding("every index") == [file] and place[file].endswith(f"{END}\nMine: keep seeds small.  ")


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("{}/AGENTS.md", ""),
        ("{}/CLAUDE.md", ""),
        ("{}/.cursor/rules/tests.mdc", "---\nalwaysApply: true\n---\n"),
        (".claude/rules/tests/{}.md", '---\npaths:\n  - "{}/**"\n---\n'),
        (".cursor/rules/{}.mdc", "---\ndescription: Tests\nglobs: {}/**/*\nalwaysApply: false\n---\n"),
        (".github/instructions/{}.instructions.md", "---\napplyTo: '{}/**'\n---\n"),
    ],
)
def test_rules_for_different_folders_are_no_conflict_by_day_or_night(place, memory, name, head):
    for folder, rule in (("web", VITEST), ("api", JEST)):
        place[name.format(folder)] = f"{head.format(folder)}- {rule}\n- {RULE}\n"
    synced = place.sync()
    assert [(one.op, one.state) for one in synced.changes] == [("add", "applied")] * 4 and synced.written == []
    assert limits(memory) == {(VITEST, "web"), (RULE, "web"), (JEST, "api"), (RULE, "api")}
    assert memory.nightly().changes == [] and place.did() == []
    assert VITEST in told(memory, "web/a.ts") and VITEST not in told(memory, "api/a.ts")


def test_rules_for_different_kinds_of_file_are_no_conflict_and_follow_their_paths(place, memory):
    place[".cursor/rules/py.mdc"] = "---\nglobs: *.py, *.pyi\n---\nAlways indent with 4 spaces.\n"
    place[".cursor/rules/js.mdc"] = "---\nglobs: *.js\n---\nAlways indent with 2 spaces.\n"
    assert place.did() == [("add", "applied")] * 2 and memory.nightly().changes == []
    place.replace(".cursor/rules/js.mdc", "*.js", "*.ts")
    assert place.did() == [("edit", "applied")]
    assert "2 spaces" in told(memory, "a.ts") and "4 spaces" in told(memory, "b/a.pyi") and not told(memory, "a.js")


@pytest.mark.parametrize(
    ("form", "fields", "paths"),
    [
        (CLAUDE, 'paths: ["a/*.{ts,js}", b/]', ("a/*.js", "a/*.ts", "b/**")),
        (CLAUDE, "# Scope\npaths:\n- './a/*' # the app\n- \"b/*\"\n- '!b/x'\nname: c", ("a/*", "b/*")),
        (CLAUDE, 'paths: "a/*", "b/*"', ("a/*", "b/*")),
        (CURSOR, "description:\nglobs:\nalwaysApply: false", ()),
        (CURSOR, "globs: *.ts\nalwaysApply: true", ()),
        (COPILOT, 'applyTo: "**"', ()),
    ],
)
@pytest.mark.parametrize("eol", ["\n", "\r\n"])
def test_front_matter_as_people_write_it(form, fields, paths, eol):
    assert form.paths_of(f"---\n{fields}\n---\nText.\n".replace("\n", eol)) == paths


def test_other_peoples_code_and_other_repositories_are_not_imported(place, memory):
    Checkout(place.path).commit({".gitignore": "build/\n"})
    place["inner/.git"] = "gitdir: elsewhere\n"
    for folder in ("build", "web/node_modules/left-pad", "vendor/lib", "inner", ".venv"):
        place[f"{folder}/AGENTS.md"] = f"- {JEST}\n"
    assert place.did() == [] and texts(memory) == []
