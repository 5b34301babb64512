import pytest

from dreaming.client.sync import sync
from dreaming.files.folder import Folder
from tests.support.home import user_home  # noqa: F401


class Place:
    """A folder that is synced with `memory`."""

    def __init__(self, path, memory):
        self.path, self.memory = path, memory
        path.mkdir(parents=True, exist_ok=True)

    def sync(self, memory=None, **options):
        synced = sync(memory or self.memory, Folder(self.path), **options)
        assert synced.errors == []
        return synced

    def did(self, memory=None):
        return [(change.op, change.state) for change in self.sync(memory).changes]

    def __getitem__(self, name):
        return (self.path / name).read_bytes().decode()

    def __setitem__(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())

    def replace(self, name, old, new):
        assert old in self[name]
        self[name] = self[name].replace(old, new)

    def delete_lines(self, name, words):
        assert words in self[name]
        self[name] = "".join(row for row in self[name].splitlines(keepends=True) if words not in row)

    def holding(self, words):
        return sorted(name for name, data in self.files().items() if words.encode() in data)

    def files(self):
        found = (file for file in self.path.rglob("*") if file.is_file() and ".git" not in file.parts)
        return {file.relative_to(self.path).as_posix(): file.read_bytes() for file in found}


@pytest.fixture
def place(tmp_path, memory):
    return Place(tmp_path / "demo", memory)
