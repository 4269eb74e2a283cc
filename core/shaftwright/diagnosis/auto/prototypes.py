"""Nearest-prototype distances to each class, in a regularised Mahalanobis metric.

The covariance is the pooled one within the classes, so what varies within a class counts less.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from shaftwright.diagnosis.auto.features import FeatureAxis
from shaftwright.diagnosis.specimen import Array, Indices
from shaftwright.learning.arrays import StoredAs

_MOST_DIRECTIONS, _MOST_PER_CLASS = 96, 40  # bound a model's size
_RIDGE = 0.3  # added to each variance, since few recordings estimate it badly. Set by trial


@dataclass(frozen=True, eq=False)
class Prototypes:
    scale: Array
    directions: Array
    """The main directions of scatter within a class, as rows."""
    shrinkage: Annotated[Array, StoredAs("damping")]
    """The share taken off each of them."""
    points: Array
    """Whitened means of each class and of single recordings."""
    classes: Indices

    @classmethod
    def of(cls, vectors: Array, classes: Indices, recordings: Indices, axis: FeatureAxis) -> Self:
        """A recording has a row for itself and for each of its augmented copies."""
        residuals = vectors.copy()
        means, owners = [], []
        for number in np.unique(classes):
            own = classes == number
            residuals[own] -= vectors[own].mean(axis=0)
            names = np.unique(recordings[own])
            kept = names[:: 1 + len(names) // _MOST_PER_CLASS]
            means += [vectors[rows].mean(axis=0) for rows in (own, *(recordings == kept[:, None]))]
            owners += [number] * (1 + len(kept))
        variance = np.square(residuals).mean(axis=None if axis.unweighted else 0)
        scale = np.sqrt(variance + np.full(vectors.shape[1], axis.scatter**2))
        variances, directions = np.empty(0), np.empty((0, len(scale)))
        if not axis.unweighted:
            variances, directions = _main_directions(residuals / scale)
        shrinkage = 1 - np.sqrt(_RIDGE / (variances + _RIDGE))
        raw = cls(scale, directions, shrinkage, np.array(means), np.array(owners))
        return replace(raw, points=raw._whitened(raw.points))

    def distances(self, vectors: Array, class_count: int) -> Array:
        """Mean squared distance to the nearest prototype of each class. Absent ones are at ∞."""
        squares = cdist(self._whitened(vectors), self.points, "sqeuclidean") / len(self.scale)
        return nearest_by_class(squares, self.classes, class_count)

    def contributions(self, vector: Array, chosen: int, rival: int) -> Array:
        """Each feature's part in how much nearer the chosen class is than its rival."""
        point = self._whitened(vector[None])[0]
        near, far = (
            min(self.points[self.classes == number] - point, key=lambda gap: float(gap @ gap))
            for number in (chosen, rival)
        )
        return np.asarray(np.square(far) - np.square(near))

    def _whitened(self, vectors: Array) -> Array:
        scaled = vectors / self.scale
        return np.asarray(scaled - (scaled @ self.directions.T * self.shrinkage) @ self.directions)


def nearest_by_class(distances: Array, classes: Indices, class_count: int) -> Array:
    nearest = np.full((class_count, len(distances)), np.inf)
    np.minimum.at(nearest, classes, distances.T)
    return nearest.T


def _main_directions(rows: Array) -> tuple[Array, Array]:
    """Principal variances and axes, from whichever product of the rows is smaller."""
    wide = rows.shape[1] > len(rows)
    variances, vectors = eigh((rows @ rows.T if wide else rows.T @ rows) / len(rows))
    kept = np.flatnonzero(variances > 1e-6)[-_MOST_DIRECTIONS:]
    variances, axes = variances[kept], vectors[:, kept].T
    return variances, (axes @ rows / np.sqrt(len(rows) * variances)[:, None] if wide else axes)
