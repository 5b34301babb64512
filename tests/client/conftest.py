import os
import uuid

import pytest

from tests.support.command import Command, InProcess
from tests.support.service import Service


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def project():
    """A name of its own, since the tests share one server."""
    return f"app {uuid.uuid4().hex[:8]}/é"


@pytest.fixture
def remote_cli(service, tmp_path):
    command = Command(tmp_path)
    command.environment |= {"DREAMING_URL": service.url, "DREAMING_TOKEN": service.token}
    yield command
    assert not command.home.exists()


@pytest.fixture
def run(tmp_path):
    return InProcess(tmp_path)


@pytest.fixture(autouse=True)
def own_settings_only(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("DREAMING_", "OPENAI_"))]:
        monkeypatch.delenv(name)
