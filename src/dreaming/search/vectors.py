"""Unit vectors by row, in blocks, so that growing never copies them."""

import numpy as np
from numpy.typing import NDArray

from dreaming.errors import BadInput

# Small enough that BLAS keeps to one thread, which is faster on a busy machine.
_BLOCK = 1024


class Vectors:
    def __init__(self) -> None:
        self._blocks: dict[int, NDArray[np.float32]] = {}
        self._present = bytearray()
        self._width = 0
        # Widening a thousand vectors at once takes a fraction of the time of widening each.
        self._waiting: dict[int, bytes] = {}

    def put(self, row: int, packed: bytes | None) -> None:
        if packed:
            self._check(len(packed) / 2)
            self._width, self._waiting[row] = len(packed) // 2, packed
            if len(self._waiting) == _BLOCK:
                self._widen()
        self._present[row : row + 1] = b"\1" if packed else b"\0"

    def cosines(self, vector: NDArray[np.float32] | None) -> NDArray[np.float32]:
        """Each row's cosine to the vector; NaN where either is missing."""
        cosines = np.full(len(self._present), np.nan, np.float32)
        if vector is not None:
            self._check(vector.size)
            self._widen()
            query = np.asarray(vector, np.float32).ravel()
            for block, rows in self._blocks.items():
                part = cosines[block * _BLOCK : (block + 1) * _BLOCK]
                np.dot(rows[: len(part)], query, out=part)
            cosines[~np.frombuffer(bytes(self._present), np.bool_)] = np.nan
        return cosines

    def _widen(self) -> None:
        if not self._waiting:
            return
        vectors = np.frombuffer(b"".join(self._waiting.values()), "<f2").reshape(-1, self._width)
        blocks, places = np.divmod(list(self._waiting), _BLOCK)
        for block in set(blocks.tolist()):
            if block not in self._blocks:
                self._blocks[block] = np.zeros((_BLOCK, self._width), np.float32)
            self._blocks[block][places[blocks == block]] = vectors[blocks == block]
        self._waiting.clear()

    def _check(self, width: float) -> None:
        if width % 1:
            raise BadInput("A stored vector is cut short.")
        if self._width not in (0, width):
            raise BadInput(f"A vector has {width:.0f} numbers where the index has {self._width}: two models are mixed.")
