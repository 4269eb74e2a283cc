"""What every forecasting method is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from shaftwright.forecasting.inputs import Signals
from shaftwright.forecasting.journal import Journal
from shaftwright.forecasting.methods import Training
from shaftwright.forecasting.windows import after, origins_to_end, spacing
from shaftwright.learning.arrays import Arrays, from_arrays, to_arrays
from shaftwright.progress import Progress

_MOST_VALIDATION_WINDOWS = 512
_FEWEST_VALIDATION_WINDOWS = 64


@dataclass(frozen=True)
class ForecastData:
    """The z-scored signals to learn from, as (channel, sample). The first channel is forecast."""

    signals: np.ndarray
    split: int
    """Where the training part ends and the validation part begins."""
    training: Training

    @property
    def horizon(self) -> int:
        return self.training.horizon

    @property
    def signal(self) -> np.ndarray:
        return np.asarray(self.signals[0])

    @property
    def validation_origins(self) -> np.ndarray:
        samples = len(self.signal)
        dense = max(1, (samples - self.split - self.horizon) // _FEWEST_VALIDATION_WINDOWS)
        return origins_to_end(self.split, samples, self.horizon, min(spacing(self.horizon), dense))

    @property
    def validation_targets(self) -> np.ndarray:
        return after(self.signal, self.validation_origins, self.horizon)

    def best(self, tried: Sequence[np.ndarray]) -> int:
        """Which of several forecasts of the validation part has the lowest squared error."""
        targets = self.validation_targets
        return int(np.argmin([np.mean((forecasts - targets) ** 2) for forecasts in tried]))


def validation_start(samples: int, horizon: int) -> int:
    """The last 15 of 85 parts validate, so that the first 85 % of a record splits as 70/15."""
    held_out = max(samples - samples * 70 // 85, 2 * horizon)
    return samples - min(held_out, _MOST_VALIDATION_WINDOWS * spacing(horizon))


@dataclass(frozen=True)
class Routing:
    """The tokens that MoSA's first routers chose in one window."""

    window: list[float]
    patch: int
    scores: list[list[float]]
    """(sparse head, token), and zero where a token was not chosen."""


class Forecaster(ABC):
    """A method's trained part: a dataclass that is stored as its arrays and its `settings`."""

    @classmethod
    @abstractmethod
    def train(cls, data: ForecastData, journal: Journal | None, progress: Progress) -> "Fitted": ...

    @abstractmethod
    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        """(origin, step) of the first channel, each row from the samples before its origin."""

    @classmethod
    def restore(cls, training: Training, settings: dict[str, Any], arrays: Arrays) -> Self:
        return from_arrays(cls, arrays, **settings)

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    @property
    def parameters(self) -> int:
        """How many numbers were fitted."""
        return sum(array.size for array in to_arrays(self).values())

    def routing(self, signals: Signals, origin: int) -> Routing | None:
        """What its routers chose before `origin`, if it has any."""
        return None


@dataclass(frozen=True)
class Fitted:
    forecaster: Forecaster
    validation: np.ndarray
    """Forecasts from the validation origins, made without fitting to them."""
    notes: dict[str, Any] = field(default_factory=dict)
    """How the training went, for the model's card."""
