import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from dreaming.errors import BadInput, Unavailable
from dreaming.scope import project_of
from dreaming.store.base import Row
from tests.support.command import COMMAND


def test_the_migrations_make_exactly_the_tables_that_the_code_uses(memory, database_url):
    with memory.runtime.store.read() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), Row.metadata) == []


def test_processes_that_start_together_make_one_store(cli, database_url):
    environment = cli.environment | {"DREAMING_DATABASE_URL": database_url}
    with ThreadPoolExecutor(3) as pool:
        done = pool.map(lambda _: subprocess.run([*COMMAND, "list"], env=environment, capture_output=True), range(3))
    assert [one.returncode for one in done] == [0, 0, 0]


def test_a_store_from_a_newer_release_is_refused(memory, open_memory):
    with memory.runtime.store.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(BadInput, match="newer Dreaming"):
        open_memory()


def test_a_damaged_store_is_named(open_memory, tmp_path):
    (tmp_path / "broken.db").write_text("This is not a database. " * 50)
    with pytest.raises(Unavailable, match=r"broken\.db"):
        open_memory(database_url=f"sqlite:///{tmp_path / 'broken.db'}")


@pytest.mark.parametrize(
    "remote",
    ["git@host.test:Team/App.git", "https://me:key@host.test/team/app", "ssh://git@host.test:2222/team/app.git/"],
)
def test_clones_agree_on_their_project(remote, tmp_path):
    assert project_of(tmp_path / "elsewhere", remote) == "host.test/team/app"


def test_a_folder_of_another_machine_names_its_project():
    assert project_of(r"C:\Users\me\app") == project_of("/made-up/app/") == "app"
