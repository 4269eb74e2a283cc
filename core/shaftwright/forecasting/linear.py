"""Linear prediction from tens of thousands of past samples, by Toeplitz systems and the FFT."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import fft, linalg
from scipy.signal import fftconvolve, lfilter
from scipy.signal.windows import tukey
from scipy.sparse.linalg import LinearOperator, cg

from shaftwright.forecasting.windows import batches, before
from shaftwright.learning.arrays import NOT_STORED, StoredAs

_DIRECT_ORDER = 2048


def autocorrelation(signals: np.ndarray, lags: int) -> np.ndarray:
    """Lags 0 to `lags`, averaged over the rows. The taper keeps the ends from blurring tones."""
    rows = np.atleast_2d(signals)
    size = fft.next_fast_len(rows.shape[1] + lags, real=True)
    power = np.abs(fft.rfft(rows * tukey(rows.shape[1], 0.05), size)) ** 2
    return np.asarray(fft.irfft(power.mean(0), size)[: lags + 1] / rows.shape[1])


def prediction_weights(correlation: np.ndarray, ahead: int = 1, floor: float = 1e-5) -> np.ndarray:
    """The weights, newest sample first, that best predict `ahead` samples on.

    `floor` adds that share of white noise, which is a ridge penalty.
    """
    column, wanted = correlation[:-ahead].copy(), correlation[ahead:]
    column[0] = column[0] * (1 + floor) + 1e-30
    if len(column) > _DIRECT_ORDER:
        # A Bartlett-tapered spectrum is positive, so its inverse is a valid preconditioner.
        tapered = column * np.linspace(1, 0, len(column), endpoint=False)
        weights, unconverged = cg(
            _toeplitz(column, 1), wanted, M=_toeplitz(tapered, -1), rtol=1e-6, maxiter=300
        )
        if not unconverged:
            return np.asarray(weights)
    return np.asarray(linalg.solve_toeplitz(column, wanted))


def _toeplitz(column: np.ndarray, power: int) -> LinearOperator:
    order = len(column)
    size = fft.next_fast_len(2 * order, real=True)
    spectrum = (2 * fft.rfft(column, size).real - column[0]) ** power
    return LinearOperator(
        (order, order), lambda v: fft.irfft(fft.rfft(v, size) * spectrum, size)[:order], dtype=float
    )


def error_filter(weights: np.ndarray, ahead: int = 1) -> np.ndarray:
    """The filter that turns a signal into the errors of its prediction."""
    return np.concatenate([[1.0], np.zeros(ahead - 1), -weights])


def continued(weights: np.ndarray, pasts: np.ndarray, horizon: int) -> np.ndarray:
    """Run one-step `weights` on from each row of `pasts`, feeding the predictions back in."""
    order = len(weights)
    size = fft.next_fast_len(order + horizon, real=True)
    product = fft.rfft(pasts[:, -order:], size) * fft.rfft(weights, size)
    drive = fft.irfft(product, size)[:, order - 1 : order - 1 + min(order, horizon)]
    response = lfilter([1.0], error_filter(weights)[:horizon], np.eye(1, horizon)[0])
    return np.asarray(fftconvolve(drive, response[None], axes=1)[:, :horizon])


@dataclass(frozen=True)
class LinearPredictor:
    weights: Annotated[np.ndarray, StoredAs("")]
    horizon: Annotated[int, NOT_STORED]

    @property
    def history(self) -> int:
        return len(self.weights)

    def forecast(self, signals: np.ndarray, origins: np.ndarray) -> np.ndarray:
        pasts = (before(signals[0], batch, self.history) for batch in batches(origins, 64))
        return np.concatenate([continued(self.weights, past, self.horizon) for past in pasts])
