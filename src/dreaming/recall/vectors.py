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

    def put(self, row: int, packed: bytes | None) -> None:
        if packed:
            vector = np.frombuffer(packed, "<f2")
            self._check(vector.size)
            self._width = vector.size
            block, at = divmod(row, _BLOCK)
            if block not in self._blocks:
                self._blocks[block] = np.zeros((_BLOCK, self._width), np.float32)
            self._blocks[block][at] = vector
        self._present[row : row + 1] = b"\1" if packed else b"\0"

    def cosines(self, vector: NDArray[np.float32] | None) -> NDArray[np.float32]:
        """Each row's cosine to the vector; NaN where either is missing."""
        cosines = np.full(len(self._present), np.nan, np.float32)
        if vector is not None:
            self._check(vector.size)
            query = np.asarray(vector, np.float32).ravel()
            for block, rows in self._blocks.items():
                part = cosines[block * _BLOCK : (block + 1) * _BLOCK]
                np.dot(rows[: len(part)], query, out=part)
            cosines[~np.frombuffer(bytes(self._present), np.bool_)] = np.nan
        return cosines

    def _check(self, width: int) -> None:
        if self._width not in (0, width):
            raise BadInput(
                f"A vector has {width} numbers where the index has {self._width}: two models are mixed."
            )
