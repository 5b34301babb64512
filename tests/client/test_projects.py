"""A project follows its repository, and never joins two that have nothing to do with each other."""

import shutil

import pytest

from dreaming import Dreaming, Worklog
from dreaming.client.local import Local
from dreaming.client.projects import merge_in_store
from dreaming.errors import BadInput, Forbidden, NotFound
from dreaming.places import auto_memory_of
from dreaming.scope import Scope
from dreaming.store.tables import TABLES
from dreaming.transcripts.model import Role, Transcript, Turn
from tests.hooks.conftest import claude_session, write
from tests.support.checkout import Checkout
from tests.support.command import agent_folders

RULE = "Always keep weights in grams."
MILL, FORK = "git@code.example.test:farm/mill.git", "git@code.example.test:ana/mill.git"


@pytest.fixture
def mill(tmp_path):
    return Checkout(tmp_path / "mill")


@pytest.mark.parametrize(
    ("before", "steps"),
    [
        (MILL, [("set-url", "origin", "git@code.example.test:farm/granary.git")]),
        (MILL, [("rename", "origin", "upstream"), ("add", "origin", FORK)]),
        (MILL, [("remove", "origin")]),
        (None, [("add", "origin", MILL)]),
    ],
    ids=["rename", "fork", "no remote", "first remote"],
)
def test_memory_outlasts_a_change_of_remote_and_the_person_is_told_once(run, mill, before, steps):
    if before:
        mill.git("remote", "add", "origin", before)
    run("remember", RULE, cwd=mill.folder)
    for step in steps:
        mill.git("remote", *step)
    first, second = (run("recall", cwd=mill.folder) for _ in range(2))
    assert RULE in first.stdout and RULE in second.stdout
    assert "dreaming projects merge" in first.stderr and second.stderr == ""


def test_a_project_with_no_memory_takes_its_first_remotes_name(run, mill):
    run("list", cwd=mill.folder)
    mill.git("remote", "add", "origin", MILL)
    assert run.json("remember", RULE, cwd=mill.folder)["project"] == "code.example.test/farm/mill"


def test_a_new_clone_of_a_fork_finds_the_upstream_project(run, mill):
    run("remember", RULE, "--project", "code.example.test/farm/mill")
    mill.git("remote", "add", "origin", FORK)
    mill.git("remote", "add", "upstream", MILL)
    assert RULE in run("recall", cwd=mill.folder).stdout


def test_a_moved_repository_keeps_its_memory_and_a_copy_does_not(run, mill, tmp_path):
    run("remember", RULE, cwd=mill.folder)
    assert RULE not in run("recall", cwd=shutil.copytree(mill.folder, tmp_path / "bakery")).stdout
    assert RULE in run("recall", cwd=mill.folder.rename(tmp_path / "granary")).stdout


@pytest.mark.parametrize("make", [Checkout, lambda folder: folder.mkdir()], ids=["git", "plain"])
def test_two_folders_of_one_name_share_nothing_until_a_person_says_so(run, tmp_path, make):
    one, other = tmp_path / "oak" / "site", tmp_path / "elm" / "site"
    for folder in (one, other):
        folder.parent.mkdir()
        make(folder)
    assert run.json("remember", RULE, cwd=one)["project"] == "site"
    answer = run("recall", cwd=other)
    assert RULE not in answer.stdout and "dreaming projects use site" in answer.stderr
    run("projects", "use", "site", cwd=other)
    assert RULE in run("recall", cwd=other).stdout


def test_an_empty_brief_names_the_projects_that_have_memory(run, mill):
    run("remember", RULE, "--project", "old-mill")
    assert "has memory for: old-mill" in run("recall", cwd=mill.folder).stderr


