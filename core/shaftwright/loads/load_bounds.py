"""Bounds on the loads that any allowed pressures give, to show that limits are out of reach.

The search is local, so its failure shows nothing. The allowed pressures form a polytope, and over
it the loads are nearly linear. A linear programme finds the best point of a linear fit for
certain. Limits are ruled out only if that point misses them by more than the fit can be wrong.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import OptimizeResult, linprog

from shaftwright.loads.limits import Limits
from shaftwright.loads.pressure_search import PressureSearch
from shaftwright.mechanics.beam import Array

_RANDOM_CORNERS, _INNER_POINTS, _POINTS_PER_SPRING = 40, 400, 5
# The fit's error anywhere is taken as this many times the largest in the sample.
_SAFETY = 2.0


class LoadBounds:
    """Of the model's loads and, with a raft model, of its other bearings' loads."""

    def __init__(self, search: PressureSearch) -> None:
        self._search, constraints, rng = search, search.constraints, np.random.default_rng(0)
        # The corners at which one load is extreme are where a limit is met, if anywhere.
        gradients = search.model.sensitivity(constraints.level_mpa)
        random = rng.normal(size=(_RANDOM_CORNERS, len(search.start)))
        corners = np.array([self._solve(aim).x for aim in (*gradients, *-gradients, *random)])
        inner = rng.dirichlet(np.full(len(corners), 0.05), _INNER_POINTS) @ corners
        points = np.vstack([corners, inner, constraints.level_mpa])
        loads = search.model.predict(points).loads + search.shift
        if constraints.default_limits:
            bearings = constraints.default_limits.loads_kg(points)
            loads = np.hstack([loads, bearings])
            # A bearing that lifts off breaks the straight line, but such pressures are barred.
            is_safe = constraints.default_limits.safe.hold(bearings).all(axis=1)
            if is_safe.sum() > _POINTS_PER_SPRING * len(constraints.springs):
                points, loads = points[is_safe], loads[is_safe]
        terms = np.c_[points, np.ones(len(points))]
        self._fit = np.linalg.lstsq(terms, loads)[0]
        self._residuals = terms @ self._fit - loads

    @property
    def most_promising_mpa(self) -> Array:
        return self._closest(self._search.limits)[0].x[:-1]

    def rule_out(self, limits: Limits) -> bool:
        """The programme's dual weights name one sum of loads that misses the same sum of limits."""
        closest, residuals = self._closest(limits)
        weights = closest.ineqlin.marginals[-residuals.shape[1] :]
        return bool(closest.fun > _SAFETY * np.abs(residuals @ weights).max() + 1e-6)

    def _closest(self, limits: Limits) -> tuple[OptimizeResult, Array]:
        """The pressures whose largest miss of a limit is least, and the fit's residuals in each."""
        default_limits = self._search.constraints.default_limits
        every = [limits, default_limits.safe] if default_limits else [limits]
        low, high = np.hstack([(at.low, at.high) for at in every])
        slopes, constant = self._fit[:-1].T, self._fit[-1]
        rows = np.c_[np.vstack([-slopes, slopes]), -np.tile(self._residuals.std(axis=0) + 1e-3, 2)]
        most = np.r_[constant - low, high - constant]
        is_set = np.isfinite(most)
        closest = self._solve(np.eye(rows.shape[1])[-1], rows[is_set], most[is_set])
        return closest, np.c_[-self._residuals, self._residuals][:, is_set]

    def _solve(self, cost: Array, *constraint: Array) -> OptimizeResult:
        """Within the ranges and the whole level tolerance. Unknowns may follow the pressures."""
        constraints = self._search.constraints
        extra = len(cost) - len(constraints.springs)
        level = constraints.tilt @ constraints.reference_mpa
        rows = np.pad(np.vstack([constraints.tilt, -constraints.tilt]), ((0, 0), (0, extra)))
        most = np.r_[1 + level, 1 - level]
        if constraint:
            rows, most = np.vstack([rows, constraint[0]]), np.r_[most, constraint[1]]
        ranges = list(zip(constraints.low_mpa, constraints.high_mpa, strict=True))
        return linprog(cost, rows, most, bounds=ranges + [(0, None)] * extra)
