"""Features that do not depend on how long a recording is.

Each family is a vector. Its `FeatureAxis` gives every entry's sensor and band, and the least
scatter to assume within one state. Band counts and scatters were set by trial.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.specimen import Array, Indices, Samples
from shaftwright.signals.demodulation import squared, squared_envelope

FINE, BROAD, IMPULSES, SHAPE = "Fine spectrum", "Broad spectrum", "Impulsiveness", "Burst shape"
RESONANCES = "Resonances"
TOP = 0.45
"""Of the rate. Above it, the anti-aliasing filter shapes the spectrum."""
_MOST_FRAMES, _ENVELOPE_SAMPLES = 512, 2**17  # bound the work on a long recording
_BINS_A_RESONANCE = 4
_BANDS = TOP * np.array([1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1])
_QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.9])
_SHAPE_SCATTER = 0.15  # in natural logarithms of power, where 0.23 is 1 dB
_MOMENT_SCATTER = 0.05


@dataclass(frozen=True, eq=False)
class FeatureAxis:
    sensor: Indices
    low_hz: Array
    high_hz: Array
    scatter: float
    unweighted: bool = False
    """All entries count alike, whatever their scatter in training."""


@dataclass(frozen=True)
class FeatureExtractor:
    layout: RecordingLayout

    @cached_property
    def frame(self) -> int:
        """Samples in one frame of the spectrum."""
        return int(np.clip(2 ** int(np.log2(self.layout.length / 4)), 64, 1024))

    @cached_property
    def _edges(self) -> dict[str, Indices]:
        """Bands of constant relative width, in bins. Broad ones hold the shaft's lines together."""
        top = round(TOP * self.frame)
        fine = np.geomspace(1, top, 90)
        broad = np.r_[1, np.geomspace(top / (64 if self.layout.events else 16), top, 16)]
        return {
            FINE: np.unique(fine.round()).astype(np.intp),
            BROAD: np.unique(broad.round().clip(min=1)).astype(np.intp),
        }

    @cached_property
    def _even_edges(self) -> Indices:
        return np.arange(1, round(TOP * self.frame), _BINS_A_RESONANCE)

    @cached_property
    def axes(self) -> dict[str, FeatureAxis]:
        axes = {}
        for family, edges in self._edges.items():
            cycles = (edges - 0.5) / self.frame
            axes[family] = self._axis(np.r_[cycles[:-1], 0], np.r_[cycles[1:], TOP], _SHAPE_SCATTER)
        if not self.layout.events:
            cycles = (self._even_edges - 0.5) / self.frame
            even = self._axis(cycles[:-1], cycles[1:], _SHAPE_SCATTER)
            axes[RESONANCES] = replace(even, unweighted=True)
        family, each = (SHAPE, len(_QUANTILES) + 1) if self.layout.events else (IMPULSES, 3)
        low, high = np.r_[_BANDS[:-1], 0].repeat(each), np.r_[_BANDS[1:], TOP].repeat(each)
        return axes | {family: self._axis(low, high, _MOMENT_SCATTER)}

    def _axis(self, low: Array, high: Array, scatter: float) -> FeatureAxis:
        sensors, rate = len(self.layout.sensors), self.layout.rate_hz
        return FeatureAxis(
            np.arange(sensors).repeat(len(low)),
            np.tile(low * rate, sensors),
            np.tile(high * rate, sensors),
            scatter,
        )

    def extract(self, samples: Samples) -> dict[str, Array]:
        samples = samples - samples.mean(axis=1, keepdims=True)
        if self.layout.events:
            samples = np.pad(samples, ((0, 0), (0, max(0, self.layout.length - samples.shape[1]))))
        power = self._power(samples)
        vectors = {family: _log_shape(power, edges) for family, edges in self._edges.items()}
        if self.layout.events:
            vectors[SHAPE] = np.hstack([_burst_shape(band) for band in _envelopes(samples)])
        else:
            vectors[RESONANCES] = _resonances(power, self._even_edges)
            blocks = _spread(samples, min(samples.shape[1], _ENVELOPE_SAMPLES // 8), 8)
            vectors[IMPULSES] = np.hstack([_impulsiveness(band) for band in _envelopes(blocks)])
        return {family: vector.ravel().astype(float) for family, vector in vectors.items()}

    def _power(self, samples: Samples) -> Array:
        """Welch's power spectrum, over Hann windows."""
        length = min(self.frame, samples.shape[1])
        if self.layout.events:
            # Padding lets the window weigh a burst at the very start like any other.
            samples = np.pad(samples, ((0, 0), (length // 2, length // 2)))
        count = min(_MOST_FRAMES, 1 + 3 * (samples.shape[1] - length) // length)
        window = np.hanning(length).astype(np.float32)
        spectra = fft.rfft(window * _spread(samples, length, count, overlap=True), self.frame)
        power = squared(spectra) / np.square(window).sum()
        if not self.layout.events:
            return np.asarray(power.mean(axis=1), float)
        # Frames count by their energy, so the quiet before and after a burst adds nothing.
        energy = power.sum(axis=2, keepdims=True, dtype=float)
        weights = np.sqrt(energy / (energy.max(axis=1, keepdims=True) + 1e-300))
        return np.asarray((weights * power).sum(axis=1))


def _spread(samples: Samples, length: int, most: int, *, overlap: bool = False) -> Samples:
    """Stretches from all over the recording, as (sensors, stretches, length)."""
    count = most if overlap else min(most, samples.shape[1] // length)
    starts = np.linspace(0, samples.shape[1] - length, count).astype(int)
    return sliding_window_view(samples, length, axis=1)[:, starts]


def _log_shape(power: Array, edges: Indices) -> Array:
    """Each sensor's log power by band less its mean, and then that mean."""
    bands = np.add.reduceat(power[:, : edges[-1]], edges[:-1], axis=1) / np.diff(edges)
    logs = np.log(bands + 1e-7 * bands.max(axis=1, keepdims=True) + 1e-60)
    level = logs.mean(axis=1, keepdims=True)
    return np.hstack([logs - level, level])


def _resonances(power: Array, edges: Indices) -> Array:
    """Even bands, so that the bearing's ringing outweighs the machine's tones. No level."""
    logs = np.log(power[:, : edges[-1]] + 1e-9 * power.max(axis=1, keepdims=True) + 1e-60)
    bands = np.add.reduceat(logs, edges[:-1], axis=1) / np.diff(edges)
    return np.asarray(bands - bands.mean(axis=1, keepdims=True))


def _envelopes(samples: Samples) -> list[np.ndarray]:
    """The squared envelope of each band, and last of all bands together."""
    length = fft.prev_fast_len(samples.shape[-1], real=True)
    spectrum = fft.rfft(samples[..., :length])
    edges = (_BANDS * length).astype(int)
    envelopes = []
    for low, high in (*pairwise(edges), (1, edges[-1])):
        size = fft.next_fast_len(max(high - low, min(length // 2, 512)))
        envelopes.append(squared_envelope(spectrum[..., low:high], size))
    return envelopes


def _impulsiveness(envelope: np.ndarray) -> Array:
    """Logs of three moments of the envelope's power over its mean. Gain does not change them."""
    flat = envelope.reshape(len(envelope), -1) + np.float32(1e-35)
    flat /= flat.mean(axis=1, keepdims=True)
    moments = [np.square(flat).mean(axis=1), np.sqrt(flat).mean(axis=1) ** 4]
    return np.column_stack([*np.log(moments), np.log(flat + 1e-6).mean(axis=1)])


def _burst_shape(envelope: Array) -> Array:
    """Logs of the times between quantiles of the burst's energy, of its rise and of its width."""
    size, envelope = envelope.shape[1], envelope.astype(float)
    clear = (envelope - 4 * np.quantile(envelope, 0.25, axis=1, keepdims=True)).clip(min=1e-60)
    arrived = np.cumsum(clear, axis=1) / clear.sum(axis=1, keepdims=True)
    times = (arrived[:, None] < _QUANTILES[:, None]).sum(axis=2)
    rise = np.abs(clear.argmax(axis=1) - times[:, 0])
    width = clear.sum(axis=1) ** 2 / np.square(clear).sum(axis=1)
    return np.log(np.column_stack([np.diff(times, axis=1), rise, width]) / size + 1 / 256)
