"""The search for the least change of pressures whose loads fit their limits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.pressure_constraints import PressureConstraints
from shaftwright.mechanics.beam import Array

_STEP_MPA = 0.002
# A shortfall of one half-band costs more than moving every spring across its range.
_SHORTFALL_COST = 300.0


@dataclass(frozen=True, eq=False)
class ExpectedLoads:
    """The loads expected at a set of pressures, with their bands."""

    pressures_mpa: Array
    loads: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class PressureSearch:
    """From the pressures `start`. `shift` is added to every load that the model predicts."""

    model: LoadModel
    start: Array
    limits: Limits
    constraints: PressureConstraints
    shift: Array

    def expected(self, pressures: Array) -> ExpectedLoads:
        at = self.model.predict(pressures)
        return ExpectedLoads(pressures, *np.vstack([at.loads, at.low, at.high]) + self.shift)

    def fits(self, pressures: Array, margin: float) -> bool:
        """Whether the bands, widened by `margin`, fit the limits to a quarter of a half-band."""
        return self._shortfall(pressures, margin) < 0.25

    def nearest(self, margin: float, *starts: Array) -> Array:
        """The least change whose widened bands fit the limits, or else come closest to that."""
        constraints, count = self.constraints, len(self.start)
        steps = _STEP_MPA * np.eye(count + 1, count, -1)
        scale = float(np.mean(constraints.high_mpa - constraints.low_mpa)) / 4 or 1.0

        # The unknowns are the changes, in units of `scale`, and then the shortfall.
        def pressures(unknowns: Array) -> Array:
            return self.start + scale * unknowns[:-1]

        def room(unknowns: Array) -> Array:
            at = pressures(unknowns)[None]
            return np.r_[self._room(at, margin)[0] + unknowns[-1], constraints.room(at)[0]]

        def jacobian(unknowns: Array) -> Array:
            at = pressures(unknowns) + steps
            loads = self._room(at, margin)
            rooms = np.hstack([loads, constraints.room(at)])
            is_load = np.arange(rooms.shape[1]) < loads.shape[1]
            return np.column_stack([scale * (rooms[1:] - rooms[0]).T / _STEP_MPA, is_load])

        ranges = (np.array([constraints.low_mpa, constraints.high_mpa]) - self.start) / scale
        found = []
        within = self.start.clip(constraints.low_mpa, constraints.high_mpa)
        for first in starts or (within, constraints.level_mpa):
            result = minimize(
                lambda at: at[:-1] @ at[:-1] / 2 + _SHORTFALL_COST * at[-1],
                np.r_[(first - self.start) / scale, max(self._shortfall(first, margin), 0)],
                jac=lambda at: np.r_[at[:-1], _SHORTFALL_COST],
                bounds=[*ranges.T, (0, None)],
                constraints={"type": "ineq", "fun": room, "jac": jacobian},
                method="SLSQP",
                options={"maxiter": 30, "ftol": 1e-3},
            )
            found.append(constraints.settable(pressures(result.x)))
            if result.success and self.fits(found[-1], margin):
                return found[-1]
        return min(
            found, key=lambda at: (bool(constraints.dangers(at)), self._shortfall(at, margin))
        )

    def _shortfall(self, pressures: Array, margin: float) -> float:
        return -float(self._room(pressures[None], margin).min(initial=np.inf))

    def _room(self, pressures: Array, margin: float) -> Array:
        """For each row, how far each widened band is inside each limit, in present half-bands."""
        at = self.model.predict(np.vstack([self.start, pressures]))
        usual = np.maximum((at.high - at.low)[0] / 2, 1e-9)
        # A small shift may be the model's error here and be gone elsewhere, so allow for both.
        uncertain = self.shift.clip(-2 * usual, 2 * usual) * (margin > 0)
        loads = at.loads + self.shift
        low = loads - margin * (at.loads - at.low) - uncertain.clip(min=0)
        high = loads + margin * (at.high - at.loads) - uncertain.clip(max=0)
        room = np.hstack([(low - self.limits.low) / usual, (self.limits.high - high) / usual])
        return room[1:, np.isfinite(np.r_[self.limits.low, self.limits.high])]
