"""What was stored with a release opens, whole, in every later one."""

import json
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from dreaming.ops.backup import restore
from dreaming.store import migrations
from dreaming.store.base import Row
from dreaming.store.database import Store
from tests.project.make_golden import GOLDEN, SCOPE, WAITING, contents
from tests.support.sessions import texts

FORMATS = sorted(folder.name for folder in GOLDEN.iterdir())


def holds(now, released):
    """Records may have gained fields."""
    if isinstance(released, dict):
        return all(key in now and holds(now[key], value) for key, value in released.items())
    if isinstance(released, list):
        return len(now) == len(released) and all(map(holds, now, released))
    return now == released


def check(memory, name):
    released = json.loads((GOLDEN / name / "contents.json").read_text())
    now = contents(memory)
    assert [part for part in released if not holds(now[part], released[part])] == []
    assert "Backfill March" in memory.resume("open").text
    with memory.runtime.store.read() as db:
        assert compare_metadata(MigrationContext.configure(db.connection()), Row.metadata) == []

    assert "pnpm" in memory.recall("should I install with npm?").text
    assert [change.text for change in memory.dream("waiting").changes] == [WAITING]
    [contested] = [one for one in memory.proposals().items if "invoices" in one.text]
    assert memory.decide(contested.id, "approve").text in texts(memory)
    memory.undo(next(step.change_id for step in memory.history(limit=999).items if step.op == "forget"))
    assert "Water the office plants." in texts(memory)


def test_the_current_format_has_a_golden_store():
    assert migrations.REVISIONS[-1] in FORMATS, "run: python -m tests.project.make_golden"


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_store_opens_whole(name, open_memory, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript((GOLDEN / name / "store.sql").read_text(encoding="utf-8"))
    check(open_memory(SCOPE.project, SCOPE.user, SCOPE.agent, database_url=f"sqlite:///{tmp_path / 'old.db'}"), name)


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_backup_restores_whole(name, open_memory, database_url):
    with closing(Store(database_url)) as store:
        restore(store, GOLDEN / name / "backup.zip")
    check(open_memory(SCOPE.project, SCOPE.user, SCOPE.agent), name)
