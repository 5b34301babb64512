import json
import shutil
from contextlib import closing

import pytest

from dreaming.client.local import Local
from dreaming.client.preview import DryRun
from dreaming.client.sync import sync
from dreaming.files.folder import Folder
from dreaming.files.passages import passages
from dreaming.places import auto_memory_of
from dreaming.transcripts.read import read_file
from tests.files.conftest import Place
from tests.support.checkout import Checkout
from tests.support.model import error, pairs_in
from tests.support.sessions import assistant, dream, human, session, texts

NOTES = """# CLAUDE.md

This file provides guidance to coding agents when working with this repository.

## Contents
- Conventions

## Conventions
- [Windows](#windows)
- Always use **pnpm**, never npm.
<!-- - Use yarn. -->

## Never
- Rewrite published history

## Windows
- Run the tests with `--serial`.

Start the emulator like this:

```sh
make emulator
```

## Example

```js
const answer = 42
```

## Releasing
1. Bump the version.
2. Push the tag.

## Owners

| Folder | Team |
|---|---|
| `billing/` | Payments |
"""
INVOICES, RELAY, LOGS = ("Invoices are kept for ten years.", "The mail relay is in Dublin.", "Logs are rotated daily.")
TOPIC = "---\nname: feedback_clock\ntype: {}\n---\nNever read the clock in a test.\n\n**Why:** It failed at midnight.\n"


def bullets(*items):
    return "".join(f"- {item}\n" for item in items)


def test_passages_stand_alone_and_scaffolding_is_skipped():
    assert [one.text for one in passages(NOTES)] == [
        "Always use pnpm, never npm.",
        "Never: Rewrite published history",
        "Windows: Run the tests with `--serial`.",
        "Windows: Start the emulator like this: `make emulator`",
        "Releasing: 1. Bump the version. 2. Push the tag.",
        "Owners: Folder: `billing/`; Team: Payments",
    ]


@pytest.mark.parametrize("bullet", ["• ", "•\t", "•", "◦ ", "-\xa0", "*\u202f", "•\xa0", "  • "])
def test_a_word_processors_bullets_read_like_markdowns(place, memory, bullet):
    typed = "".join(f"{bullet}{item}\n" for item in (INVOICES, RELAY))
    assert [one.text for one in passages(f"##\xa0Notes\n{typed}")] == [INVOICES, RELAY]
    memory.remember(LOGS)
    place.sync()
    place.replace("AGENTS.md", "<!-- dreaming:end", f"{typed}<!-- dreaming:end")
    place.sync()
    assert sorted(texts(memory)) == [INVOICES, LOGS, RELAY]
    place["2026-02-03.md"] = f"# 2026-02-03\n{typed.replace('  ', '')}"
    assert len(read_file(place.path / "2026-02-03.md")[0].turns) == 2


def test_the_model_judges_an_import_against_memory(place, memory, model):
    known = memory.remember("Invoices must be retained for a decade.").memory_id
    place["CLAUDE.md"], model.relation = bullets("Invoices are retained for a decade, as the law demands."), "distinct"
    assert place.did() == [("add", "applied")]
    assert [pair["old"] for pair in pairs_in(model.requests[-1])] == [memory.memory(known).text]
    place["AGENTS.md"], model.relation = bullets("Invoices must not be retained past a year."), "conflict"
    assert place.did() == [("add", "applied"), ("supersede", "pending")]
    asked = len(model.requests)
    assert place.did() == [] and len(model.requests) == asked


def test_an_import_goes_through_when_the_model_refuses(place, memory, model):
    memory.remember(RELAY)
    place["CLAUDE.md"], model.queue = bullets("The mail relay needs a password."), [error(401, "bad key")]
    synced = place.sync()
    assert len(texts(memory)) == 2 and "compared without the model" in synced.notes[0]


def test_an_import_is_hand_written_costs_no_call_and_is_not_learned_again(place, memory, model):
    place["CLAUDE.md"] = NOTES
    synced = place.sync()
    entries = memory.memories().items
    assert len(entries) == 6 and synced.written == [] and model.requests == []
    assert {(one.handwritten, one.signal, one.evidence[0].session_id) for one in entries} == {(True, "file", "file")}
    assert place.did() == []
    assert memory.remember("Always use pnpm, never npm.").op == "reinforce"


