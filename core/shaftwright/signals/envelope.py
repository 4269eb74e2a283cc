"""Squared envelope spectra in orders of the shaft, and the significance of a line in them.

Each band is demodulated twice. Pre-whitening removes tones, and so their beats. It also removes
impacts that never slip, so the band is also demodulated as it is.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, special

from shaftwright.signals.demodulation import interpolated, prewhitened, squared, squared_envelope

Floats = NDArray[np.float64]

PADDING = 4  # values to a bin, so that a line between two bins keeps its height
_SEGMENT_TURNS = 300  # resolves 1/300 of an order, which is finer than slip smears a line
_MOST_SEGMENTS, _MOST_SEGMENT_SAMPLES = 12, 2**23  # bound the time and the memory
_USABLE = 0.95  # of the spectrum: the anti-aliasing filter has the rest
_FADE = 0.04  # of a segment, at each end, so that its edges are not taken for impacts
_TAPER, _NOISE_BANDWIDTH = 0.25, 1.22  # of the envelope's Tukey window: at each end, and in bins
_BANDS_A_LEVEL, _LEVELS = 7, 8  # narrow bands cover only the low end, which bounds the search
_MEDIAN_EFFICIENCY = 0.48  # (ln 2)²: a median of exponential values, against their mean
_LEVEL_FROM = 0.8  # of a band's width: see `OrderSpectra.of`
# A real floor is not perfectly smooth, so it never counts as known better than from this many bins.
_MOST_FLOOR_BINS = 100


@dataclass(frozen=True)
class DemodulationBand:
    low_hz: float
    high_hz: float
    whitened: bool


@dataclass(frozen=True, eq=False)
class OrderSpectra:
    """Power spectra, a row each, with PADDING values to a bin, and their noise floors."""

    sums: Floats
    """The running sum of the power, which gives its mean over any width at once."""
    log_floors: Floats
    knots: Floats
    """The bins at which the floor was measured."""
    counts: Floats
    """How many independent bins each knot's floor is worth."""
    turns: float
    """Of the shaft in one segment, which is the number of bins to an order."""
    segments: int

    @classmethod
    def of(cls, padded: NDArray[np.float32], ends: ArrayLike, turns: float, segments: int) -> Self:
        """The floor is a median centred on each knot, so that a slope does not bias it.

        An envelope's spectrum falls to nothing at its band's width, in `ends`. The floor is held
        level before that, where it would fall faster than the knots can follow.
        """
        power = padded[:, ::PADDING]
        knots = np.unique(np.geomspace(3, power.shape[1] - 1, 48).round()).astype(int)
        reaches = np.minimum(knots - 1, np.maximum(knots // 4, 32))
        cells = [power[:, k - r : k + r + 1] for k, r in zip(knots, reaches, strict=True)]
        medians = np.column_stack([np.sort(cell)[:, cell.shape[1] // 2] for cell in cells])
        floors = medians.astype(float) * segments / special.gammaincinv(segments, 0.5)
        # Rounding errors of the transforms repeat, and must not pass for lines.
        floors += 1e-11 * power.max(axis=1, keepdims=True).astype(float) + 1e-300
        last = np.searchsorted(knots, _LEVEL_FROM * np.asarray(ends))[:, None] - 1
        floors = np.take_along_axis(floors, np.minimum(np.arange(len(knots)), last), axis=1)
        sizes = np.array([cell.shape[1] for cell in cells]) * segments / _NOISE_BANDWIDTH
        counts = np.minimum(_MEDIAN_EFFICIENCY * sizes, _MOST_FLOOR_BINS)
        sums = np.pad(np.cumsum(padded, axis=1, dtype=float), ((0, 0), (1, 0)))
        return cls(sums, np.log(floors), knots * 1.0, counts, turns, segments)

    @property
    def top_order(self) -> float:
        return (self.sums.shape[1] - 3) / PADDING / self.turns

    def row(self, index: int) -> Self:
        return replace(self, sums=self.sums[index, None], log_floors=self.log_floors[index, None])

    def floor(self, orders: ArrayLike) -> Floats:
        """The mean power of the noise, as (rows, *orders.shape)."""
        place = np.interp(np.asarray(orders) * self.turns, self.knots, np.arange(len(self.knots)))
        return np.asarray(np.exp(interpolated(self.log_floors, place)))

    def mean_power(self, orders: ArrayLike, spread: float = 0.0) -> Floats:
        """The power over a width of `spread` times each order."""
        centres = np.asarray(orders) * self.turns * PADDING
        widths = np.maximum(spread * centres, 1.0)
        low, high = (interpolated(self.sums, centres + 0.5 + side * widths) for side in (-0.5, 0.5))
        return np.asarray(np.maximum(high - low, 0) / widths)

    def ratio(self, orders: ArrayLike, spread: float = 0.0) -> Floats:
        return self.mean_power(orders, spread) / self.floor(orders)

    def surprisal(self, orders: ArrayLike, spread: float = 0.0) -> Floats:
        """Minus the logarithm of the chance that noise alone stands so far above the floor.

        The ratio of two mean powers has an F distribution. The signed root of its deviance
        is close to normal, far into the tail.
        """
        bins = np.asarray(orders) * self.turns
        ratio = self.ratio(orders, spread) + 1e-9
        own = self.segments * np.hypot(1.0, spread * bins / _NOISE_BANDWIDTH)
        around = np.interp(bins, self.knots, self.counts)
        pooled = (own * ratio + around) / (own + around)
        deviance = 2 * ((own + around) * np.log(pooled) - own * np.log(ratio))
        return np.asarray(-special.log_ndtr(np.sign(1 - ratio) * np.sqrt(np.abs(deviance))))


@dataclass(frozen=True, eq=False)
class Envelopes:
    bands: tuple[DemodulationBand, ...]
    spectra: OrderSpectra
    """Of the squared envelope, with a row for each band."""
    direct: OrderSpectra
    """Of the signal itself."""


def envelopes_of(
    samples: Floats, rate_hz: float, shaft_hz: float, impact_order: float, top_order: float
) -> Envelopes:
    """Spectra up to `top_order`, of bands that are wide enough for impacts at `impact_order`."""
    longest = min(_SEGMENT_TURNS * rate_hz / shaft_hz, _MOST_SEGMENT_SAMPLES)
    count = int(np.ceil(len(samples) / longest))
    length = fft.prev_fast_len(len(samples) // count, real=True)
    starts = np.linspace(0, len(samples) - length, min(count, _MOST_SEGMENTS)).astype(int)
    seconds = length / rate_hz
    edges = _band_edges(int(_USABLE * length / 2), impact_order * shaft_hz * seconds)
    lines = min(int(top_order * shaft_hz * seconds) + 40, length // 2)
    fade = _window(length, _FADE)
    scale = float(np.ptp(samples)) * length**0.5
    power = np.zeros((1 + 2 * len(edges), PADDING * lines), np.float32)
    for start in starts:
        segment = samples[start : start + length]
        spectrum = fft.rfft(((segment - segment.mean()) / scale).astype(np.float32) * fade)
        versions = np.array([prewhitened(spectrum), spectrum])
        demodulated = [_envelope_transform(versions[:, low:high], lines) for low, high in edges]
        power += _padded_power(np.concatenate([spectrum[None, :lines], *demodulated]))
    bands = [
        DemodulationBand(low / seconds, high / seconds, whitened)
        for low, high in edges
        for whitened in (True, False)
    ]
    turns = shaft_hz * seconds
    widths = np.repeat([high - low for low, high in edges], 2)
    direct = OrderSpectra.of(power[:1], [length], turns, len(starts))
    spectra = OrderSpectra.of(power[1:], widths, turns, len(starts))
    return Envelopes(tuple(bands), spectra, direct)


def _band_edges(top: int, impact_bins: float) -> list[tuple[int, int]]:
    """In bins: the whole spectrum, then half-overlapping halves, quarters and so on."""
    bottom = int(min(2 * impact_bins, top / 8))
    edges = [(bottom, top)]
    for level in range(1, _LEVELS):
        width = (top - bottom) >> level
        if width >= 3 * impact_bins:
            lows = bottom + width // 2 * np.arange(min(2 ** (level + 1) - 1, _BANDS_A_LEVEL))
            edges += [(int(low), int(low) + width) for low in lows]
    return edges


def _envelope_transform(band: np.ndarray, lines: int) -> np.ndarray:
    """The first lines of the squared envelope's transform. Padding keeps aliases out of them."""
    size = fft.next_fast_len(max(band.shape[1], lines) + lines, real=True)
    return np.asarray(fft.rfft(squared_envelope(band, size))[:, :lines])


def _padded_power(transforms: np.ndarray) -> NDArray[np.float32]:
    lines = transforms.shape[1]
    size = 2 * fft.next_fast_len(lines, real=True)
    edge = round(_FADE * size)
    rows = fft.irfft(transforms, size, norm="forward")[:, edge : size - edge]
    window = _window(rows.shape[1], _TAPER)
    rows = (rows - (rows @ window / window.sum())[:, None]) * window
    padded = fft.rfft(rows, PADDING * size, norm="forward")[:, : PADDING * lines]
    return np.asarray(squared(padded), np.float32)


def _window(length: int, share: float) -> NDArray[np.float32]:
    """Tukey's window, which fades over `share` of the length at each end."""
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]).astype(np.float32) + 0.5
    return np.asarray(np.sin(np.pi / 2 * np.minimum(from_end / (share * length), 1)) ** 2)
