"""Windows of a signal. An origin is the first sample to be forecast."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def before(signal: np.ndarray, origins: np.ndarray, length: int) -> np.ndarray:
    """The `length` samples before each origin, with zeros before the signal's start."""
    missing = max(0, length - int(origins.min()))
    padded = np.pad(signal[: origins.max()], (missing, 0)) if missing else signal
    return sliding_window_view(padded, length)[origins + missing - length]


def after(signal: np.ndarray, origins: np.ndarray, length: int) -> np.ndarray:
    """The `length` samples from each origin on."""
    return sliding_window_view(signal, length)[origins]


def origins_to_end(start: int, samples: int, horizon: int, step: int) -> np.ndarray:
    """Origins `step` apart while a whole horizon fits, and also the last window."""
    return np.union1d(np.arange(start, samples - horizon, step), [samples - horizon])


def spacing(horizon: int) -> int:
    """The distance between the forecasts whose errors calibrate a model."""
    return max(horizon, 64)


def batches(origins: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(origins, range(size, len(origins), size))


def spread_origins(start: int, samples: int, horizon: int, count: int) -> np.ndarray:
    """At most `count` evenly spread origins, the last window among them."""
    return np.unique(np.linspace(start, samples - horizon, count).astype(int))
