"""What a forecaster has to beat: naive rules and nearest neighbours."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np

from shaftwright.forecasting.forecaster import Fitted, ForecastData, Forecaster
from shaftwright.forecasting.linear import autocorrelation
from shaftwright.forecasting.repeats import REACH, similar_lags
from shaftwright.forecasting.windows import after, before
from shaftwright.learning.arrays import NOT_STORED, Arrays

_LONGEST_CYCLE = 2**14
_NEIGHBOURS = (1, 2, 5, 10, 20)


def naive_forecasts(signal: np.ndarray, origins: np.ndarray, horizon: int) -> Arrays:
    """Rules that need no training. The mean and the cycle come from before the first origin."""
    past = signal[: origins[0]][-REACH:]
    cycle = _cycle(past - past.mean())
    steps = np.arange(horizon)
    return {
        "Mean": np.full((len(origins), horizon), past.mean()),
        "Last value": before(signal, origins, 1).repeat(horizon, 1),
        "Last cycle": signal[origins[:, None] - cycle + steps % cycle],
    }


def _cycle(past: np.ndarray) -> int:
    """The lag of the highest autocorrelation beyond its first fall below zero."""
    correlation = autocorrelation(past, min(len(past) // 2, _LONGEST_CYCLE))
    fallen = int(np.argmax(correlation < 0))
    return max(1, fallen + int(correlation[fallen:].argmax()))


@dataclass(frozen=True)
class Neighbours(Forecaster):
    """The mean continuation of the past windows that are most like the present one."""

    memory: Annotated[int, NOT_STORED]
    count: Annotated[int, NOT_STORED]
    horizon: Annotated[int, NOT_STORED]

    @classmethod
    def train(cls, data: ForecastData, *_: object) -> Fitted:
        """The number of neighbours that validates best."""
        search = cls(min(2048, data.split // 16), max(_NEIGHBOURS), data.horizon)
        tried = search.means(data.signal, data.validation_origins, _NEIGHBOURS)
        best = data.best(list(tried))
        return Fitted(cls(search.memory, _NEIGHBOURS[best], data.horizon), tried[best])

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        return self.means(signals[0], origins, [self.count])[0]

    def means(self, signal: np.ndarray, origins: np.ndarray, counts: Sequence[int]) -> np.ndarray:
        """(count, origin, step): the forecasts from each number of neighbours."""
        means = np.zeros((len(counts), len(origins), self.horizon))
        found = similar_lags(signal, origins, self.memory, self.horizon, max(counts))
        for row, (origin, lags) in enumerate(zip(origins, found, strict=True)):
            if len(lags):
                continuations = after(signal, origin - lags, self.horizon)
                means[:, row] = [continuations[:count].mean(0) for count in counts]
        return means

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self)
