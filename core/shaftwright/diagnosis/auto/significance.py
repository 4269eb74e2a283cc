"""How far a signal's spectrum stands above its own background, on a logarithmic axis."""

from functools import lru_cache

import numpy as np
from scipy import fft

from shaftwright.diagnosis.specimen import Samples
from shaftwright.signals.demodulation import interpolated, squared

STEP = 0.005
"""Of the logarithmic frequency axis: 0.5 %, which is finer than a bearing's slip."""
LOWEST_HZ, HIGHEST_HZ = 0.5, 5_000.0  # from a slow shaft's turn to a fast bearing's harmonics
GRID_HZ = LOWEST_HZ * np.exp(np.arange(0, np.log(HIGHEST_HZ / LOWEST_HZ), STEP))
_FEWEST_CYCLES = 2.5  # a slower line lies in the window's main lobe about 0 Hz
_MOST_AVERAGED = 12  # values. A real background is not smooth enough to be known better
_MEDIAN_OF = 256  # values in a cell, at most, which bounds the work


def significance(signals: Samples, seconds: float) -> np.ndarray:
    """In standard deviations of noise, for each row and each frequency of GRID_HZ."""
    length = signals.shape[1]
    windowed = (signals - signals.mean(axis=1, keepdims=True)) * _window(length)
    # Padding gives two values a bin, which places a slow line well enough.
    power = squared(fft.rfft(windowed, 2 * length))
    centres = 2 * seconds * GRID_HZ
    inside = (centres > 2 * _FEWEST_CYCLES) & (centres * (1 + STEP) < length - 3)
    found = np.zeros((len(signals), len(GRID_HZ)), np.float32)
    if not inside.any():
        return found
    centres = centres[inside]
    widths = np.maximum(2.0, 2 * STEP * centres)
    total = np.cumsum(power, axis=1, dtype=float)
    low, high = (interpolated(total, centres - 0.5 + side * widths / 2) for side in (-1, 1))
    ratio = (high - low) / widths / background(power, centres, 0.2, 64)
    # The cube root of a mean of periodogram values is close to normal (Wilson and Hilferty).
    averaged = np.minimum(1 + widths / 4, _MOST_AVERAGED)
    found[:, inside] = 3 * np.sqrt(averaged) * (np.cbrt(ratio) - 1)
    return found


def background(power: np.ndarray, bins: np.ndarray, share: float, least: int) -> np.ndarray:
    """The mean power of noise at `bins`, from medians over cells that widen with frequency."""
    size = power.shape[1]
    edges = [0]
    while (edge := edges[-1] + max(least, int(share * edges[-1]))) < size - least // 2:
        edges.append(edge)
    cells = np.column_stack([edges, [*edges[1:], size]])
    count = min(_MEDIAN_OF, int(np.diff(cells).max()))
    sampled = np.linspace(cells[:, 0], cells[:, 1] - 1, count, axis=1).round().astype(int)
    medians = np.sort(power.take(sampled, axis=1), axis=2)[:, :, count // 2]
    logs = np.log(medians / np.log(2) + 1e-10 * power.max(axis=1, keepdims=True) + 1e-30)
    place = np.interp(bins, cells.mean(axis=1), np.arange(len(cells)))
    return np.asarray(np.exp(interpolated(logs, place)))


@lru_cache(maxsize=32)
def _window(length: int) -> Samples:
    return np.hanning(length).astype(np.float32)
