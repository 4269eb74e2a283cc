"""Peak picking in a recording's spectrum and in its whitened envelope spectra.

The lines move in proportion to the shaft's speed, while resonances stay where they are.
Constants marked "by trial" were set on simulated rigs and the CWRU records.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import median_filter

from shaftwright.diagnosis.auto.features import TOP
from shaftwright.diagnosis.auto.significance import (
    GRID_HZ,
    HIGHEST_HZ,
    STEP,
    background,
    significance,
)
from shaftwright.diagnosis.specimen import Array, Indices, Samples
from shaftwright.signals.demodulation import prewhitened, squared, squared_envelope

KINDS = TONES, MODULATION, IMPACTS, DEFECT_SERIES, TONE_SIZES = range(5)
"""Lines of the spectrum; of the envelope with tones clipped; of the pre-whitened envelope; the
fundamentals of harmonic series in that; and the tones again, weighted by their amplitude."""
MOST_LINES = 24  # of each kind, which bounds a model's size
# Demodulation bands, in eighths of the usable spectrum. Those of one width are transformed at once.
_BANDS = ([(0, 8)], [(0, 4), (4, 8)], [(0, 2), (2, 4), (4, 6), (6, 8)], [(0, 1), (1, 2)])
_WIDE_BANDS = 3  # the whole and its halves
_LONGEST_S, _MOST_SAMPLES, _BACKGROUND_STEPS = 16.0, 2**21, 2_048  # bound the work
_CLIPPED_POWER = 25  # times the background, which noise alone never reaches
_THRESHOLD = 3.7  # standard deviations, which noise exceeds in 1 of 10,000 places
_SERIES_THRESHOLD = 2.7  # lower, since four harmonics must reach it together. By trial
_LEADING_LINES = 6  # the line after so many strong ones has half its weight. By trial
_HARMONICS = np.arange(1, 5)


@dataclass(frozen=True, eq=False)
class SpectralLines:
    """Arrays of (kinds, MOST_LINES). An unused place has a strength of zero."""

    places: Array
    """Indices of GRID_HZ."""
    strengths: Array
    sources: Array
    """For each line: its sensor, and the lowest and highest frequency of its band."""


def find_lines(
    samples: Samples, rate_hz: float, most_samples: int = _MOST_SAMPLES
) -> SpectralLines:
    """The lines of the recording's middle."""
    longest = min(round(_LONGEST_S * rate_hz), _MOST_SAMPLES, most_samples)
    length = fft.prev_fast_len(min(samples.shape[1], longest), real=True)
    middle = samples[:, (samples.shape[1] - length) // 2 :][:, :length]
    middle = middle - middle.mean(axis=1, keepdims=True)
    middle /= middle.std(axis=1, keepdims=True) + np.float32(1e-30)
    seconds, eighth = length / rate_hz, int(TOP * length / 8)
    # Enough samples for lines up to HIGHEST_HZ, with a margin over Nyquist's factor of 2.
    needed = fft.next_fast_len(round(2.6 * HIGHEST_HZ * seconds) + 16, real=True)

    spectrum = fft.rfft(middle)
    tones = significance(fft.irfft(spectrum, min(needed, length)), seconds)
    spectrum = spectrum[:, : 8 * eighth]
    power = squared(spectrum)
    # Tones are clipped, or their beats would look like modulation.
    clipped = spectrum / np.sqrt(np.maximum(_noise_power(power), power / _CLIPPED_POWER))
    modulation, impacts = (
        np.concatenate([significance(each, seconds) for each in _envelopes(whitened, needed)])
        for whitened in (clipped, prewhitened(spectrum))
    )

    bands_hz = np.concatenate(_BANDS) * eighth / seconds
    places, strengths = np.zeros((2, len(KINDS), MOST_LINES))
    sources = np.zeros((len(KINDS), MOST_LINES, 3))
    for kind, rows in enumerate((tones, modulation, impacts, _harmonic_product(impacts))):
        pick = _series_peaks if kind == DEFECT_SERIES else _line_peaks
        found, heights = pick(rows.max(axis=0), seconds)
        kept = np.argsort(-heights)[:MOST_LINES]
        found, filled = found[kept], slice(len(kept))
        # A wide band detects a line best, but only a narrow one says where it comes from.
        first = 0 if kind == TONES else _WIDE_BANDS * len(samples)
        band, sensor = np.divmod(first + rows[first:, found].argmax(axis=0), len(samples))
        edges_hz = GRID_HZ[found, None] * (0.99, 1.01) if kind == TONES else bands_hz[band]
        places[kind, filled], strengths[kind, filled] = found, heights[kept]
        sources[kind, filled] = np.column_stack([sensor, edges_hz])
    places[TONE_SIZES], sources[TONE_SIZES] = places[TONES], sources[TONES]
    strengths[TONE_SIZES] = _by_amplitude(strengths[TONES], sources[TONES], power, seconds)
    return SpectralLines(places, strengths, sources)


def _noise_power(power: np.ndarray) -> Samples:
    size = power.shape[1]
    step = 1 + size // _BACKGROUND_STEPS
    coarse = background(power, np.arange(0, size, step) + step / 2, 0.1, max(16, size // 200))
    return coarse.astype(np.float32).repeat(step, axis=1)[:, :size]


def _envelopes(spectrum: np.ndarray, most_samples: int) -> list[Samples]:
    """Squared envelopes, with a row for each band and sensor."""
    eighths = np.split(spectrum, 8, axis=1)
    if eighths[0].shape[1] > 3 * most_samples:
        # Bands far wider than any modulation hardly beat with each other, so their envelopes add.
        parts = [_decimated_envelope(each, most_samples) for each in eighths]
        return [np.concatenate([np.sum(parts[a:b], axis=0) for a, b in np.concatenate(_BANDS)])]
    return [
        _decimated_envelope(
            np.concatenate([np.hstack(eighths[a:b]) for a, b in alike]), most_samples
        )
        for alike in _BANDS
    ]


def _decimated_envelope(bands: np.ndarray, most_samples: int) -> Samples:
    # Modulation is slow, so at a high rate neighbouring samples are summed.
    summed = fft.prev_fast_len(max(1, bands.shape[1] // most_samples))
    size = fft.next_fast_len(-(-bands.shape[1] // summed), real=True)
    envelope = squared_envelope(bands, size * summed)
    return np.asarray(envelope.reshape(-1, size, summed) @ np.ones(summed, np.float32))


def _harmonic_product(rows: Array) -> Array:
    """The harmonic product spectrum, as a geometric mean. Sidebands have no harmonics."""
    shifts = np.round(np.log(_HARMONICS) / STEP).astype(int)
    near = np.pad(rows.clip(min=0.5), ((0, 0), (1, shifts[-1] + 1)), constant_values=0.5)
    near = np.maximum(np.maximum(near[:, :-2], near[:, 2:]), near[:, 1:-1])
    product = np.prod([near[:, shift : shift + rows.shape[1]] for shift in shifts], axis=0)
    return np.asarray(product ** (1 / len(shifts)))


def _local_maxima(values: Array, heights: Array, seconds: float) -> Indices:
    inner = values[1:-1]
    found = 1 + np.flatnonzero((inner >= values[:-2]) & (inner > values[2:]) & (heights[1:-1] > 0))
    hz = GRID_HZ[found]
    separation = np.abs(hz[:, None] - hz) / np.maximum(0.02 * hz, 2.2 / seconds)
    ratio = values[found] / values[found, None]
    # Leakage is no line: drop a peak beside a higher one, or near one that is four times as high.
    return found[~((separation < 1) & (ratio > 1) | (separation < 4) & (ratio > 4)).any(axis=1)]


def _line_peaks(values: Array, seconds: float) -> tuple[Indices, Array]:
    """Peaks, with less weight on the later ones: high harmonics vary with slip and resonances."""
    # Where lines crowd into a plateau, only what rises above it counts.
    plateau = (median_filter(values, 41) - 2).clip(min=0) * (GRID_HZ * seconds > 60)
    heights = values - plateau - _THRESHOLD
    found = _local_maxima(values, heights, seconds)
    strengths = np.log1p(heights[found])
    below = (np.cumsum(strengths) - strengths) / strengths.max(initial=1.0)
    return found, strengths / (1 + (below / _LEADING_LINES) ** 2)


def _series_peaks(values: Array, seconds: float) -> tuple[Indices, Array]:
    heights = values - _SERIES_THRESHOLD
    found = _local_maxima(values, heights, seconds)
    return found, heights[found]


def _by_amplitude(strengths: Array, sources: Array, power: np.ndarray, seconds: float) -> Array:
    """Tones weighted by amplitude, which tells unbalance from misalignment. Powers by trial."""
    powers = [
        power[int(sensor), max(1, round(low * seconds) - 2) : round(high * seconds) + 3].sum()
        for sensor, low, high in sources
    ]
    amplitudes = np.sqrt(powers) * np.minimum(1, strengths / 2) ** 2
    return np.asarray(2 * strengths.max() * (amplitudes / (amplitudes.max() + 1e-30)) ** 0.7)