def test_sessions_from_folders_that_are_gone_reach_the_repository_or_are_said_not_to(run, mill, tmp_path):
    mill.commit({"a": "a"})
    mill.git("worktree", "add", "-q", "../known")
    run("list", cwd=tmp_path / "known")
    mill.git("worktree", "remove", "../known")
    folders = [mill.folder / "gone" / "src", tmp_path / "known" / "src", tmp_path / "unheard-of"]
    for number, folder in enumerate(folders):
        write(tmp_path / "past" / f"{number}.jsonl", claude_session(f"s{number}", folder, f"Task {number}."))
    warned = run("dream", tmp_path / "past", cwd=mill.folder).stderr
    assert {one["name"]: one["sessions"] for one in run.json("projects", "list")} == {"mill": 2, "unheard-of": 1}
    assert warned.count("Cannot tell") == 1 and "projects merge unheard-of" in warned


def test_a_merge_keeps_every_row_and_the_old_name_leads_to_the_new(database_url, memory):
    old = Local(memory.runtime, Scope("old"), "tester")
    for local, rule in ((old, RULE), (memory, "Never deploy on a Friday.")):
        local.dream(local.receive(Transcript("1", "messages", (Turn(Role.HUMAN, rule),), named=True))[0])
        local.checkpoint(Worklog(goal=rule), session_id="open")
        local.remember(f"The {local.project} tracker is on floor {len(rule)}.")
    edit = old.edit(old.memories().items[-1].id, "The old tracker is retired.")
    assert memory.recall("tracker").memories

    def rows():
        with memory.runtime.store.read() as db:
            return {table.name: db.query(table).count() for table in TABLES}

    before, texts = rows(), {one.text for local in (old, memory) for one in local.memories().items}
    merge_in_store(memory.runtime, "old", "demo", "tester")
    assert rows() == before | {"projects": 1, "project_aliases": 1, "runs": before["runs"] + 1}
    by_old_name = Local(memory.runtime, Scope("old"), "tester")
    assert {one.text for one in by_old_name.memories().items} == texts
    assert edit.text in memory.recall("retired tracker").text
    memory.undo(edit.id)
    memory.purge(session_id="1")
    [left] = ids_of_sessions(memory)
    assert [change.text for change in memory.session(left).changes] == [RULE]
    for source, error in (("old", BadInput), ("demo", BadInput), ("nowhere", NotFound)):
        with pytest.raises(error):
            merge_in_store(memory.runtime, source, "demo", "tester")


def ids_of_sessions(memory):
    with memory.runtime.store.read() as db:
        return [row.id for table in TABLES if table.name == "sessions" for row in db.query(table)]


def test_on_a_server_a_token_follows_a_rename_but_gains_no_other_project(run, service, project):
    run.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
    run("remember", RULE, "--project", project)
    run("remember", "The other team's rule.", "--project", f"{project} other")
    teammate = Dreaming(project, url=service.url, token=service.issue("agent", project))
    run("projects", "merge", project, f"{project} renamed")
    assert RULE in teammate.recall().text
    run("projects", "merge", project + " renamed", f"{project} other", exit=1)
    run("projects", "merge", project + " renamed", f"{project} other", "--yes")
    with pytest.raises(Forbidden):
        teammate.recall()


def test_auto_memory_that_another_repository_shares_is_not_imported(run, tmp_path, monkeypatch):
    run.environment |= agent_folders(tmp_path / "user")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", run.environment["CLAUDE_CONFIG_DIR"])
    rye, oats = (Checkout(tmp_path / name).folder for name in ("рожь", "овёс"))
    notes = auto_memory_of(rye)
    assert notes == auto_memory_of(oats)
    write(notes / "MEMORY.md", "- The rye is milled on Mondays.\n")
    write(notes.parent / "s.jsonl", claude_session("s", rye, "Hello."))
    assert "was not imported" in run("sync", ".", cwd=oats).stderr
    assert run.json("list", cwd=oats) == []
    run("sync", ".", cwd=rye)
    assert "Mondays" in run("list", cwd=rye).stdout
