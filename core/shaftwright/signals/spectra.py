"""Averaged spectra and spectrograms, scaled so that a sine shows its own amplitude."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from shaftwright.errors import InputError

Floats = NDArray[np.float64]

_SHORTEST = 8  # samples, which give five lines
_WINDOW_S = 10  # so that the orders of a shaft at 30 rpm are five lines apart
_WINDOW_SAMPLES = 16_384, 2**21
_BATCH_SAMPLES = 500_000  # bounds the memory


@dataclass(frozen=True, eq=False)
class Spectrum:
    frequencies_hz: Floats
    amplitudes: Floats
    averages: int

    @property
    def resolution_hz(self) -> float:
        return float(self.frequencies_hz[1])

    def up_to(self, highest_hz: float) -> "Spectrum":
        end = max(3, int(np.searchsorted(self.frequencies_hz, highest_hz, side="right")))
        return Spectrum(self.frequencies_hz[:end], self.amplitudes[:end], self.averages)

    def peaks(self, count: int = 5) -> list[tuple[float, float]]:
        """The highest peaks as (Hz, amplitude), corrected for lying between two lines."""
        left, middle, right = self.amplitudes[:-2], self.amplitudes[1:-1], self.amplitudes[2:]
        tops = np.flatnonzero((middle > left) & (middle >= right))
        # Under a Hann window, the three lines around a sine give its place exactly.
        offsets = 2 * (right - left)[tops] / (left + 2 * middle + right)[tops]
        heights = middle[tops] * (1 - offsets**2) / np.sinc(offsets)
        return [
            (float((tops[i] + 1 + offsets[i]) * self.resolution_hz), float(heights[i]))
            for i in np.argsort(-heights)[:count]
        ]


@dataclass(frozen=True, eq=False)
class Spectrogram:
    times_s: Floats
    frequencies_hz: Floats
    amplitudes: Floats  # frequencies by times


def amplitude_spectrum(samples: Floats, rate_hz: float, window: int | None = None) -> Spectrum:
    """Welch's average over half-overlapping Hann windows, each without its mean.

    Parameters
    ----------
    samples, rate_hz
        The signal and its sampling rate.
    window
        The samples in one window. By default 10 s of them, which give lines 0.1 Hz apart. A
        shorter signal is one window.

    Returns
    -------
    `frequencies_hz` and `amplitudes`, in which a sine shows its peak. `peaks()` lists the highest.

    Examples
    --------
    >>> tone = 3 * np.sin(2 * np.pi * 50 * np.arange(4_000) / 1_000)
    >>> np.round(sw.amplitude_spectrum(tone, 1_000).peaks(1), 2).tolist()
    [[50.0, 3.0]]
    """
    usual = fft.next_fast_len(int(np.clip(_WINDOW_S * rate_hz, *_WINDOW_SAMPLES)), real=True)
    frames, _ = _frames(samples, window or usual)
    amplitudes = np.sqrt(_mean_squares(frames))
    return Spectrum(fft.rfftfreq(frames.shape[1], 1 / rate_hz), amplitudes, len(frames))


def spectrogram(
    samples: Floats, rate_hz: float, window: int = 256, columns: int = 400
) -> Spectrogram:
    """The spectrum through time. A column averages all its windows, so no burst is skipped."""
    frames, step = _frames(samples, min(window, max(_SHORTEST, len(samples) // 8)))
    edges = np.linspace(0, len(frames), min(columns, len(frames)) + 1).astype(int)
    squares = [_mean_squares(part) for part in np.split(frames, edges[1:-1])]
    middles = (edges[:-1] + edges[1:] - 1) / 2 * step + frames.shape[1] / 2
    frequencies = fft.rfftfreq(frames.shape[1], 1 / rate_hz)
    return Spectrogram(middles / rate_hz, frequencies, np.sqrt(squares).T)


def _frames(samples: Floats, window: int) -> tuple[Floats, int]:
    """Windows that reach to the signal's end, and the step between them."""
    if len(samples) < _SHORTEST:
        raise InputError(f"A spectrum needs {_SHORTEST} samples or more. Choose a longer stretch.")
    window = min(window, len(samples))
    spare = len(samples) - window
    step = max(1, spare // -(-spare // (window // 2))) if spare else window
    return sliding_window_view(samples, window)[::step], step


def _mean_squares(frames: Floats) -> Floats:
    """Each line's squared amplitude, averaged in batches so that memory stays small."""
    length = frames.shape[1]
    hann = 1 - np.cos(2 * np.pi / length * np.arange(length))
    total, batch = np.zeros(length // 2 + 1), max(1, _BATCH_SAMPLES // length)
    for start in range(0, len(frames), batch):
        part = np.asarray(frames[start : start + batch], float)
        lines = fft.rfft((part - part.mean(axis=1, keepdims=True)) * hann)
        total += (lines.real**2 + lines.imag**2).sum(axis=0)
    total[1 : (length + 1) // 2] *= 4  # the lines that have a twin at a negative frequency
    return total / (len(frames) * length**2)
