"""Variable projection: a suspension's residuals, after its best linear response is removed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shaftwright.loads.auto.predictor import ScaledRows
from shaftwright.loads.auto.regression import RegressionPrior

_SHRINKAGE = 0.2
_DEGREES_OF_FREEDOM = 12
"""Degrees of freedom of the Student's t that keeps a mistyped row from steering the fit."""


@dataclass(frozen=True, eq=False)
class _WhitenedBlock:
    rows: np.ndarray
    targets: np.ndarray
    """Whitened, so that its errors are independent and of unit variance."""
    start: np.ndarray
    prior: np.ndarray


@dataclass(frozen=True, eq=False)
class ProjectedBlock:
    """One block at given net forces."""

    rows: np.ndarray
    residuals: np.ndarray
    """Those of the rows, then the weights' distances from their prior."""
    influence: np.ndarray
    """The change of each output for a unit force at each spring."""
    root_weights: np.ndarray
    design: np.ndarray
    solver: np.ndarray

    def jacobian(self, by_parameter: np.ndarray) -> np.ndarray:
        """Of the fit, laid out like the raveled `residuals`, from that of the net forces."""
        flat = self.root_weights * (self.influence.T @ by_parameter).reshape(len(self.rows), -1)
        taken = self.solver @ flat
        return np.vstack([flat - self.design @ taken, taken]).reshape(-1, by_parameter.shape[-1])


@dataclass(frozen=True, eq=False)
class VariableProjection:
    """The noise and the priors stay fixed while the suspension varies."""

    blocks: list[_WhitenedBlock]
    row_weights: np.ndarray
    log_determinant: float
    """Of the noise's covariance, over all rows."""

    @classmethod
    def of(
        cls,
        net_forces: np.ndarray,
        readings: ScaledRows,
        regression: RegressionPrior,
        row_weights: np.ndarray | None = None,
    ) -> VariableProjection:
        features = _linear(net_forces)
        row_weights = np.ones(len(readings)) if row_weights is None else row_weights
        fits, log_determinant = regression.regress(features, readings, row_weights), 0.0
        blocks: list[_WhitenedBlock] = []
        for (rows, columns), fit in zip(readings.blocks(), fits, strict=True):
            sizes, shapes = np.linalg.eigh(fit.prior @ fit.prior.T)
            prior = shapes * np.sqrt(np.maximum(sizes, 0))
            start = np.zeros_like(fit.weights)
            if regression.simulated is not None and not blocks:
                start = regression.simulated[: len(start)]
            targets = readings.outputs[np.ix_(rows, columns)]
            unwhitened = _WhitenedBlock(rows, targets, start, prior)
            raw = _project(unwhitened, features, row_weights).residuals
            covariance = raw.T @ raw / max(len(rows), 1)
            even = _SHRINKAGE * np.diag(fit.noise)
            whiten = np.linalg.inv(np.linalg.cholesky((1 - _SHRINKAGE) * covariance + even)).T
            log_determinant -= 2 * len(rows) * np.log(np.diag(whiten)).sum()
            blocks.append(_WhitenedBlock(rows, targets @ whiten, start @ whiten, prior))
        return cls(blocks, row_weights, log_determinant)

    def at(self, net_forces: np.ndarray) -> list[ProjectedBlock]:
        features = _linear(net_forces)
        return [_project(block, features, self.row_weights) for block in self.blocks]

    def robust_weights(self, net_forces: np.ndarray) -> np.ndarray:
        """For iteratively reweighted least squares."""
        count, squares = np.zeros((2, len(net_forces)))
        for part in self.at(net_forces):
            count[part.rows] += part.residuals.shape[1]
            unweighted = part.residuals[: len(part.rows)] / part.root_weights
            squares[part.rows] += (unweighted**2).sum(axis=1)
        return np.minimum(1, (_DEGREES_OF_FREEDOM + count) / (_DEGREES_OF_FREEDOM / 2 + squares))


def _linear(net_forces: np.ndarray) -> np.ndarray:
    return np.hstack([np.ones((len(net_forces), 1)), net_forces])


def _project(
    block: _WhitenedBlock, features: np.ndarray, row_weights: np.ndarray
) -> ProjectedBlock:
    root_weights = np.sqrt(row_weights[block.rows, None])
    design = root_weights * (features[block.rows] @ block.prior)
    solver = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T)
    targets = root_weights * (block.targets - features[block.rows] @ block.start)
    scores = solver @ targets
    residuals = np.vstack([targets - design @ scores, scores])
    influence = (block.start + block.prior @ scores)[1:]
    return ProjectedBlock(block.rows, residuals, influence, root_weights, design, solver)
