"""Nonlinear least squares by damped Gauss-Newton steps (Levenberg-Marquardt).

SciPy's solver takes one problem at a time and needs its whole Jacobian. This one solves a batch
of small problems at once, and needs only their normal equations.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

NormalEquations = Callable[[], tuple[np.ndarray, np.ndarray]]
"""Gives the Gauss-Newton `hessian` JᵀJ (..., p, p) and the `gradient` Jᵀr (..., p)."""

Objective = Callable[[np.ndarray], tuple[np.ndarray | float, NormalEquations]]
"""From unknowns (..., p) to the cost |r|² (...), and the normal equations if they are needed."""

Residuals = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From unknowns (cases, p) to `residuals` (cases, n) and their `jacobian` (cases, n, p)."""


@dataclass(frozen=True)
class Damping:
    """A step solves `matrix(hessian, λ) @ step = −gradient`.

    λ is multiplied by `increase` after a step that fails, and divided by `decrease` after one
    that lowers the cost.
    """

    matrix: Callable[[np.ndarray, np.ndarray], np.ndarray]
    start: float
    increase: float
    decrease: float
    least: float = 0.0


STEP_SHORTENING = Damping(np.multiply, start=1, increase=4, decrease=2, least=1)
"""Keeps the Gauss-Newton direction. Full steps alone would jump across a kink for ever."""


def minimise(
    objective: Objective,
    start: np.ndarray,
    damping: Damping,
    trials: int,
    *,
    settled: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.equal,
    least_predicted_gain: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The best unknowns (..., p) found in at most `trials` steps, and their cost (...).

    It stops early when every case has taken a step for which `settled(old cost, new cost)`, or
    when no case's next step is predicted to lower its cost by `least_predicted_gain`.
    """
    cost, normal_equations = objective(start)
    best, lowest = start, np.asarray(cost)
    hessian, gradient = normal_equations()
    factor = np.full((*lowest.shape, 1, 1), float(damping.start))
    for _ in range(trials):
        step = np.linalg.solve(damping.matrix(hessian, factor), -gradient[..., None])[..., 0]
        if np.max(-np.sum(step * gradient, axis=-1)) < least_predicted_gain:
            break
        cost, normal_equations = objective(best + step)
        better = np.asarray(cost < lowest)
        done = np.all(better & settled(lowest, np.asarray(cost)))
        best, lowest = _where(better, best + step, best), np.where(better, cost, lowest)
        if done:
            break
        if better.any():
            new_hessian, new_gradient = normal_equations()
            hessian = _where(better, new_hessian, hessian)
            gradient = _where(better, new_gradient, gradient)
        eased = np.maximum(factor / damping.decrease, damping.least)
        factor = _where(better, eased, factor * damping.increase)
    return best, lowest


def fit_batch(
    model: Residuals, start: np.ndarray, mean: np.ndarray | float, precision: float, trials: int
) -> np.ndarray:
    """Minimise |residuals|² + precision·|unknowns − mean|² for each case.

    The residuals are in standard deviations, so a gain under 0.02 is not worth a step.
    """

    def objective(unknowns: np.ndarray) -> tuple[np.ndarray, NormalEquations]:
        residuals, jacobian = model(unknowns)
        transposed, away = jacobian.swapaxes(1, 2), unknowns - mean
        return np.sum(residuals**2, axis=1) + precision * np.sum(away**2, axis=1), lambda: (
            transposed @ jacobian + precision * np.eye(away.shape[1]),
            (transposed @ residuals[..., None])[..., 0] + precision * away,
        )

    return minimise(objective, start, STEP_SHORTENING, trials, least_predicted_gain=0.02)[0]


def _where(cases: np.ndarray, new: np.ndarray, old: np.ndarray) -> np.ndarray:
    return np.where(cases.reshape(cases.shape + (1,) * (new.ndim - cases.ndim)), new, old)
