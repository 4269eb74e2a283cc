"""Calibration on held-out recordings: of the confidence, and of the limit for "unfamiliar"."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from shaftwright.diagnosis.specimen import Array, Indices

_WEIGHT_SPREAD = 1.0  # of the normal prior on the log weights: they differ by a factor of about e


def fitted_weights(scores: Array, truth: Indices, shares: Array) -> Array:
    """Positive weights for softmax(weights @ scores), by maximum a posteriori estimation.

    `scores` is (cases, members, classes). A case counts for its share of an independent one.
    A prior keeps the members alike until the data tell them apart. Labels are smoothed by half
    a mistake (Jeffreys' prior), so that a few right answers do not give certainty.
    """
    _, members, classes = scores.shape
    smoothing = 0.5 / (shares.sum() + 1)
    targets = np.full((len(truth), classes), smoothing / (classes - 1))
    targets[np.arange(len(truth)), truth] = 1 - smoothing

    def loss(log_weights: Array) -> tuple[float, Array]:
        weights = np.exp(log_weights)
        log_chances = log_softmax(weights @ scores, axis=1)
        deviations = (log_weights - log_weights.mean()) / _WEIGHT_SPREAD
        gradient = np.einsum("n,nc,nmc->m", shares, np.exp(log_chances) - targets, scores)
        return (
            float(deviations @ deviations / 2 - shares @ (targets * log_chances).sum(axis=1)),
            gradient * weights + deviations / _WEIGHT_SPREAD,
        )

    best = minimize(loss, np.zeros(members), jac=True, bounds=[(-7.0, 7.0)] * members)
    return np.asarray(np.exp(best.x))


def novelty_limit(log_distances: Array, share: float = 0.98, widening: float = 1.0) -> float:
    """The log distance that few known recordings exceed. A small sample widens the margin."""
    margin = 0.1 + widening / np.sqrt(len(log_distances))
    return float(np.quantile(log_distances, share) + margin)