def test_lines_of_one_file_raise_no_doubts_by_day_or_night(place, memory):
    place["AGENTS.md"] = bullets(
        "Run the unit tests before you commit.", "Run the tests before you push.", "Run all tests before a commit."
    )
    assert place.did() == [("add", "applied")] * 3
    assert memory.nightly().changes == []


def test_an_import_does_not_overturn_what_a_person_said(place, memory):
    memory.remember("Use pnpm, not npm.")
    place["CLAUDE.md"] = bullets("Use npm, not pnpm.")
    assert place.did() == [("add", "applied"), ("supersede", "pending")]


def test_secrets_and_undecodable_lines_are_not_imported(place, memory):
    token = "ghp_" + "aB3dE6gH9" * 4
    (place.path / "MEMORY.md").write_bytes(bullets(f"The bot pushes with {token}.", "Café is free.").encode("latin-1"))
    assert "not all UTF-8" in place.sync().notes[0]
    assert len(texts(memory)) == 1 and token not in str(memory.memories())


def test_an_entry_follows_its_line(database_url, place, memory):
    place["CLAUDE.md"] = bullets(INVOICES, RELAY, LOGS)
    first = place.sync().changes[0].memory_id
    place["CLAUDE.md"] = bullets("Invoices are kept for seven years.", RELAY)
    assert place.did() == [("edit", "applied"), ("archive", "applied")]
    assert memory.memory(first).text == "Invoices are kept for seven years."
    place["CLAUDE.md"], place["AGENTS.md"] = (bullets(LOGS, "Invoices are kept for seven years."), bullets(RELAY))
    assert place.did() == [("restore", "applied")]
    (place.path / "CLAUDE.md").unlink()
    assert place.did() == [] and len(texts(memory)) == 3


def test_what_a_person_did_to_an_imported_entry_stands(place, memory):
    place["CLAUDE.md"] = bullets(INVOICES, RELAY, LOGS)
    first, second, _ = place.sync().changes
    memory.mark(first.memory_id, "forget")
    memory.edit(second.memory_id, "The mail relay is in Cork.")
    assert place.did() == []
    place["CLAUDE.md"] = bullets(INVOICES, LOGS)
    assert place.did() == [("archive", "pending")]


def test_an_old_copy_without_git_only_asks(place, memory):
    for items in ([INVOICES], [INVOICES, RELAY], [INVOICES]):
        place["CLAUDE.md"] = bullets(*items)
        did = place.did()
    assert did == [("archive", "pending")] and texts(memory) == [INVOICES, RELAY]


def test_old_commits_and_old_clones_change_nothing_but_a_revert_does(place, memory, tmp_path):
    repo = Checkout(place.path)
    repo.commit({"CLAUDE.md": bullets("Invoices are kept for two years.", LOGS)})
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    repo.commit({"CLAUDE.md": bullets(INVOICES, LOGS)})
    place.sync()
    repo.commit({"CLAUDE.md": bullets(INVOICES, LOGS, RELAY)})
    place.sync()
    assert Place(tmp_path / "clone", memory).did() == []
    for commit in ("HEAD~2", "-"):
        repo.git("checkout", "-q", commit)
        assert place.did() == [] and texts(memory) == [INVOICES, LOGS, RELAY]
    repo.git("revert", "--no-edit", "HEAD")
    assert place.did() == [("archive", "applied")]


def test_the_repositorys_auto_memory_is_imported_and_never_written(place, open_memory):
    memory = open_memory(user="kim")
    auto = Place(auto_memory_of(place.path), memory)
    auto["MEMORY.md"], auto["clock.md"] = "- [Clock](clock.md) - about tests\n", TOPIC.format("user")
    before = auto.files()
    place.sync(memory)
    [entry] = memory.memories().items
    assert (entry.text, entry.reason, entry.user) == (
        "Never read the clock in a test.",
        "It failed at midnight.",
        "kim",
    )
    assert auto.files() == before


