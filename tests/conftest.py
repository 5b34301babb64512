import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_path

from dreaming.client.local import Local
from dreaming.runtime import Runtime
from dreaming.scope import Scope
from dreaming.settings import Settings
from dreaming.store.database import Store
from tests.support.command import Command, InProcess
from tests.support.model import ScriptedModel
from tests.support.servers import Postgres

# Tests that move HOME must still find the embedding model, and not download it each time.
os.environ.setdefault("FASTEMBED_CACHE_PATH", str(user_cache_path("dreaming") / "models"))
os.environ["XDG_DATA_HOME"] = f"{os.devnull}/data"  # No test may find the developer's saved login.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real transcripts and labels, which is not part of the repository."""
    folder = os.environ.get("DREAMING_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("DREAMING_TEST_DATA does not name the folder of real transcripts")
    return Path(folder)


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A test that uses this runs on both databases."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'store.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Copying it is quicker than running the migrations for each test."""
    home = tmp_path_factory.mktemp("empty")
    Store.open(Settings(home=home)).close()
    return home / "dreaming.db"


@pytest.fixture
def open_memory(request, tmp_path, empty_store):
    """Opens a project. It has the scripted model if the test uses `model`, and is on `database_url` if it uses that."""
    runtimes = []

    def open_(project="demo", user=None, agent=None, **chosen):
        if "model" in request.fixturenames:
            chosen.setdefault("base_url", request.getfixturevalue("model").url)
        if "database_url" in request.fixturenames:
            chosen.setdefault("database_url", request.getfixturevalue("database_url"))
        if "database_url" not in chosen and not (tmp_path / "home").exists():
            (tmp_path / "home").mkdir(mode=0o700)
            shutil.copy(empty_store, tmp_path / "home")
        runtimes.append(Runtime.open(Settings(home=tmp_path / "home", **chosen)))
        return Local(runtimes[-1], Scope(project, user, agent), "tester")

    yield open_
    for runtime in runtimes:
        runtime.store.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def cli(request, tmp_path):
    """The command, on the same store as `memory` and in a folder that makes its project `demo` too.

    It is a process of its own in the folders whose tests are about processes.
    """
    return (Command if request.path.parent.name in ("dream", "hooks", "model", "service") else InProcess)(tmp_path)


def pytest_collection_modifyitems(items):
    """The longest go first, or one worker would end the run alone."""
    items.sort(key=lambda item: item.path.name not in ("test_year.py", "test_docs.py"))
