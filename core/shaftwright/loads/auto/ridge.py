"""Bayesian ridge regression with a prior variance for each group of weights (empirical Bayes)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

_LOG_VARIANCE_STD = 3.5
"""The standard deviation of a log variance about its first guess."""
_POOLING = 4
"""Outputs share their noise level with the weight of this many rows."""
_NOISE_GUESS = 0.03
_LEAST_SPREAD = 1e-4


@dataclass(frozen=True, eq=False)
class WeightGroup:
    """Directions in the space of weights, and a guess of their share of the outputs' spread."""

    directions: np.ndarray
    guess: float


@dataclass(frozen=True, eq=False)
class RidgePosterior:
    weights: np.ndarray
    noise: np.ndarray
    """Each output's noise variance."""
    prior: np.ndarray
    """A square root of the weights' prior covariance, for unit noise."""
    posterior: np.ndarray
    """The weights' posterior covariance, for unit noise."""


def fit_ridge(
    features: np.ndarray, targets: np.ndarray, groups: Sequence[WeightGroup]
) -> RidgePosterior:
    """The posterior under the variances that maximise the marginal likelihood, by L-BFGS-B.

    All columns of `targets` share the groups' variances. They should be of order one.
    """
    directions = np.hstack([group.directions for group in groups])
    member = np.repeat(np.arange(len(groups)), [f.directions.shape[1] for f in groups])
    design = features @ directions
    gram, moment = design.T @ design, design.T @ targets
    rows, outputs = targets.shape
    guess = 2 * np.log([*(group.guess for group in groups), _NOISE_GUESS])

    def solve(logs: np.ndarray) -> tuple[np.ndarray, ...]:
        root = np.exp((logs[member] - logs[-1]) / 2)
        factor = cho_factor(root[:, None] * gram * root + np.eye(len(root)), check_finite=False)
        inverse = cho_solve(factor, np.eye(len(root)), check_finite=False)
        scores = inverse @ (root[:, None] * moment)
        square_error = ((targets - design @ (root[:, None] * scores)) ** 2).sum(axis=0)
        energy = square_error + (scores**2).sum(axis=0) + _POOLING * np.exp(logs[-1])
        return root, np.diag(factor[0]), inverse, scores, square_error, energy

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        _, pivots, inverse, scores, square_error, energy = solve(logs)
        precision = (rows + _POOLING) / energy
        used = np.bincount(member, 1 - np.diag(inverse))
        gradient = np.append(
            outputs * used - np.bincount(member, scores**2 @ precision),
            outputs * (rows - used.sum()) - square_error @ precision,
        )
        value = outputs * (2 * np.log(pivots).sum() - _POOLING * logs[-1])
        value += (rows + _POOLING) * np.log(energy).sum()
        z_scores = (logs - guess) / _LOG_VARIANCE_STD
        return value + z_scores @ z_scores, gradient + 2 * z_scores / _LOG_VARIANCE_STD

    least = 2 * np.log(_LEAST_SPREAD)
    bounds = [(least - 4, 4.0)] * len(groups) + [(least, 2.0)]
    options = {"ftol": 1e-5, "maxiter": 40}
    best = minimize(cost, guess, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    root, _, inverse, scores, _, energy = solve(best.x)
    prior = directions * root
    return RidgePosterior(
        prior @ scores, energy / (rows + _POOLING), prior, prior @ inverse @ prior.T
    )