def test_private_notes_take_nothing_from_the_team(place, memory):
    memory.remember(RELAY)
    auto = Place(auto_memory_of(place.path), memory)
    auto["MEMORY.md"] = bullets(RELAY, LOGS)
    place.sync()
    auto["MEMORY.md"] = bullets(LOGS)
    assert place.did() == [("archive", "pending")] and RELAY in place["MEMORY.md"]


def test_two_people_may_have_the_same_personal_line(tmp_path, open_memory):
    for user in ("kim", "lee"):
        own = Place(tmp_path / user, open_memory(user=user))
        own["CLAUDE.local.md"] = bullets("Keep answers short.")
        own.sync()
    assert [entry.user for entry in own.memory.memories().items] == ["kim", "lee"]


def test_personal_notes_need_a_user_in_a_shared_store(place, memory):
    place["CLAUDE.local.md"] = bullets("My sandbox is on port 9001.")
    assert "Set DREAMING_USER" in sync(memory, Folder(place.path), shared=True).notes[0]
    assert texts(memory) == []


def test_an_auto_memory_folder_takes_its_project_from_its_sessions(cli, memory, user_home):
    auto = Place(user_home / ".claude/projects/-elsewhere-demo/memory", memory)
    auto["clock.md"] = TOPIC.format("feedback")
    assert "--project" in cli("sync", auto.path, exit=2).stderr
    (auto.path.parent / "s1.jsonl").write_text('{"type": "user", "cwd": "/elsewhere/demo"}\n')
    dream(memory, session("s1", human("From now on, never touch the billing folder."), assistant("Understood.")))
    assert cli.json("sync", auto.path)["written"] == [str(auto.path / "MEMORY.md")]
    assert "Never read the clock in a test." in texts(memory)


def test_a_daily_log_is_imported_cold_and_dated(place, memory):
    place["memory/2026-02-03.md"] = f"# 2026-02-03\n\n- {RELAY}\n\n## Next steps\n- Ring the landlord today.\n"
    place.sync()
    assert [(one.text, one.tier) for one in memory.memories().items] == [(f"2026-02-03: {RELAY}", "cold")]


@pytest.fixture
def real_folders(corpus):
    return sorted(path for path in (corpus / "memory-files").iterdir() if path.is_dir())


def test_every_real_file_imports_and_keeps_its_text(real_folders, open_memory, tmp_path):
    for source in real_folders:
        memory = open_memory(source.name)
        place = Place(shutil.copytree(source, tmp_path / source.name, copy_function=shutil.copyfile), memory)
        place.path.chmod(0o755)
        memory.remember("Never feed the heron in the car park.")
        memory.remember("The heron lives in the car park on Tuesdays only.", kind="fact")
        before, changes = place.files(), place.sync().changes
        quotes = {" ".join(change.evidence[0].quote.split())[:25] for change in changes}
        for name, data in before.items():
            assert place.files()[name].startswith(data)
            assert any(quote in " ".join(data.decode().split()) for quote in quotes), name
        assert sum(change.state == "pending" for change in changes) <= len(changes) // 15
        assert not any(change.text.startswith(("#", "```", "|", "- ")) for change in changes)
        again = place.sync()
        assert (again.changes, again.written) == ([], [])


def test_no_real_file_is_taken_to_replace_another_projects_lessons(real_folders, corpus, memory, tmp_path):
    for line in (corpus / "history" / "candidates.jsonl").read_text().splitlines():
        memory.remember((one := json.loads(line))["text"], kind=one["kind"])
    held = set(texts(memory))
    assert len(held) > 100
    for source in real_folders:
        with closing(DryRun(memory.runtime)) as scratch:
            copy = Local(scratch.runtime_for(memory.project), memory.scope, "tester")
            place = Place(shutil.copytree(source, tmp_path / source.name, copy_function=shutil.copyfile), copy)
            place.path.chmod(0o755)
            changes = place.sync().changes
            assert changes and [change.text for change in changes if change.op != "add"] == [], source.name
            assert set(texts(copy)) > held
