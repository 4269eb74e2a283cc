"""From the posterior to a move: whether the targets can be reached, and the best way there."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, ndtr

from shaftwright.alignment.advice.posterior import MEMBERS, Posterior, paired_normals
from shaftwright.learning.least_squares import fit_batch

TRAVEL_MM = 5.0
"""How far a point may go from the first measurement, where no bolts say otherwise."""
COMPROMISE_MM = 2.0
"""The most that a height moves when the targets are out of reach."""

_BEYOND_TABLE_MM = 1.0
_PRICE_PER_MM2 = 0.03
"""A move of 1 mm must raise the chance of acceptance by 3 %."""
_DIFFERENCE_STEPS = np.r_[np.zeros((1, 3)), 1e-3 * np.eye(3)]


@dataclass
class MoveConstraints:
    """The moves that are allowed: low ≤ weights @ move ≤ high. Standing still always is."""

    weights: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        self.low, self.high = np.minimum(self.low, 0), np.maximum(self.high, 0)

    @classmethod
    def box(cls, position_mm: np.ndarray, half_width_mm: float) -> Self:
        return cls(np.eye(3), -half_width_mm - position_mm, half_width_mm - position_mm)

    def __and__(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(astuple(self), astuple(other), strict=True)))

    def allows(self, move_mm: np.ndarray) -> bool:
        return np.array_equal(self.shortened(move_mm), move_mm)

    def shortened(self, move_mm: np.ndarray) -> np.ndarray:
        """As much of a move as fits."""
        travel = self.weights @ move_mm
        over = (travel > self.high + 1e-6) | (travel < self.low - 1e-6)
        shares = np.clip(travel, self.low, self.high)[over] / travel[over]
        return np.asarray(move_mm * shares.min(initial=1))


def within_table(posterior: Posterior) -> MoveConstraints:
    """The moves that stay within the design table, or little beyond it."""
    design = posterior.design
    position = posterior.position_mm - design.centre_mm
    return MoveConstraints.box(position, design.reach_mm + _BEYOND_TABLE_MM)


def chance_of_reach(posterior: Posterior, constraints: MoveConstraints) -> float:
    """The share of the posterior's plants that have an allowed attitude in tolerance."""
    design = posterior.design
    start = constraints.shortened(design.nominal_mm - posterior.position_mm)
    draws = paired_normals(len(design.readings), seed=1)[:, None]
    # Aiming a little inside the tolerances and the constraints lets a search end within them.
    inside, stiff_per_mm = 0.95, 10.0
    # A plant just outside still passes one measurement in three, so it counts as reachable.
    widened = design.tolerances + design.scatter(design.targets) / 2

    def overshoots(moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stepped = moves[:, None] + _DIFFERENCE_STEPS
        values, residual_std = posterior.after(stepped)
        misses = (values + draws * residual_std[0] - design.targets) / widened
        travel = stepped @ constraints.weights.T
        off_target = misses - np.clip(misses, -inside, inside)
        overtravel = travel - np.clip(travel, constraints.low, constraints.high)
        over = np.concatenate([off_target, stiff_per_mm * overtravel], axis=-1) / (1 - inside)
        return over[:, 0], (over[:, 1:] - over[:, :1]).swapaxes(1, 2) / _DIFFERENCE_STEPS.max()

    moves = fit_batch(overshoots, np.tile(start, (MEMBERS, 1)), start, 1e-3, trials=14)
    return float(np.mean(np.abs(overshoots(moves)[0]).max(axis=1) <= 1))


def chance_of_acceptance(posterior: Posterior, move_mm: np.ndarray) -> float:
    """The chance that every reading is measured in tolerance after a move."""
    design = posterior.design
    values, spread = posterior.measured_after(move_mm[None])
    away = np.abs(values - design.targets)
    inside = ndtr((design.tolerances - away) / spread) - ndtr((-design.tolerances - away) / spread)
    return float(inside.prod(axis=-1).mean())


def likeliest_move(posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
    """The move most likely to be accepted, and of nearly equal ones the smallest."""
    design = posterior.design

    def cost(moves: np.ndarray) -> np.ndarray:
        mean, spread = posterior.expected_after(moves)
        away = np.abs(mean - design.targets)
        near = log_ndtr((design.tolerances - away) / spread)
        far = log_ndtr((-design.tolerances - away) / spread)
        log_chance = near + np.log1p(-np.exp(np.minimum(far - near, -1e-12)))
        return np.asarray(_PRICE_PER_MM2 * np.sum(moves**2, axis=1) - log_chance.sum(axis=1))

    return _minimise_within(posterior, cost, constraints)


def compromise(posterior: Posterior, constraints: MoveConstraints) -> np.ndarray:
    """The best small move for targets out of reach. A Cauchy loss discounts distant targets."""
    design = posterior.design

    def cost(moves: np.ndarray) -> np.ndarray:
        misses = (posterior.after(moves)[0].mean(axis=0) - design.targets) / design.tolerances
        return np.asarray(np.log1p((misses / 2) ** 2).sum(axis=1) + 0.05 * np.sum(moves**2, axis=1))

    small = MoveConstraints.box(np.zeros(3), COMPROMISE_MM)
    return _minimise_within(posterior, cost, constraints & small)


def _minimise_within(
    posterior: Posterior, cost: Callable[[np.ndarray], np.ndarray], constraints: MoveConstraints
) -> np.ndarray:
    towards = constraints.shortened(posterior.design.nominal_mm - posterior.position_mm)
    starts = np.linspace(0, 1, 9)[:, None] * towards
    start = starts[np.argmin(cost(starts))]

    def with_gradient(move: np.ndarray) -> tuple[float, np.ndarray]:
        costs = cost(move + _DIFFERENCE_STEPS / 100)
        return costs[0], (costs[1:] - costs[0]) / (_DIFFERENCE_STEPS.max() / 100)

    sides = np.r_[constraints.weights, -constraints.weights]
    bounds = np.r_[-constraints.low, constraints.high]
    inside = {"type": "ineq", "fun": lambda move: sides @ move + bounds, "jac": lambda _: sides}
    found = minimize(
        with_gradient, start, jac=True, method="SLSQP", constraints=inside, options={"ftol": 1e-5}
    )
    both = np.array([constraints.shortened(np.nan_to_num(found.x)), start])
    return np.asarray(both[np.argmin(cost(both))])
