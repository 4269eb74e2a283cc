"""Holding and walking through long recordings in little memory.

An hour at 25.6 kHz is 92 million samples a channel. Such a channel is held in single precision,
whose 24 bits are as many as a converter has, and is worked on block by block in double.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

BLOCK_SAMPLES = 2**20
LONG_VALUES = 30_000_000  # in all channels of a file


def blocks_of(samples: NDArray[Any]) -> Iterator[NDArray[np.float64]]:
    for start in range(0, len(samples), BLOCK_SAMPLES):
        yield np.asarray(samples[start : start + BLOCK_SAMPLES], np.float64)


def empty_result(samples: NDArray[Any]) -> NDArray[Any]:
    """An array for a changed copy of a channel."""
    is_long = len(samples) > LONG_VALUES or samples.dtype == np.float32
    return np.empty(len(samples), np.float32 if is_long else np.float64)


class SampleBuffer:
    """Joins the pieces of one trace as they are read, without holding them twice."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._type: type = np.float64
        self._may_narrow = True

    @property
    def samples(self) -> NDArray[Any]:
        return np.frombuffer(self._bytes, self._type)

    def add(self, piece: NDArray[Any], values_in_file: int) -> None:
        """`values_in_file` are those known so far."""
        with np.errstate(all="ignore"):
            self._bytes += piece.astype(self._type).tobytes()
            if self._may_narrow and values_in_file > LONG_VALUES and len(self.samples) > 1_000:
                self._may_narrow = False
                if _fits_single_precision(self.samples):
                    self._bytes = bytearray(self.samples.astype(np.float32).data)
                    self._type = np.float32


def _fits_single_precision(start: NDArray[np.float64]) -> bool:
    """Not so a time axis, which only rises, nor a small signal on a very large offset."""
    if np.all(start[1:] >= start[:-1]) and start[-1] > start[0]:
        return False
    return not 0 < np.ptp(start) < 1e-4 * abs(start[0])
