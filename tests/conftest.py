import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real transcripts and labels, which is not part of the repository."""
    folder = os.environ.get("DREAMING_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("DREAMING_TEST_DATA does not name the folder of real transcripts")
    return Path(folder)
