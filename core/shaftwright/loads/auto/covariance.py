"""The joint covariance of the errors in loads and strains, and the loads given the strains."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from shaftwright.learning.arrays import StoredAs

_DISTURBANCE = 0.03
"""A force that the pressures do not show, as from a stop that no trial met or a bending hull."""
_DISTURBANCE_ODDS = 0.01
_FAULT_Z = 6.0
"""Standard deviations by which a gauge must contradict the rest to be left out of a row."""


@dataclass(frozen=True, eq=False)
class FitUncertainty:
    """What the fit knows of its own errors, a row for each set of pressures."""

    fit_variance: np.ndarray
    stop_variance: np.ndarray
    stop_forces: np.ndarray
    mean_square_change: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> FitUncertainty:
        return FitUncertainty(*(values[rows] for values in vars(self).values()))

    def covariance(self, variances: np.ndarray, influence: np.ndarray, loads: int) -> np.ndarray:
        """Of the outputs, for these variances of the sources of error. It is linear in them."""
        own, joint, gaps, stops, sensors, unmodelled, drift = variances
        outputs = influence.shape[1]
        force_variance = gaps * self.stop_variance + stops * self.stop_forces**2
        force_variance += (sensors + unmodelled * self.mean_square_change)[:, None]
        pairs = (influence[:, :, None] * influence[:, None]).reshape(len(influence), -1)
        covariance = force_variance @ pairs
        covariance[:, :: outputs + 1] += own * self.fit_variance
        covariance = covariance.reshape(-1, outputs, outputs)
        directions = influence / np.maximum(np.linalg.norm(influence, axis=0), 1e-12)
        std = np.sqrt(joint * self.fit_variance)
        covariance += std[:, :, None] * (directions.T @ directions) * std[:, None]
        covariance[:, loads:, loads:] += drift
        return covariance


@dataclass(frozen=True, eq=False)
class ErrorModel:
    """A factor model: Σ = the sources' covariance + diag(noise) + loadings · loadingsᵀ."""

    source_variances: Annotated[np.ndarray, StoredAs("sizes")]
    noise: np.ndarray
    loadings: Annotated[np.ndarray, StoredAs("hidden")]
    """How each latent factor (columns), which no pressure shows, moves the outputs."""
    influence: np.ndarray
    load_count: int

    def covariance(self, fit: FitUncertainty) -> np.ndarray:
        covariance = fit.covariance(self.source_variances, self.influence, self.load_count)
        covariance += np.diag(self.noise) + self.loadings @ self.loadings.T
        return covariance

    def correct(self, fit: FitUncertainty, residuals: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each load's shift and variance given the gauges' residuals, and the gauges used.

        The errors are a mixture of two Gaussians: the usual one, and a rare one with a disturbance.
        """
        loads, used = self.load_count, np.isfinite(residuals)
        if not used.any():
            parts = self.noise[:loads], self.loadings[:loads], self.influence[:, :loads]
            covariance = ErrorModel(self.source_variances, *parts, loads).covariance(
                replace(fit, fit_variance=fit.fit_variance[:, :loads])
            )
            variance = np.diagonal(covariance, axis1=1, axis2=2)
            return np.zeros_like(variance), variance, used
        usual = self.covariance(fit)
        disturbed = usual + _DISTURBANCE**2 * self.influence.T @ self.influence
        wide = _condition(disturbed, residuals, used, loads)
        rows, read = np.flatnonzero(wide.z_scores.max(axis=1) > _FAULT_Z), used.sum(axis=1)
        while len(rows):
            used[rows, wide.z_scores[rows].argmax(axis=1)] = False
            # Once half are at fault, the rest may agree only by chance.
            used[rows[2 * used[rows].sum(axis=1) <= read[rows]]] = False
            again = _condition(disturbed[rows], residuals[rows], used[rows], loads)
            for whole, part in zip(wide, again, strict=True):
                whole[rows] = part
            rows = rows[again.z_scores.max(axis=1) > _FAULT_Z]
        narrow = _condition(usual, residuals, used, loads)
        log_odds = np.log(_DISTURBANCE_ODDS) + (narrow.deviance - wide.deviance) / 2
        weight = ((1 + np.tanh(log_odds / 2)) / 2 * used.any(axis=1))[:, None]
        apart = wide.shift - narrow.shift
        variance = narrow.variance + weight**2 * (wide.variance - narrow.variance)
        return narrow.shift + weight * apart, variance + weight * (1 - weight) * apart**2, used


class _Conditional(NamedTuple):
    shift: np.ndarray
    variance: np.ndarray
    deviance: np.ndarray
    z_scores: np.ndarray
    """Each gauge's leave-one-out residual, in standard deviations."""


def _condition(
    covariance: np.ndarray, residuals: np.ndarray, used: np.ndarray, loads: int
) -> _Conditional:
    """The Gaussian conditional of the loads on the used gauges, by the sweep operator."""
    outputs = covariance.shape[1]
    # Rows last, so that each step is a few long vector operations.
    table = np.zeros((outputs, outputs + 1, len(residuals)))
    table[:, :-1] = covariance.transpose(1, 2, 0)
    table[loads:, -1] = np.where(used, residuals, 0).T
    deviance = np.zeros(len(residuals))
    for gauge in np.flatnonzero(used.any(axis=0)):
        place, read = loads + gauge, used[:, gauge]
        pivot = np.where(read, table[place, place], 1)
        row = table[place] * (read / pivot)
        deviance += row[-1] ** 2 * pivot + np.log(pivot)
        for other in range(outputs):
            if other != place:
                table[other] -= table[other, place] * row
                table[other, place] = row[other]
        table[place] = row
        table[place, place] = -1 / pivot
    diagonal = np.diagonal(table[:, :-1])
    z_scores = used * np.abs(table[loads:, -1].T) / np.sqrt(np.abs(diagonal[:, loads:]))
    return _Conditional(-table[:loads, -1].T, diagonal[:, :loads].copy(), deviance, z_scores)
