"""Squared envelope spectra in orders of the shaft, and the significance of a line in them.

Each band is demodulated twice. Pre-whitening removes tones, and so their beats. It also removes
impacts that never slip, so the band is also demodulated as it is. An envelope is divided by its
mean, so a line's height is a depth of modulation: 0 for steady noise, 1 for impacts alone.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, special

from shaftwright.errors import InputError
from shaftwright.signals.demodulation import interpolated, prewhitened, squared, squared_envelope
from shaftwright.signals.speed import ShaftSpeed

Floats = NDArray[np.float64]

PADDING = 4  # values to a bin, so that a line between two bins keeps its height
_SEGMENT_TURNS = 100  # resolves 1/100 of an order, which is about as far as slip smears a line
_MOST_SEGMENTS, _MOST_SEGMENT_SAMPLES = 12, 2**23  # bound the time and the memory
_USABLE = 0.95  # of the spectrum: the anti-aliasing filter has the rest
_FADE = 0.04  # of a segment, at each end, so that its edges are not taken for impacts
_TAPER, _NOISE_BANDWIDTH = 0.25, 1.22  # of the envelope's Tukey window: at each end, and in bins
_BANDS_A_LEVEL, _LEVELS = 3, 8  # narrow bands cover only the low end, which bounds the search
_NARROWEST = 12  # times the rate of impacts. In narrower bands, sound bearings show deep lines
_CLIPPED = 3.0  # times the usual peak, which the scatter of real impacts seldom passes
_OVERSAMPLING = 8  # points to a cycle, so that linear interpolation loses under 5 % of a line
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

    def excess(self, orders: ArrayLike, spread: float = 0.0) -> Floats:
        """The whole power of a line above the floor. In an envelope it is its depth squared."""
        bins = np.hypot(1.0, spread * np.asarray(orders) * self.turns / _NOISE_BANDWIDTH)
        return np.asarray(
            bins * np.maximum(self.mean_power(orders, spread) - self.floor(orders), 0)
        )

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
    shaft_hz: float
    """The mean speed of what was analysed."""


def envelopes_of(
    samples: Floats, rate_hz: float, speed: ShaftSpeed, impact_order: float, top_order: float
) -> Envelopes:
    """Spectra up to `top_order`, of bands that are wide enough for impacts at `impact_order`.

    Resonances are fixed in hertz and impacts in angle, so a band is demodulated in time, and its
    envelope is then resampled at even angles of the shaft.
    """
    starts, length = _segments(len(samples) / rate_hz, _MOST_SEGMENT_SAMPLES / rate_hz, speed)
    lines = fft.next_fast_len(int(top_order * length) + 40, real=True)
    inner = np.arange(_FADE, 1 - _FADE, 1 / (_OVERSAMPLING * lines))
    ends_s = speed.times_at([starts, starts + length])
    shaft_hz = length / float(np.ptp(ends_s, axis=0).mean())
    edges = _band_edges(_USABLE * rate_hz / 2, impact_order * shaft_hz)
    power = np.zeros((1 + 2 * len(edges), PADDING * lines), np.float32)
    for start, (first, last) in zip(starts, np.rint(ends_s.T * rate_hz).astype(int), strict=True):
        places = speed.times_at(start + length * inner) * rate_hz - first
        rows = _demodulated(_without_bumps(samples[first:last], length), edges / rate_hz, places)
        power += _padded_power(rows, lines) / len(starts)
    bands = [
        DemodulationBand(low, high, white)
        for low, high in edges.tolist()
        for white in (True, False)
    ]
    widths = np.repeat(np.ptp(edges, axis=1), 2) / shaft_hz * length
    direct = OrderSpectra.of(power[:1], [rate_hz / 2 / shaft_hz * length], length, len(starts))
    return Envelopes(
        tuple(bands), OrderSpectra.of(power[1:], widths, length, len(starts)), direct, shaft_hz
    )


def _segments(seconds: float, longest_s: float, speed: ShaftSpeed) -> tuple[Floats, float]:
    """The angles at which evenly spread segments start, and their one length, in turns."""
    # The margin leaves out a standstill at either end.
    first, last = speed.turns_at([0, seconds]) + np.array([1e-3, -1e-3])
    running_s = 100 * np.median(np.diff(speed.times_at(np.linspace(first, last, 101))))
    count = int(np.ceil(max((last - first) / _SEGMENT_TURNS, running_s / longest_s)))
    angles = np.linspace(first, last, count + 1)
    lasting_s = np.diff(speed.times_at(angles))
    # A segment that lasts far longer than the others holds a standstill.
    starts = angles[:-1][lasting_s <= 2 * min(np.median(lasting_s), longest_s)]
    if not len(starts):
        raise InputError("The shaft stands still for most of the time. Record while it turns.")
    chosen = np.linspace(0, len(starts) - 1, min(len(starts), _MOST_SEGMENTS)).round().astype(int)
    return starts[chosen], float(last - first) / count


def _band_edges(top_hz: float, impact_hz: float) -> Floats:
    """Rows of low and high: the whole spectrum, then overlapping halves, quarters and so on."""
    bottom = min(2 * impact_hz, top_hz / 8)
    edges = [(bottom, top_hz)]
    for level in range(1, _LEVELS):
        width = (top_hz - bottom) / 2**level
        if width >= _NARROWEST * impact_hz:
            lows = bottom + width / 2 * np.arange(min(2 ** (level + 1) - 1, _BANDS_A_LEVEL))
            edges += [(low, low + width) for low in lows]
    return np.array(edges)


def _without_bumps(segment: Floats, turns: float) -> NDArray[np.float32]:
    """Centred and scaled, and clipped so that one knock on the sensor cannot hide a defect.

    Every defect strikes within three turns, so its own impacts set the usual peak.
    """
    centred = segment - segment.mean(dtype=float)
    peaks = [np.abs(part).max() for part in np.array_split(centred, max(1, int(turns / 3)))]
    limit = _CLIPPED * np.median(peaks) or 1.0
    return (np.clip(centred, -limit, limit) / limit).astype(np.float32)


def _demodulated(segment: np.ndarray, edges: Floats, places: Floats) -> np.ndarray:
    """The segment's slow part, then each band's two envelopes over their means, at `places`.

    `edges` are in cycles a sample.
    """
    length = fft.next_fast_len(len(segment), real=True)
    spectrum = fft.rfft(segment * _window(len(segment), _FADE), length)
    # Where the shaft is fastest the places lie closest, and an order has its highest frequency.
    kept = min(int(length / _OVERSAMPLING / np.diff(places).min()), length // 2 + 1)
    size = fft.next_fast_len(_OVERSAMPLING * kept, real=True)
    versions, rows = np.array([prewhitened(spectrum), spectrum]), [spectrum[None, :kept]]
    for low, high in (edges * length).astype(int):
        # The padding keeps aliases out of the lines that are kept.
        padded = fft.next_fast_len(max(high - low, kept) + kept, real=True)
        rows.append(fft.rfft(squared_envelope(versions[:, low:high], padded))[:, :kept])
    even = interpolated(fft.irfft(np.concatenate(rows), size), places * size / length)
    even[1:] /= even[1:].mean(axis=1, keepdims=True) + 1e-30
    return even.astype(np.float32)


def _padded_power(rows: np.ndarray, lines: int) -> NDArray[np.float32]:
    window = _window(rows.shape[1], _TAPER)
    window /= window.sum()
    rows = (rows - (rows @ window)[:, None]) * window
    padded = fft.rfft(rows, PADDING * _OVERSAMPLING * lines)[:, : PADDING * lines]
    return np.asarray(squared(padded), np.float32)


def _window(length: int, share: float) -> NDArray[np.float32]:
    """Tukey's window, which fades over `share` of the length at each end."""
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]).astype(np.float32) + 0.5
    return np.asarray(np.sin(np.pi / 2 * np.minimum(from_end / (share * length), 1)) ** 2)
