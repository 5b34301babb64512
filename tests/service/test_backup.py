import json
import stat
import threading
from contextlib import closing
from zipfile import ZipFile

import pytest
from sqlalchemy import Text, cast, select

from bench.cluster import RULES, teaching
from dreaming.errors import BadInput
from dreaming.ops.backup import back_up, restore
from dreaming.store import migrations
from dreaming.store.database import Store
from dreaming.store.tables import TABLES
from tests.support.sessions import texts


def rows(store):
    with store.read() as db:
        values = {table.name: db.execute(select(table)).all() for table in TABLES}
        values["nulls"] = db.execute(
            select(cast(next(t for t in TABLES if t.name == "sessions").c.worklog, Text))
        ).all()
    return {name: sorted(map(repr, found)) for name, found in values.items()}


def rewritten(archive, name, change):
    copy = archive.with_name("changed.zip")
    with ZipFile(archive) as old, ZipFile(copy, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return copy


@pytest.fixture
def archive(desk, model, tmp_path):
    desk.send("dreamed")
    desk.runner.drain()
    desk.send("waiting", teaching(RULES[1], '日本語 "x"\n\u2028'))
    desk.memory.remember("Écris les tests en français.", pin=True)
    back_up(desk.store, tmp_path / "backup.zip", desk.now)
    return tmp_path / "backup.zip"


@pytest.fixture
def empty(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path / 'empty.db'}")) as store:
        yield store


def test_a_store_moves_to_postgresql_and_back_unchanged(desk, archive, postgres, open_desk, empty, tmp_path):
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    moved = open_desk(database_url=postgres.new_database())
    restore(moved.store, archive)
    back_up(moved.store, tmp_path / "again.zip", desk.now)
    restore(empty, tmp_path / "again.zip")
    assert rows(desk.store) == rows(moved.store) == rows(empty)
    moved.runner.drain()
    assert RULES[1] in texts(moved.memory), "the job that waited moved too"


def test_a_backup_shows_one_moment_while_writes_go_on(desk, database_url, tmp_path):
    done = threading.Event()

    def write():
        number = 0
        while not done.is_set():
            desk.send(f"s{(number := number + 1)}")

    (writer := threading.Thread(target=write)).start()
    try:
        counts = []
        while len({count["jobs"] for count in counts}) < 4:
            counts.append(back_up(desk.store, tmp_path / f"{len(counts)}.zip", desk.now).rows)
    finally:
        done.set()
        writer.join()
    assert [count["jobs"] for count in counts] == [count["sessions"] for count in counts]


def test_neither_a_store_nor_a_file_is_overwritten(desk, archive):
    before = rows(desk.store), archive.read_bytes()
    with pytest.raises(BadInput, match="not empty"):
        restore(desk.store, archive)
    with pytest.raises(BadInput, match="exists already"):
        back_up(desk.store, archive, desk.now)
    assert (rows(desk.store), archive.read_bytes()) == before


@pytest.mark.parametrize(
    ("member", "change", "complaint"),
    [
        ("sessions.jsonl", lambda data: data[:-20], "damaged"),
        ("sessions.jsonl", lambda data: data.partition(b"\n")[2], "1 of its 2 rows"),
        ("sessions.jsonl", lambda data: data * 2, "damaged"),
        ("manifest.json", lambda _: b"{}", "not a Dreaming backup"),
        ("manifest.json", lambda data: json.dumps(json.loads(data) | {"revision": "9999"}), "newer Dreaming"),
    ],
)
def test_a_bad_archive_restores_nothing(archive, empty, member, change, complaint):
    with pytest.raises(BadInput, match=complaint):
        restore(empty, rewritten(archive, member, change))
    with empty.read() as db:
        assert migrations.revision_of(db.connection()) is None


def test_the_commands_move_a_store(cli, memory, tmp_path):
    memory.remember("Use pnpm.")
    assert cli.json("backup", tmp_path / "b.zip")["revision"] == migrations.REVISIONS[-1]
    cli.environment["DREAMING_HOME"] = str(tmp_path / "new")
    assert "no store" in cli("backup", tmp_path / "c.zip", exit=2).stderr
    assert "1 memories" in cli("restore", tmp_path / "b.zip").stdout
    assert [entry["text"] for entry in cli.json("list")] == ["Use pnpm."]
