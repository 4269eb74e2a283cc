"""From a belief to a move: whether the targets can be reached, and the best way there."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr

from shaftwright.alignment.advice.belief import MEMBERS, Belief, paired_normals
from shaftwright.learning.least_squares import fit_batch

TRAVEL_MM = 5.0
"""How far a point may go from the first measurement, where no bolts say otherwise."""
COMPROMISE_MM = 2.0
"""The most that a height moves when the targets are out of reach."""

_BEYOND_TABLE_MM = 1.0
_PRICE_PER_MM2 = 0.03
"""A move of 1 mm must raise the chance of acceptance by 3 %."""
_NUDGES = np.r_[np.zeros((1, 3)), 1e-3 * np.eye(3)]


@dataclass(frozen=True)
class Room:
    """The moves that are allowed: low ≤ weights @ move ≤ high. Standing still always is."""

    weights: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def box(cls, position_mm: np.ndarray, half_width_mm: float) -> "Room":
        return cls.of(np.eye(3), -half_width_mm - position_mm, half_width_mm - position_mm)

    @classmethod
    def of(cls, weights: np.ndarray, low: np.ndarray, high: np.ndarray) -> "Room":
        return cls(weights, np.minimum(low, 0), np.maximum(high, 0))

    def __and__(self, other: "Room") -> "Room":
        return Room(
            np.r_[self.weights, other.weights],
            np.r_[self.low, other.low],
            np.r_[self.high, other.high],
        )

    def allows(self, move_mm: np.ndarray) -> bool:
        return np.array_equal(self.shortened(move_mm), move_mm)

    def shortened(self, move_mm: np.ndarray) -> np.ndarray:
        """As much of a move as fits."""
        travel = self.weights @ move_mm
        over = (travel > self.high + 1e-6) | (travel < self.low - 1e-6)
        shares = np.clip(travel, self.low, self.high)[over] / travel[over]
        return np.asarray(move_mm * shares.min(initial=1))


def trusted_room(belief: Belief) -> Room:
    """The attitudes for which the design table can speak."""
    design = belief.design
    position = belief.attitudes_mm.mean(axis=0) - design.centre_mm
    return Room.box(position, design.reach_mm + _BEYOND_TABLE_MM)


def chance_of_reach(belief: Belief, room: Room) -> float:
    """The share of the plausible plants that have an attitude in tolerance within `room`."""
    design = belief.design
    start = room.shortened(design.nominal_mm - belief.attitudes_mm.mean(axis=0))
    luck = paired_normals(len(design.readings), seed=1)[:, None]
    # Aiming a little inside the tolerances and the room lets a search end within them.
    inside, stiff_per_mm = 0.95, 10.0
    # A plant just outside still passes one measurement in three, so it is not given up.
    allowed = design.tolerances + design.scatter(design.targets) / 2

    def overshoots(moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nudged = moves[:, None] + _NUDGES
        values, unsure = belief.after(nudged)
        misses = (values + luck * unsure[0] - design.targets) / allowed
        travel = nudged @ room.weights.T
        over = np.concatenate(
            [
                misses - np.clip(misses, -inside, inside),
                stiff_per_mm * (travel - np.clip(travel, room.low, room.high)),
            ],
            axis=-1,
        )
        over /= 1 - inside
        return over[:, 0], (over[:, 1:] - over[:, :1]).swapaxes(1, 2) / _NUDGES.max()

    moves = fit_batch(overshoots, np.tile(start, (MEMBERS, 1)), start, 1e-3, trials=14)
    return float(np.mean(np.abs(overshoots(moves)[0]).max(axis=1) <= 1))


def chance_of_acceptance(belief: Belief, move_mm: np.ndarray) -> float:
    """The chance that every reading is measured in tolerance after a move."""
    design = belief.design
    values, spread = belief.measured_after(move_mm[None])
    away = np.abs(values - design.targets)
    inside = ndtr((design.tolerances - away) / spread) - ndtr((-design.tolerances - away) / spread)
    return float(inside.prod(axis=-1).mean())


def likeliest_move(belief: Belief, room: Room) -> np.ndarray:
    """The move most likely to be accepted, and of nearly equal ones the smallest."""
    design = belief.design

    def cost(moves: np.ndarray) -> np.ndarray:
        mean, spread = belief.expected_after(moves)
        away = np.abs(mean - design.targets)
        near = log_ndtr((design.tolerances - away) / spread)
        far = log_ndtr((-design.tolerances - away) / spread)
        log_chance = near + np.log1p(-np.exp(np.minimum(far - near, -1e-12)))
        return np.asarray(_PRICE_PER_MM2 * np.sum(moves**2, axis=1) - log_chance.sum(axis=1))

    return _cheapest(belief, cost, room)


def compromise(belief: Belief, room: Room) -> np.ndarray:
    """The best small move for targets out of reach. No hopeless reading drags the rest along."""
    design = belief.design

    def cost(moves: np.ndarray) -> np.ndarray:
        misses = (belief.after(moves)[0].mean(axis=0) - design.targets) / design.tolerances
        return np.asarray(np.log1p((misses / 2) ** 2).sum(axis=1) + 0.05 * np.sum(moves**2, axis=1))

    return _cheapest(belief, cost, room & Room.box(np.zeros(3), COMPROMISE_MM))


def _cheapest(belief: Belief, cost: Callable[[np.ndarray], np.ndarray], room: Room) -> np.ndarray:
    towards = room.shortened(belief.design.nominal_mm - belief.attitudes_mm.mean(axis=0))
    starts = np.linspace(0, 1, 9)[:, None] * towards
    start = starts[np.argmin(cost(starts))]

    def with_gradient(move: np.ndarray) -> tuple[float, np.ndarray]:
        costs = cost(move + _NUDGES / 100)
        return costs[0], (costs[1:] - costs[0]) / (_NUDGES.max() / 100)

    sides, bounds = np.r_[room.weights, -room.weights], np.r_[-room.low, room.high]
    inside = {"type": "ineq", "fun": lambda move: sides @ move + bounds, "jac": lambda _: sides}
    found = minimize(
        with_gradient, start, jac=True, method="SLSQP", constraints=inside, options={"ftol": 1e-5}
    )
    both = np.array([room.shortened(np.nan_to_num(found.x)), start])
    return np.asarray(both[np.argmin(cost(both))])
