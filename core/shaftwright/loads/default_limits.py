"""Default load limits, so that advice never lifts or overloads a bearing that has none."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shaftwright.files.text import name_key
from shaftwright.loads.limits import Limits
from shaftwright.loads.trials import safe_loads_kg
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.raft.model import RaftModel

# Advice stops this share short of an unsafe load, since the rig departs from its drawing.
_RESERVE = 0.15
# Advised pressures stay set, so they may lift only a bearing that carries under this share.
_IDLE_SHARE = 0.001


@dataclass(frozen=True, eq=False)
class DefaultLoadLimits:
    """The raft model's safe loads, on each side of each bearing where the user has set no limit."""

    frame: RaftModel
    order: np.ndarray
    """Where each of the raft's springs is among the pressures."""
    usual_kg: Array
    safe: Limits

    @classmethod
    def of(
        cls, frame: RaftModel, order: np.ndarray, level_mpa: Array, limits: Limits
    ) -> DefaultLoadLimits:
        names, levelled = frame.raft.shaft.bearing_names, frame.solve(level_mpa[order])
        low, high = safe_loads_kg(levelled, _IDLE_SHARE)
        own = dict(zip(map(name_key, limits.names), ~np.isnan(limits.sides), strict=True))
        has_low, has_high = np.array([own.get(name_key(at), (False, False)) for at in names]).T
        low, high = np.where(has_low, -np.inf, low), np.where(has_high, np.inf, high)
        safe = Limits(tuple(names), ("kg",) * len(names), low, high)
        return cls(frame, order, levelled.bearing_load_kg, safe)

    def room(self, pressures_mpa: Array) -> Array:
        """For each row of pressures, values that are not negative where advice may go."""
        sides = np.r_[self.safe.low, self.safe.high]
        kept = np.isfinite(sides)
        changes = np.tile(self.loads_kg(pressures_mpa) - self.usual_kg, 2)[..., kept]
        return (1 - changes / (sides - np.tile(self.usual_kg, 2))[kept]) / _RESERVE - 1

    def dangers(self, pressures_mpa: Array) -> list[str]:
        """Such as "overload 'Motor'"."""
        loads = self.loads_kg(pressures_mpa)
        return [
            f"{'unload' if loads[at] < self.usual_kg[at] else 'overload'} '{self.safe.names[at]}'"
            for at in np.flatnonzero(~self.safe.hold(loads))
        ]

    def loads_kg(self, pressures_mpa: Array) -> Array:
        return self.frame.solve(pressures_mpa[..., self.order]).bearing_load_kg
