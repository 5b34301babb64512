"""Sentence vectors from a small local model, which is fetched once and loaded on first use."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from fastembed import TextEmbedding
    from numpy.typing import NDArray

log = logging.getLogger(__name__)

_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS = "onnx/model_quantized.onnx"
_FILES = (_WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_DIMENSIONS = 384
_RETRY_SECONDS = 300
_CONNECT_SECONDS = 5
# About the 256 tokens that the model was trained to read.
_MAX_CHARACTERS = 1200


class Embedder:
    def __init__(self) -> None:
        self.name: str = _MODEL
        self.problem: str | None = None
        """Why the last attempt to load the model failed, and what to do about it."""
        self._model: TextEmbedding | None = None
        self._retry_at = float("-inf")
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32] | None:
        """A unit row for each text, or None when the model cannot be had."""
        import numpy as np

        rows = np.empty((len(texts), _DIMENSIONS), np.float32)
        if not texts:
            return rows
        model = self._loaded()
        if model is None:
            return None
        readable = [text[:_MAX_CHARACTERS].encode(errors="ignore").decode() for text in texts]
        # The model quantizes its activations over a whole batch, so neighbours would shift a text's vector.
        for at, row in enumerate(model.embed(readable, batch_size=1)):
            rows[at] = row
        return rows

    def _loaded(self) -> TextEmbedding | None:
        with self._lock:
            if self._model is None and time.monotonic() >= self._retry_at:
                folder = _cache_folder()
                try:
                    self._model, self.problem = _load(folder), None
                except Exception as error:  # noqa: BLE001 - the hub, tokenizer and runtime share no error type
                    self._give_up(folder, error)
            return self._model

    def _give_up(self, folder: Path, error: Exception) -> None:
        first = self.problem is None
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        self._retry_at = time.monotonic() + _RETRY_SECONDS
        self.problem = (
            f"The embedding model {_MODEL} could not be loaded ({cause}), so matching uses words only. "
            f"Connect once to download it (23 MB) into {folder}, delete a damaged copy there, "
            "or set FASTEMBED_CACHE_PATH to a folder that holds it."
        )
        if first:
            log.warning("%s", self.problem)


def pack(vector: NDArray[np.float32]) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blob: bytes) -> NDArray[np.float32]:
    import numpy as np

    return np.frombuffer(blob, "<f2").astype(np.float32)


def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("FASTEMBED_CACHE_PATH") or user_cache_path("dreaming") / "models").expanduser()


def _load(folder: Path) -> TextEmbedding:
    files = _cached(folder) or _download(folder)
    return _registered()(_MODEL, str(folder), threads=1, specific_model_path=str(files), enable_cpu_mem_arena=False)


def _cached(folder: Path) -> Path | None:
    snapshots = sorted(folder.glob(f"models--{_MODEL.replace('/', '--')}/snapshots/*"))
    return next((path for path in snapshots if all((path / name).is_file() for name in _FILES)), None)


def _download(folder: Path) -> Path:
    """fastembed's own download sleeps between retries for most of a minute when there is no network."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    folder.mkdir(parents=True, exist_ok=True)
    get_hf_file_metadata(hf_hub_url(_MODEL, _WEIGHTS), timeout=_CONNECT_SECONDS)
    return Path(snapshot_download(_MODEL, cache_dir=folder, allow_patterns=list(_FILES)))


_registering = threading.Lock()


def _registered() -> type[TextEmbedding]:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    with _registering:
        if all(known["model"] != _MODEL for known in TextEmbedding.list_supported_models()):
            TextEmbedding.add_custom_model(
                _MODEL, PoolingType.MEAN, True, ModelSource(hf=_MODEL), _DIMENSIONS, _WEIGHTS
            )
    return TextEmbedding
