import os
import subprocess

import pytest

from tests.agents.sandbox import Sandbox


@pytest.fixture
def box(tmp_path):
    """Without the programs or the right to isolate them, the test skips, except in CI, where it fails."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not (programs := os.environ.get("DREAMING_TEST_AGENTS")):
        give_up("DREAMING_TEST_AGENTS does not name the folder that scripts/agents prints")
    if subprocess.run(["unshare", "--net", "--pid", "--fork", "true"], capture_output=True).returncode:
        give_up("this user may not make a network namespace")
    sandbox = Sandbox(tmp_path, programs)
    yield sandbox
    sandbox.close()
