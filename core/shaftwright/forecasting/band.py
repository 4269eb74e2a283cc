"""The 90 % band of any forecaster. It follows the forecaster's own most recent errors."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import isotonic_regression

from shaftwright.forecasting.windows import spacing
from shaftwright.learning.arrays import NOT_STORED, StoredAs
from shaftwright.learning.metrics import BAND, conformal_quantile

_RECENT_WINDOWS = 16
_ENVELOPE_SAMPLES = 33
_ENVELOPE_SHARES = (0.0, 0.25, 0.5, 0.75)
_TINY = 1e-24


def checkpoints(origins: np.ndarray, horizon: int) -> np.ndarray:
    """The earlier origins whose finished forecasts set the band at `origins`."""
    step = spacing(horizon)
    latest = np.unique((origins - horizon) // step)
    wanted = np.unique(latest[:, None] - np.arange(_RECENT_WINDOWS))
    return wanted[wanted >= 0] * step


def recent_error(
    checked: np.ndarray, errors: np.ndarray, origins: np.ndarray, horizon: int
) -> np.ndarray:
    """The RMS error of the last forecasts that had ended by each origin, or NaN if none had."""
    squares = (errors**2).mean(1)
    latest, reach = origins - horizon, _RECENT_WINDOWS * spacing(horizon)
    starts, ends = np.searchsorted(checked, [latest - reach, latest], "right")
    means = [squares[a:b].mean() if b > a else np.nan for a, b in zip(starts, ends, strict=True)]
    return np.sqrt(np.array(means) + _TINY)


@dataclass(frozen=True)
class ErrorBand:
    by_step: Annotated[np.ndarray, StoredAs("")]
    """The half-width at each step, in units of the recent error."""
    envelope_share: Annotated[float, NOT_STORED]
    """How much of the error's variance follows the forecast's envelope, as at an impact."""

    @classmethod
    def fit(cls, origins: np.ndarray, forecasts: np.ndarray, targets: np.ndarray) -> "ErrorBand":
        """Conformal widths from the validation part, in the shape with the best interval score."""
        errors = np.abs(forecasts - targets)
        recent = recent_error(origins, errors, origins, forecasts.shape[1])
        recent = np.nan_to_num(recent, nan=np.sqrt(np.mean(errors**2) + _TINY))

        def calibrated(share: float) -> ErrorBand:
            scaled = errors / cls(np.ones(1), share).half_widths(forecasts, recent)
            growth = isotonic_regression(scaled.mean(0)).x + _TINY
            return cls(growth * conformal_quantile((scaled / growth).ravel()), share)

        def interval_score(band: ErrorBand) -> float:
            widths = band.half_widths(forecasts, recent)
            return float(np.mean(widths + (errors - widths).clip(0) / (1 - BAND)))

        return min(map(calibrated, _ENVELOPE_SHARES), key=interval_score)

    def half_widths(self, forecasts: np.ndarray, recent: np.ndarray) -> np.ndarray:
        envelope = uniform_filter1d(forecasts**2, _ENVELOPE_SAMPLES).clip(0) + _TINY
        shape = 1 + self.envelope_share * (envelope / envelope.mean(1, keepdims=True) - 1)
        return np.asarray(self.by_step * recent[:, None] * np.sqrt(shape))
