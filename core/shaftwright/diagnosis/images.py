"""Signals folded into grey images, row by row: the paper's equation 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from shaftwright.diagnosis.specimen import Samples, Specimen
from shaftwright.learning.arrays import StoredAs


@dataclass(frozen=True, eq=False)
class GreyScale:
    levels: Annotated[Samples, StoredAs("")]
    """The training set's minimum, maximum, mean and deviation, as (4, sensors, 1)."""

    @classmethod
    def of(cls, specimens: Sequence[Specimen]) -> Self:
        power = np.mean([each.samples.var(axis=1, dtype=float) for each in specimens], axis=0)
        levels = [
            np.min([each.samples.min(axis=1) for each in specimens], axis=0),
            np.max([each.samples.max(axis=1) for each in specimens], axis=0),
            np.mean([each.samples.mean(axis=1) for each in specimens], axis=0),
            np.sqrt(np.where(power > 0, power, 1.0)),
        ]
        return cls(np.array(levels, np.float32)[..., None])

    def grey(self, samples: Samples, size: int) -> np.ndarray:
        """Images from 0 to 255, as (sensors, size, size)."""
        low, high, _, _ = self.levels
        span = np.where(high > low, high - low, np.float32(1))
        return (255 * (self._window(samples, size) - low) / span).reshape(-1, size, size)

    def standard(self, samples: Samples, size: int) -> Samples:
        """The same images at zero mean and unit deviation, which is how a network takes them."""
        _, _, mean, deviation = self.levels
        return ((self._window(samples, size) - mean) / deviation).reshape(-1, size, size)

    def _window(self, samples: Samples, size: int) -> Samples:
        low, high, mean, _ = self.levels
        window = np.repeat(mean, size * size, axis=1)
        window[:, : samples.shape[1]] = samples[:, : size * size]
        return np.clip(window, low, high)
