"""A home folder of the test's own, in which the agents keep their files."""

import pytest
from platformdirs import user_cache_path

from tests.support.command import agent_folders


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    home = tmp_path / "user"
    home.mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(user_cache_path()))  # The embedding model stays where it is.
    for name, value in (agent_folders(home) | {"HOME": str(home)}).items():
        monkeypatch.setenv(name, value)
    return home
