"""Weights for an ensemble's members that vary with frequency and along the horizon."""

import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import fft
from scipy.optimize import nnls

from shaftwright.learning.arrays import StoredAs

_MOST_BANDS = 16
_FOLDS = 4
_PENALTIES = (1e3, 1.0, 0.1, 0.01)


@dataclass(frozen=True)
class StackWeights:
    weights: Annotated[np.ndarray, StoredAs("")]
    """(band, member, knot). The knots lie at the horizon's start, first eighth and end."""

    def blend(self, members: np.ndarray) -> np.ndarray:
        """(origin, step) from the members' forecasts as (origin, member, step)."""
        return self._blend(_features(members))

    def _blend(self, features: np.ndarray) -> np.ndarray:
        bands = np.array_split(features, len(self.weights), axis=1)
        parts = [band @ weights.ravel() for band, weights in zip(bands, self.weights, strict=True)]
        return np.asarray(fft.idct(np.concatenate(parts, 1), norm="ortho"))


def fit_stack(members: np.ndarray, targets: np.ndarray) -> tuple[StackWeights, np.ndarray]:
    """The stack, and its forecasts of each quarter of the targets when fitted to the others."""
    features, wanted = _features(members), fft.dct(targets, norm="ortho")
    bands = int(np.clip(targets.shape[1] // 16, 1, _MOST_BANDS))
    held_out = np.empty((len(_PENALTIES), *targets.shape))
    folds = np.array_split(np.arange(len(targets)), _FOLDS)
    moments = np.array([_moments(features[fold], wanted[fold], bands) for fold in folds])
    for (row, penalty), (index, fold) in itertools.product(enumerate(_PENALTIES), enumerate(folds)):
        stack = _solve(np.delete(moments, index, 0).sum(0), penalty)
        held_out[row, fold] = stack._blend(features[fold])
    best = int(((held_out - targets) ** 2).mean((1, 2)).argmin())
    return _solve(moments.sum(0), _PENALTIES[best]), held_out[best]


def _features(members: np.ndarray) -> np.ndarray:
    """(origin, frequency, member and knot). The cosine transform keeps squared errors."""
    steps = np.linspace(0, 1, members.shape[2])
    hats = np.array([np.interp(steps, [0, 1 / 8, 1], unit) for unit in np.eye(3)])
    spectra = fft.dct(members[:, :, None] * hats, norm="ortho")
    return np.asarray(spectra.reshape(len(members), -1, len(steps)).transpose(0, 2, 1))


def _moments(features: np.ndarray, wanted: np.ndarray, bands: int) -> np.ndarray:
    """For each band, the products of the features and, last, of the target."""
    joined = np.concatenate([features, wanted[..., None]], 2)
    rows = (band.reshape(-1, joined.shape[2]) for band in np.array_split(joined, bands, axis=1))
    return np.array([band.T @ band for band in rows])


def _solve(moments: np.ndarray, penalty: float) -> StackWeights:
    """One weight for each member first; then each band's weights, shrunk towards those."""
    members = moments.shape[1] // 3
    whole = moments.sum(0)
    same = np.repeat(np.eye(members), 3, axis=0)
    common = same @ _non_negative(same.T @ whole[:-1, :-1] @ same, same.T @ whole[:-1, -1])
    weights = []
    for band in moments:
        gram, wanted = band[:-1, :-1], band[:-1, -1]
        misfit = max(0.0, band[-1, -1] - 2 * common @ wanted + common @ gram @ common)
        ridge = penalty * misfit / 3
        weights.append(_non_negative(gram + ridge * np.eye(len(gram)), wanted + ridge * common))
    return StackWeights(np.reshape(weights, (len(moments), members, 3)))


def _non_negative(gram: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    lower = np.linalg.cholesky(gram + (1e-9 * np.trace(gram) + 1e-30) * np.eye(len(gram)))
    return np.asarray(nnls(lower.T, np.linalg.solve(lower, wanted), maxiter=50 * len(gram))[0])
