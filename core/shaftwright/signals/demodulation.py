"""The whitened envelope: the steps that the defect search and the diagnosis method auto share.

Each works along the last axis, on the one-sided transform of a real signal.
"""

import numpy as np
from scipy import fft


def squared(values: np.ndarray) -> np.ndarray:
    """The squared magnitude of complex values, without the root that `abs` would take."""
    return np.asarray(np.square(values.real) + np.square(values.imag))


def prewhitened(spectrum: np.ndarray) -> np.ndarray:
    """Cepstral pre-whitening, X / |X|. It removes tones and resonances, and keeps impacts."""
    return np.asarray(spectrum / np.sqrt(squared(spectrum) + np.float32(1e-30)))


def squared_envelope(band: np.ndarray, size: int) -> np.ndarray:
    """Hilbert demodulation of the lines in `band`: |analytic signal|², at `size` even times."""
    return squared(fft.ifft(band, size, norm="ortho"))


def interpolated(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each row at fractional indices, by linear interpolation."""
    below = places.astype(int)
    left, right = (rows.take(at, axis=1, mode="clip") for at in (below, below + 1))
    return np.asarray(left + (places - below) * (right - left))
