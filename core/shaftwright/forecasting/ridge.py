"""Ridge regression from a window of every channel to each step of the horizon."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import linalg
from scipy.signal import correlate, fftconvolve, lfilter

from shaftwright.forecasting.forecaster import Fitted, ForecastData, Forecaster
from shaftwright.forecasting.linear import LinearPredictor, error_filter
from shaftwright.forecasting.windows import batches, before
from shaftwright.learning.arrays import NOT_STORED, StoredAs

_WINDOWS = (256, 768, 2048)
_PENALTIES = (1e-4, 1e-2, 1.0)


@dataclass(frozen=True)
class RidgeForecaster(Forecaster):
    weights: Annotated[np.ndarray, StoredAs("ridge")]
    """(channel, sample of the window, step)"""

    @classmethod
    def train(cls, data: ForecastData, *_: object) -> Fitted:
        """The window and the penalty that validate best, then fitted to all the samples."""
        signals, horizon = data.signals, data.horizon
        windows = sorted({max(1, min(size, data.split // 4) // len(signals)) for size in _WINDOWS})
        tried = [
            ridge.forecast(signals, data.validation_origins)
            for window in windows
            for ridge in ridges(signals[:, : data.split], window, horizon, _PENALTIES)
        ]
        best = data.best(tried)
        window, penalty = divmod(best, len(_PENALTIES))
        (chosen,) = ridges(signals, windows[window], horizon, [_PENALTIES[penalty]])
        return Fitted(chosen, tried[best])

    @property
    def history(self) -> int:
        return int(self.weights.shape[1])

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        pairs = zip(signals, self.weights, strict=True)
        return np.sum([before(one, origins, self.history) @ weights for one, weights in pairs], 0)


@dataclass(frozen=True)
class InformedPredictor:
    """A long linear predictor, corrected with the help of the other channels.

    Its error filter gives each channel's innovations: the part that it cannot predict. Ridge
    regression then forecasts the first channel's innovations from the recent ones of all channels.
    """

    longest: Annotated[LinearPredictor, NOT_STORED]
    weights: Annotated[np.ndarray, StoredAs("")]

    @classmethod
    def fit(cls, signals: np.ndarray, linear: LinearPredictor, window: int) -> "InformedPredictor":
        innovations = _innovations(signals, linear)
        penalty = 1e-3 * innovations[0].var() + 1e-12
        return cls(linear, ridges(innovations, window, linear.horizon, [penalty])[0].weights)

    @property
    def history(self) -> int:
        return self.longest.history + self.weights.shape[1]

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        coming = np.concatenate([self._coming(signals, batch) for batch in batches(origins, 64)])
        response = lfilter([1.0], error_filter(self.longest.weights)[: coming.shape[1]], coming)
        return self.longest.forecast(signals, origins) + response

    def _coming(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        recent = [_innovations(before(one, origins, self.history), self.longest) for one in signals]
        return np.tensordot(np.stack(recent, 1), self.weights, 2)


def _innovations(rows: np.ndarray, linear: LinearPredictor) -> np.ndarray:
    return np.asarray(fftconvolve(rows, error_filter(linear.weights)[None], "valid", axes=1))


def ridges(
    signals: np.ndarray, window: int, horizon: int, penalties: Sequence[float]
) -> list[RidgeForecaster]:
    """A fit to every window of the signals, for each penalty (a variance of white noise)."""
    count = signals.shape[1] - window - horizon + 1
    blocks = [[_products(a, b, window, window + horizon) / count for b in signals] for a in signals]
    gram = np.block([[block[:, :window] for block in row] for row in blocks])
    wanted = np.concatenate([row[0][:, window:] for row in blocks])
    factors = (linalg.cho_factor(gram + penalty * np.eye(len(gram))) for penalty in penalties)
    solutions = (linalg.cho_solve(factor, wanted).astype(np.float32) for factor in factors)
    return [RidgeForecaster(weights.reshape(-1, window, horizon)) for weights in solutions]


def _products(first: np.ndarray, second: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Sums of first[n + row] * second[n + column] over all windows n, without forming them."""
    count = len(first) - columns + 1
    sums = np.empty((rows, columns))
    sums[0] = correlate(second, first[:count], "valid", "fft")
    sums[:, 0] = correlate(first[: count + rows - 1], second[:count], "valid", "fft")
    # Moving one place down a diagonal drops the first product and adds one at the end.
    for row in range(rows - 1):
        gained, lost = first[count + row] * second[count:], first[row] * second[: columns - 1]
        sums[row + 1, 1:] = sums[row, :-1] + gained - lost
    return sums
