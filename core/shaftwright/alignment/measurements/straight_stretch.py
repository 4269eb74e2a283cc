"""Finding the straight stretch of a jack-up curve: the part after the shaft leaves the bearing."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shaftwright.alignment.measurements.sheets import Floats

MIN_POINTS = 3
_MOST_POINTS = 80
_LEAST_SCATTER = 0.001  # of the full scales; no gauge is read more finely
_BEND_PENALTY = 12.0  # in variances, so that scatter is not taken for a bend


class Stretch(NamedTuple):
    from_mm: float
    to_mm: float
    gradient_kN_mm: float


def straight_stretches(lift: Floats, load: Floats) -> list[Stretch]:
    """The straight pieces of one branch that lie beyond its knee, in order of lift.

    While the bearing still carries, a piece points at the origin. Pieces after the first come
    from a neighbour that lets go, or from the top clearance.
    """
    order = np.lexsort((load, lift))
    if len(order) < MIN_POINTS or lift.max() <= 0 or load.max() <= 0:
        return []
    groups = np.array_split(order, min(len(order), _MOST_POINTS))
    lift, load = (np.array([values[group].mean() for group in groups]) for values in (lift, load))
    found = []
    for start, stop in pairwise(_bends(lift / lift.max(), load / load.max())):
        if stop - start < MIN_POINTS or lift[stop - 1] == lift[start]:
            continue
        gradient, intercept = np.polyfit(lift[start:stop], load[start:stop], 1)
        # The first piece is the steep one, unless the sheet begins beyond the knee.
        if intercept > (0.15 * load[start] if start else 0.3 * load[stop - 1]):
            first = start + (stop - start > MIN_POINTS + 2)  # it may still lie in the knee
            found.append(Stretch(float(lift[first]), float(lift[stop - 1]), float(gradient)))
    return found


def _bends(x: Floats, y: Floats) -> list[int]:
    """Where each straight piece starts, then the end. The method is optimal partitioning."""
    count, variance = len(x), _scatter(x, y) ** 2
    sums = np.cumsum(np.pad([np.ones(count), x, y, x * x, x * y, y * y], ((0, 0), (1, 0))), axis=1)
    best, start_of = np.zeros(count + 1), np.zeros(count + 1, dtype=int)
    for stop in range(1, count + 1):
        n, sx, sy, sxx, sxy, syy = sums[:, stop, None] - sums[:, :stop]
        xx, xy, yy = sxx - sx * sx / n, sxy - sx * sy / n, syy - sy * sy / n
        # Distances are square to the line, because the steep part's error lies in the lift.
        misfit = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
        costs = best[:stop] + misfit / variance + _BEND_PENALTY
        start_of[stop], best[stop] = costs.argmin(), costs.min()
    bends = [count]
    while bends[-1]:
        bends.append(int(start_of[bends[-1]]))
    return bends[::-1]


def _scatter(x: Floats, y: Floats) -> float:
    """The standard deviation, from each point's distance to the chord between its neighbours."""
    dx, dy = x[2:] - x[:-2], y[2:] - y[:-2]
    off = abs(dx * (y[1:-1] - y[:-2]) - dy * (x[1:-1] - x[:-2])) / np.hypot(dx, dy).clip(1e-12)
    return max(float(np.quantile(off, 0.5, method="lower")) / 0.826, _LEAST_SCATTER)
