"""How a worn bearing's level goes on growing: a sample of fitted paths, and the present pace.

The level x grows at a rate proportional to x to a power, as a crack does under Paris's law. Power
0 is a straight line, 1 is exponential, and more runs away. For each power one transform of x is
linear in time, so its fit has a closed form. The paths are drawn from all powers, in
proportion to their likelihood.

Real bearings leave their fitted path suddenly, so the early end comes from the pace instead.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from shaftwright.forecasting.trend.alarm import Floats

COVERAGE = 0.9
QUANTILES = ((1 - COVERAGE) / 2, 0.5, (1 + COVERAGE) / 2)
GROWTH_RATE_SCATTER = 0.45
"""The standard deviation of the logarithm of the future growth rate over the fitted one.

Wear does not keep to one law. This is set so that the interval holds on simulated runs.
"""
VIBRATION_SPEED_UP = 10.0
"""The early end lets the pace quicken by this factor. It is set on real runs to failure."""
TEMPERATURE_SPEED_UP = 2.0
"""The same for a temperature. It is set on simulated runs, for want of real ones."""
_PEAK_READINGS = 5
_RECENT_SHARE = 10
_POWERS = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0)
_WALK_VARIANCES = (0.3, 3.0, 30.0)  # the level's own random walk over the fit, in noise variances
_PATHS = 4_000
_MOST_POINTS = 60
_FEWEST_POINTS = 6
_WIDEST = 8.0


@dataclass(frozen=True, eq=False)
class GrowthPaths:
    """Each path's power, its logarithmic level now, and that level's growth in an hour."""

    powers: Floats
    levels: Floats
    rates: Floats

    @property
    def is_rising(self) -> bool:
        return bool(np.mean(self.rates > 0) > 0.8)

    def hours_to(self, level: float) -> Floats:
        """The QUANTILES of the time from now. Infinite where the level is never reached."""
        climb = _box_cox(np.maximum(level - self.levels, 0), 1 - self.powers)
        hours = np.divide(climb, self.rates, out=np.full(_PATHS, np.inf), where=self.rates > 0)
        return np.quantile(hours, QUANTILES, method="nearest")

    def levels_after(self, hours: Floats) -> Floats:
        """The QUANTILES of the level, as (3, times)."""
        climb = np.maximum(self.rates, 0) * hours[:, None]
        with np.errstate(all="ignore"):
            exponent = 1 - self.powers
            grown = np.where(exponent == 0, climb, np.log1p(exponent * climb) / exponent)
        levels = self.levels + np.where(np.isfinite(grown), grown, np.inf)
        return np.quantile(levels, QUANTILES, axis=1, method="nearest")


def hours_at_pace(hours: Floats, levels: Floats, baseline: float, limit: float) -> float:
    """How long the newest peak needs to reach the limit. The readings are those since the onset.

    The pace is the mean one since the onset, plus that at which the peak has left the median of
    the last tenth. So scatter and a fresh jump both shorten the time.
    """
    peak = levels[-_PEAK_READINGS:].max()
    recent = levels[-max(3, len(levels) // _RECENT_SHARE) :]
    jump = max(0, peak - np.median(recent))
    climb = max(peak - baseline, 0.1) + jump * len(levels) / len(recent)
    return float(max(0, limit - peak) * (hours[-1] - hours[0]) / climb)


def growth_paths(hours: Floats, levels: Floats, onset: int) -> GrowthPaths:
    """From the levels since the onset."""
    start = max(0, min(onset, len(levels) - _FEWEST_POINTS))
    hours, levels = hours[start:], _without_spikes(levels[start:])
    span = hours[-1] - hours[0]
    ages, levels = _thinned((hours[-1] - hours) / span), _thinned(levels)
    latest, freedom = levels[-1], len(levels) - 2
    # A broken sensor's 9,999 °C would overflow the transforms.
    levels = np.clip(levels, latest - _WIDEST, latest + _WIDEST)
    laws = list(product(_POWERS, _WALK_VARIANCES))
    fits = [_fit(ages, levels - latest, *law) for law in laws]
    likelihood, means, roots = (np.array(part) for part in zip(*fits, strict=True))

    random = np.random.default_rng(0)
    weights = np.exp(likelihood - likelihood.max())
    chosen = random.choice(len(laws), _PATHS, p=weights / weights.sum())
    draws = random.standard_normal((_PATHS, 2, 1))
    draws /= np.sqrt(random.chisquare(freedom, (_PATHS, 1, 1)) / freedom)
    now, slopes = (means[chosen] + (roots[chosen] @ draws)[..., 0]).T
    powers = np.array(laws)[chosen, 0]
    factors = np.exp(np.clip(now, -1, 1))  # near the last reading the transform is a logarithm
    rates = (
        slopes * factors ** (powers - 1) / span * random.lognormal(0, GROWTH_RATE_SCATTER, _PATHS)
    )
    return GrowthPaths(powers, latest + np.log(factors), rates)


def _fit(
    ages: Floats, levels: Floats, power: float, walk_variance: float
) -> tuple[float, Floats, Floats]:
    """The log likelihood, the transform's value and slope now, and their covariance's root.

    The random walk starts now and runs backwards, so that recent readings count most.
    """
    smooth = np.polyval(np.polyfit(ages, levels, 2), ages)
    stretch = np.exp((1 - power) * smooth)  # of the transform against the logarithm
    walk = np.linalg.cholesky(np.eye(len(ages)) + walk_variance * np.minimum.outer(ages, ages))
    columns = [np.ones(len(ages)), -ages, _box_cox(levels, 1 - power)]
    whitened = np.linalg.solve(walk, np.column_stack(columns) / stretch[:, None])
    design, values = whitened[:, :2], whitened[:, 2]
    inverse = np.linalg.inv(design.T @ design)
    mean = inverse @ design.T @ values
    variance = np.sum((values - design @ mean) ** 2) / (len(ages) - 2) + 1e-10
    jacobian = (1 - power) * np.sum(levels - smooth)
    likelihood = jacobian - np.log(np.diag(walk)).sum() - len(ages) / 2 * np.log(variance)
    return float(likelihood), mean, np.linalg.cholesky(inverse * variance)


def _box_cox(levels: Floats, exponent: Floats | float) -> Floats:
    """(x^exponent - 1) / exponent, where the levels are ln x. SciPy's is slow to import."""
    with np.errstate(invalid="ignore"):
        return np.where(exponent == 0, levels, np.expm1(exponent * levels) / exponent)


def _without_spikes(levels: Floats) -> Floats:
    """Replace a reading that is far from both neighbours. The last stays: it may start a rise."""
    medians = np.median(np.lib.stride_tricks.sliding_window_view(levels, 3), axis=1)
    is_spike = np.abs(levels[1:-1] - medians) > 3 * np.median(np.abs(np.diff(levels)))
    return np.concatenate([levels[:1], np.where(is_spike, medians, levels[1:-1]), levels[-1:]])


def _thinned(values: Floats) -> Floats:
    return np.array(
        [part.mean() for part in np.array_split(values, min(len(values), _MOST_POINTS))]
    )
