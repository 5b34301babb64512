from datetime import UTC, datetime

import pytest

from dreaming.repo.survey import survey
from tests.support.checkout import Checkout
from tests.support.sessions import START, texts


@pytest.fixture
def repo(tmp_path):
    return Checkout(tmp_path / "repo")


def night(memory, folder):
    changes = memory.nightly(facts=survey(folder, datetime.now(UTC))).changes
    return [(one.op, one.state) for one in changes]


@pytest.mark.parametrize(
    ("file", "before", "after", "advice"),
    [
        ("scripts/seed.sh", "seed", None, "Seed the database with scripts/seed.sh."),
        ("legacy/api/v1.py", "api", None, "The old handlers live in `legacy/api/`."),
        ("src/limits.py", "limits", None, "Rate limits are set in `limits.py`."),
        ("package.json", '{"scripts": {"e2e": "x"}}', '{"scripts": {}}', "Check the flows with `pnpm run e2e`."),
        ("Makefile", "lint:\n\tx\nall:\n", "all:\n", "Run make lint before pushing."),
        ("justfile", "serve port:\n  x\n", "", "Start the site with `just serve 80`."),
        ("pyproject.toml", '[project]\ndependencies = ["arrow>=1"]', "[project]", "Parse dates with `arrow`."),
        ("Cargo.toml", '[dependencies]\nanyhow = "1"', "", "Wrap errors with `anyhow`."),
    ],
)
def test_what_existed_and_is_gone_makes_an_entry_stale(memory, repo, file, before, after, advice):
    repo.commit({file: before, "README.md": "x"})
    memory.remember(advice)
    assert night(memory, repo.folder) == []
    repo.commit({file: after})
    assert night(memory, repo.folder) == [("archive", "applied")]
    assert texts(memory) == []


def test_a_rename_proposes_the_new_path(memory, repo):
    repo.commit({"conf/app.toml": "a = 1\n" * 9})
    memory.remember("Feature flags are in conf/app.toml.")
    repo.commit({"conf/app.toml": None, "etc/app.toml": "a = 1\n" * 9})
    repo.commit({"etc/app.toml": None, "etc/flags.toml": "a = 1\n" * 9})
    assert (night(memory, repo.folder), night(memory, repo.folder)) == ([("edit", "pending")], [])
    memory.decide(memory.proposals().items[0].id, "approve")
    assert texts(memory) == ["Feature flags are in etc/flags.toml."]


def test_ignored_generated_absent_and_unwanted_things_prove_nothing(memory, repo):
    repo.commit({"local.env": "x", "dist/app.js": "x", "package.json": '{"dependencies": {"moment": "2"}}'})
    for text in ("Keys go in `local.env`.", "Ship dist/app.js.", "Read docs/none.md.", "Never use `moment`."):
        memory.remember(text)
    memory.remember("To check, run `touch ran.txt`.")
    repo.commit({"local.env": None, "dist/app.js": None, ".gitignore": "*.env", "package.json": "{}"})
    assert night(memory, repo.folder) == []
    assert not (repo.folder / "ran.txt").exists()


def test_a_manifest_that_is_broken_just_now_proves_nothing(memory, repo):
    repo.commit({"package.json": '{"scripts": {"e2e": "x"}}'})
    memory.remember("Check the flows with `npm run e2e`.")
    (repo.folder / "package.json").write_text("<<<<<<< HEAD")
    assert night(memory, repo.folder) == []


def test_what_was_gone_before_it_was_named_is_only_asked_about(memory, repo):
    repo.commit({"old.cfg": "x", "README.md": "x"}, at=START)
    repo.commit({"old.cfg": None}, at=START)
    memory.remember("Ports are listed in `old.cfg`.")
    assert night(memory, repo.folder) == [("archive", "pending")]


def test_a_folder_without_git_is_compared_with_earlier_nights(memory, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    (folder / "seed.sh").touch()
    memory.remember("Seed the database with `seed.sh`.")
    memory.configure({"repo": str(folder)})
    assert memory.nightly().changes == []
    (folder / "seed.sh").unlink()
    assert [one.op for one in memory.nightly().changes] == ["archive"]
    folder.rmdir()
    assert "not a folder" in memory.nightly().error


def test_past_the_loss_cap_removals_wait_and_an_undone_night_is_not_done_again(memory, repo, database_url):
    jobs = ["Seed the database", "Draw the logo", "Mail the invoices", "Warm the cache", "Translate menus", "Sign apps"]
    files = {f"tools/{job.split()[0].lower()}.sh": job for job in jobs}
    repo.commit(files)
    kept = [memory.remember(f"{job} with {file}.", pin=job == jobs[0]).text for file, job in files.items()]
    repo.commit(dict.fromkeys(files))
    result = memory.nightly(facts=survey(repo.folder, datetime.now(UTC)))
    states = [one.state for one in result.changes if one.op == "archive"]
    assert states == ["pending", "applied", "applied", "applied", "pending", "pending"]
    assert "loss cap" in result.report
    memory.undo(result.run_id)
    assert (night(memory, repo.folder), texts(memory)) == ([], kept)
