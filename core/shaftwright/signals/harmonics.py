"""Series of harmonics in order spectra. A surprisal is −ln p, where p is the chance in noise."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from shaftwright.signals.envelope import Floats, OrderSpectra

HARMONICS = 5
"""Of a series. Slip smears the higher ones."""
SPREADS = (0.0, 0.004, 0.012)
"""Widths of a line over its order: slip and an unsteady speed smear it."""
LINE_CHANCE = 0.01
"""A line at a known place counts when noise would reach it less often than this."""
_DEPTH_HARMONICS = 3
_AS_HIGH = 0.6  # share of power. A real defect's sidebands reach a half
_MOST_PLACES, _MOST_DIVISOR = 240, 60  # bound the work of the two searches


@dataclass(frozen=True, eq=False)
class HarmonicSeries:
    row: int
    order: float
    spread: float
    surprisals: Floats
    """Of each harmonic."""
    surprisal: float
    """Of them all, with Bonferroni's correction for the number of places searched."""

    @property
    def shows_fundamental(self) -> bool:
        """Otherwise the lines may be the series of something two or three times as fast."""
        return bool(self.surprisals[0] > -np.log(LINE_CHANCE))


def best_series(
    spectra: OrderSpectra, low: float, high: float, harmonics: int = HARMONICS
) -> list[HarmonicSeries]:
    """Each row's best series between two orders, if it beats noise, the strongest first."""
    numbers = np.arange(1, harmonics + 1)
    bins = (high - low) * spectra.turns * numbers[-1]
    orders = np.linspace(low, high, int(np.clip(4 * bins, 49, _MOST_PLACES)))
    places = orders[:, None] * numbers
    surprisals = np.stack([spectra.surprisal(places, spread) for spread in SPREADS], axis=1)
    trials = len(surprisals) * len(SPREADS) * float(np.clip(2 * bins, 1, len(orders)))
    found = []
    for row, totals in enumerate(surprisals.sum(axis=3)):
        spread, at = np.unravel_index(totals.argmax(), totals.shape)
        own = surprisals[row, spread, at]
        surprisal = _fisher_combined(own) - float(np.log(trials))
        # What lies at either end is leakage from a line outside.
        if surprisal > 0 and 0 < at < len(orders) - 1:
            found.append(HarmonicSeries(row, float(orders[at]), SPREADS[spread], own, surprisal))
    return sorted(found, key=lambda series: -series.surprisal)


def depth(spectrum: OrderSpectra, series: HarmonicSeries) -> float:
    """Of the modulation. It is a geometric mean over harmonics, so a single beat has none."""
    powers = spectrum.excess(series.order * np.arange(1, _DEPTH_HARMONICS + 1), series.spread)
    return float(powers.prod() ** (0.5 / _DEPTH_HARMONICS))


def finer_spacing(spectrum: OrderSpectra, series: HarmonicSeries) -> float | None:
    """The fundamental of a closer series, if this one is only every n-th line of that.

    Three in four of the lines between are then about as high as the series' own.
    """
    own = np.sqrt(spectrum.excess(series.order * np.array([1.0, 2.0]), series.spread).prod())
    resolved = int(series.order * spectrum.turns / 2)
    for divisor in range(2, min(resolved, _MOST_DIVISOR) + 1):
        numbers = np.arange(1, 2 * divisor)
        orders = numbers[numbers != divisor] * series.order / divisor
        between = np.sort(spectrum.excess(orders, series.spread)[0])
        if between[len(between) // 4] > _AS_HIGH * own > 0:
            return series.order / divisor
    return None


def has_high_harmonics(spectrum: OrderSpectra, series: HarmonicSeries) -> bool:
    """Whether most of the next five harmonics show too, as they do for short impacts."""
    orders = series.order * np.arange(HARMONICS + 1, 2 * HARMONICS + 1)
    surprisals = np.max([spectrum.surprisal(orders, spread)[0] for spread in SPREADS], axis=0)
    return bool(np.median(surprisals) > -np.log(LINE_CHANCE))


def sideband_share(spectrum: OrderSpectra, series: HarmonicSeries, spacing: float) -> float:
    """The power of the fundamental's weaker first sideband over its own."""
    orders = series.order + spacing * np.array([-1, 0, 1])
    below, own, above = spectrum.excess(orders, series.spread)[0]
    return float(min(below, above) / own) if own else 0.0


def _fisher_combined(surprisals: Floats) -> float:
    """Fisher's method: the surprisal of a sum of independent ones."""
    total, terms = max(float(surprisals.sum()), 1e-9), np.arange(len(surprisals))
    return total - float(np.logaddexp.reduce(terms * np.log(total) - special.gammaln(terms + 1)))
