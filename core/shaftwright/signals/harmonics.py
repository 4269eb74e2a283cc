"""Series of harmonics in order spectra. A surprisal is −ln p, where p is the chance in noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from shaftwright.signals.envelope import Floats, OrderSpectra

HARMONICS = 5
"""Of a series. Slip smears the higher ones."""
SPREADS = (0.0, 0.004, 0.012)
"""Widths of a line over its order: slip and an unsteady speed smear it."""
LINE_CHANCE = 0.01
"""A line at a known place counts when noise would reach it less often than this."""
_MOST_PLACES, _MOST_DIVISOR = 240, 60  # bound the work of the two searches


@dataclass(frozen=True, eq=False)
class HarmonicSeries:
    row: int
    order: float
    spread: float
    surprisals: Floats
    """Of each harmonic."""
    trials: float
    """How many independent places were searched in all rows."""

    @property
    def evidence(self) -> Floats:
        return _capped(self.surprisals)

    @property
    def surprisal(self) -> float:
        """With Bonferroni's correction for the number of places searched."""
        return fisher_combined(self.evidence) - float(np.log(self.trials))

    @property
    def shown(self) -> np.ndarray:
        return np.asarray(self.surprisals > -np.log(LINE_CHANCE))


def fisher_combined(surprisals: Floats) -> float:
    """Fisher's method: the surprisal of a sum of independent ones."""
    total, terms = max(float(surprisals.sum()), 1e-9), np.arange(len(surprisals))
    return total - float(np.logaddexp.reduce(terms * np.log(total) - special.gammaln(terms + 1)))


def best_series(
    spectra: OrderSpectra, low: float, high: float, harmonics: int = HARMONICS
) -> list[HarmonicSeries]:
    """Each row's best series between two orders, if it beats noise, the strongest first."""
    numbers = np.arange(1, min(harmonics, int(spectra.top_order / high)) + 1)
    if len(numbers) < 2:
        return []
    bins = (high - low) * spectra.turns * numbers[-1]
    orders = np.linspace(low, high, int(np.clip(4 * bins, 25, _MOST_PLACES)))
    places = orders[:, None] * numbers
    surprisals = np.stack([spectra.surprisal(places, spread) for spread in SPREADS], axis=1)
    totals = _capped(surprisals).sum(axis=3)
    trials = len(totals) * len(SPREADS) * float(np.clip(2 * bins, 1, len(orders)))
    found = []
    for row, total in enumerate(totals):
        spread, at = np.unravel_index(total.argmax(), total.shape)
        series = HarmonicSeries(
            row, float(orders[at]), SPREADS[spread], surprisals[row, spread, at], trials
        )
        if series.surprisal > 0:
            order = _centre(own := spectra.row(row), series)
            # What lies at either end is leakage from a line outside.
            if orders[1] <= order <= orders[-2]:
                centred = own.surprisal(order * numbers, series.spread)[0]
                found.append(replace(series, order=order, surprisals=centred))
    return sorted(found, key=lambda series: -series.evidence.sum())


def power(spectrum: OrderSpectra, series: HarmonicSeries) -> float:
    """Above the floor, in the first two harmonics."""
    orders, width = (
        series.order * np.array([1.0, 2.0]),
        max(SPREADS[-1] * series.order, 2 / spectrum.turns),
    )
    return float(np.sum(_excess(spectrum, orders, width / series.order)) * width)


def finer_spacing(spectrum: OrderSpectra, series: HarmonicSeries, fewest: int = 2) -> float | None:
    """The fundamental of a closer series, if this one is only every n-th line of that.

    The lines between are then about as high as the series' own. Sidebands would be lower.
    """
    own = _excess(spectrum, series.order * np.array([1.0, 2.0]), series.spread).mean()
    resolved = int(series.order * spectrum.turns / 2)
    for divisor in range(fewest, min(resolved, _MOST_DIVISOR) + 1):
        numbers = np.arange(1, 2 * divisor)
        orders = numbers[numbers != divisor] * series.order / divisor
        between = np.sort(_excess(spectrum, orders, series.spread))
        if between[len(between) // 4] > own / 4:
            return series.order / divisor
    return None


def has_high_harmonics(spectrum: OrderSpectra, series: HarmonicSeries) -> bool:
    """Whether most of the next five harmonics show too, as they do for short impacts."""
    orders = series.order * np.arange(HARMONICS + 1, 2 * HARMONICS + 1)
    surprisals = np.max([spectrum.surprisal(orders, spread)[0] for spread in SPREADS], axis=0)
    return bool(np.median(surprisals) > -np.log(LINE_CHANCE))


def prominence(
    spectrum: OrderSpectra, series: HarmonicSeries, spacing: float, shaft: float
) -> Floats:
    """The first three harmonics, each over the highest line about them that has another cause.

    A real machine's envelope holds lines that noise would not give, so they are a stricter test
    than the noise floor. Sidebands and the shaft's harmonics are not among them.
    """
    numbers = np.arange(5)[:, None]
    own = (numbers * series.order + spacing * np.arange(-3, 4)).ravel()
    known = np.concatenate([own, shaft * np.arange(4 * series.order)])
    orders = np.arange(
        0.5 * series.order, min(3.5 * series.order, spectrum.top_order), 0.5 / spectrum.turns
    )
    apart = np.abs(orders[:, None] - known).min(axis=1)
    others = orders[apart > np.maximum(2 / spectrum.turns, (series.spread + SPREADS[1]) * orders)]
    highest = spectrum.ratio(others, series.spread).max(initial=1.0)
    return np.asarray(spectrum.ratio(numbers[1:4, 0] * series.order, series.spread)[0] / highest)


def sideband_share(spectrum: OrderSpectra, series: HarmonicSeries, spacing: float) -> float:
    """The power of the fundamental's weaker first sideband over its own."""
    orders = series.order + spacing * np.array([-1, 0, 1])
    below, own, above = _excess(spectrum, orders, max(series.spread, SPREADS[1]))
    return float(min(below, above) / abs(own))


def _capped(surprisals: Floats) -> Floats:
    """Harmonics fall with their number, so one above the first two has some other cause."""
    return np.minimum(surprisals, surprisals[..., :2].max(axis=-1, keepdims=True))


def _centre(spectrum: OrderSpectra, series: HarmonicSeries) -> float:
    """The centroid of the series' peak. A wide line width cannot place a sharp line well."""
    reach = max(series.spread * series.order, 1 / spectrum.turns)
    orders = series.order + reach * np.linspace(-1, 1, 81)
    places = orders[:, None] * (np.flatnonzero(series.shown) + 1)
    ratios = spectrum.ratio(places)[0]
    profile = np.expm1(np.log1p(ratios).sum(axis=1) / max(1, ratios.shape[1]))
    weights = np.maximum(profile - profile.max() / 3, 0) + 1e-30
    return float(np.average(orders, weights=weights))


def _excess(spectrum: OrderSpectra, orders: Floats, spread: float) -> Floats:
    return np.asarray((spectrum.mean_power(orders, spread) - spectrum.floor(orders))[0])
