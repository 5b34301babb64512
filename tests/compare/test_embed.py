import os
import subprocess
import sys

import numpy as np

from dreaming.llm.embed import Embedder, pack, unpack


def test_a_vector_is_a_unit_row_whatever_its_batch(embedder):
    (alone,) = embedder.embed(["Tag each release."])
    batch = embedder.embed(["long " * 5000, "Tag each release.", "", "half \ud83d an emoji"])
    assert np.allclose(batch[1], alone, atol=1e-6)
    assert np.allclose(np.linalg.norm(batch, axis=1), 1, atol=1e-5)
    assert np.allclose(unpack(pack(alone)), alone, atol=1e-3)


def test_a_model_that_cannot_be_had_warns_once_and_is_left_alone(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FASTEMBED_CACHE_PATH", str(tmp_path / "file" / "models"))
    embedder = Embedder()
    assert embedder.embed(["one"]) is None
    monkeypatch.setenv("FASTEMBED_CACHE_PATH", str(tmp_path / "later"))
    assert embedder.embed(["two"]) is None
    assert not (tmp_path / "later").exists()
    assert "FASTEMBED_CACHE_PATH" in embedder.problem
    assert [record.getMessage() for record in caplog.records] == [embedder.problem]


def test_the_import_is_light_and_a_cached_model_loads_offline_in_silence(embedder):
    script = (
        "import sys; from dreaming.llm.embed import Embedder; assert 'numpy' not in sys.modules;"
        "assert Embedder().embed(['x']).shape == (1, 384)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], env={**os.environ, "HF_HUB_OFFLINE": "1"}, capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, b"")
