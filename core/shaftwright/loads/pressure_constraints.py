"""The pressures that advice may choose: in range, with the raft level and every bearing safe."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import lsq_linear

from shaftwright.errors import InputError
from shaftwright.files.text import listed, name_key
from shaftwright.loads.limits import Limits
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.trials import safe_loads_kg
from shaftwright.mechanics.beam import Array
from shaftwright.mechanics.raft import Raft
from shaftwright.mechanics.raft.levelling import heights_and_slopes
from shaftwright.mechanics.raft.model import RaftModel, to_plane

# Without a raft model, the springs' total force and moments may change by as much as a plane of
# pressures that nowhere exceeds this share of the mean pressure.
LEVEL_SHARE = 0.025
# Advice uses this share of the tolerance. The rest covers the rig's departure from its drawing.
_AIM = 0.6
SETTING_MPA = 0.001
_RETREATS = 40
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

    def loads_kg(self, pressures_mpa: Array) -> Array:
        return self.frame.solve(pressures_mpa[..., self.order]).bearing_load_kg


@dataclass(frozen=True, eq=False)
class PressureConstraints:
    """`tilt @ (pressures - reference_mpa)` is the raft's plane at each spring, in tolerances."""

    springs: tuple[str, ...]
    low_mpa: Array
    high_mpa: Array
    reference_mpa: Array
    tilt: Array
    default_limits: DefaultLoadLimits | None

    @classmethod
    def of(
        cls, model: LoadModel, limits: Limits, raft: Raft | None, ranges: Limits | None
    ) -> PressureConstraints:
        springs, reference = model.rig.springs, model.reference_mpa
        bounds = [(model.lowest_mpa, model.highest_mpa)]
        if ranges:
            bounds.append((ranges.low, ranges.high))
        default_limits = None
        if raft:
            frame, order = RaftModel(raft), _spring_order(raft, springs)
            default_limits = DefaultLoadLimits.of(frame, order.argsort(), reference, limits)
            bounds.append((raft.pressure_range_mpa[0][order], raft.pressure_range_mpa[1][order]))
            slopes = frame.to_plane @ heights_and_slopes(frame, reference[order.argsort()])[1]
            tilt = slopes[np.ix_(order, order)] / raft.level_tolerance_mm
        elif model.layout and model.layout.positions_mm is not None:
            tilt = to_plane(model.layout.positions_mm) / (LEVEL_SHARE * reference.mean())
        else:
            raise InputError(
                "Advice must keep the raft level, and nothing says where the springs are. Give a "
                "raft model, or train with a zones table that has x [mm] and y [mm]."
            )
        low, high = np.max(bounds, axis=0)[0], np.min(bounds, axis=0)[1]
        if (low > high).any():
            raise InputError(
                f"The range of {listed(np.array(springs)[low > high].tolist())} lies outside the "
                "pressures that the model was trained on, or that the raft allows. Correct it."
            )
        constraints = cls(springs, low, high, reference, tilt, default_limits)
        if not constraints.allows(constraints.level_mpa):
            raise InputError("The raft cannot be level within the springs' ranges. Widen them.")
        return constraints

    def out_of_level(self, pressures_mpa: Array) -> float:
        """As a share of the tolerance."""
        return float(np.abs(self.tilt @ (pressures_mpa - self.reference_mpa)).max(initial=0))

    def allows(self, pressures_mpa: Array) -> bool:
        within = pressures_mpa.clip(self.low_mpa, self.high_mpa)
        near = np.abs(pressures_mpa - within).max() <= 5 * SETTING_MPA
        return bool(near) and self.out_of_level(pressures_mpa) <= 1

    def dangers(self, pressures_mpa: Array) -> str:
        """What the raft model says they would do to bearings without a limit, if anything."""
        if not (default := self.default_limits):
            return ""
        loads = default.loads_kg(pressures_mpa)
        harms = np.where(loads < default.usual_kg, "unload", "overload")
        unsafe = np.flatnonzero(~default.safe.hold(loads))
        return " and ".join(f"{harms[at]} '{default.safe.names[at]}'" for at in unsafe)

    def room(self, pressures_mpa: Array) -> Array:
        """For each row of pressures, values that are not negative where advice may go."""
        plane = (pressures_mpa - self.reference_mpa) @ self.tilt.T
        bearings = [self.default_limits.room(pressures_mpa)] if self.default_limits else []
        return np.hstack([_AIM + plane, _AIM - plane, *bearings])

    @cached_property
    def level_mpa(self) -> Array:
        """Pressures within the ranges that are as level as can be."""
        matrix = np.vstack([self.tilt, 1e-2 * np.eye(len(self.springs))])
        bounds = self.low_mpa, self.high_mpa + 1e-9
        found = lsq_linear(matrix, matrix @ self.reference_mpa, bounds, method="bvls").x
        return found.clip(self.low_mpa, self.high_mpa)

    def settable(self, pressures_mpa: Array) -> Array:
        """Rounded as a regulator is set, and moved towards level if the search broke a rule."""
        excess = self.out_of_level(pressures_mpa)
        if excess > 1.05 * _AIM:
            pressures_mpa = self.level_mpa + (pressures_mpa - self.level_mpa) * (_AIM / excess)
            if not self.allows(pressures_mpa):
                pressures_mpa = self.level_mpa
        for _ in range(_RETREATS):
            if not self.dangers(pressures_mpa) or self.dangers(self.level_mpa):
                break
            pressures_mpa = self.level_mpa + 0.8 * (pressures_mpa - self.level_mpa)
        rounded = (pressures_mpa / SETTING_MPA).round() * SETTING_MPA
        return rounded.clip(self.low_mpa, self.high_mpa)


def _spring_order(raft: Raft, springs: tuple[str, ...]) -> np.ndarray:
    """Where each of a model's springs is in the raft's list."""
    places = {name_key(name): at for at, name in enumerate(raft.spring_names)}
    if set(places) != set(map(name_key, springs)):
        raise InputError(
            f"The raft '{raft.name}' has the springs {listed(list(raft.spring_names), 4)}, and "
            f"the model has {listed(list(springs), 4)}. Choose the raft that the model is of."
        )
    return np.array([places[name_key(name)] for name in springs])
