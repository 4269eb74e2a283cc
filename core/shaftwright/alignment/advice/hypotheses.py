"""Hypotheses about the measurements, and how well each explains them.

A hypothesis says which values are valid and how far the plant departs from its design. Many are
fitted at once, and compared by their evidence (Laplace's approximation).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.advice.design import Design
from shaftwright.alignment.advice.prior import AsBuiltPrior, attitude_loadings, unseen_lift_off
from shaftwright.learning.least_squares import fit_batch

_STARTS = np.random.default_rng(0).normal(0, 1.2, (192, 3))


@dataclass(frozen=True)
class Hypothesis:
    values: np.ndarray
    """(rows, readings), with NaN for a value that is missing or set aside."""
    large_offsets: np.ndarray
    """The standard deviation of a reading's offset where it is far from the design. Else 0."""
    wrong_moves: np.ndarray
    """Marks the rows whose move was not the recorded one."""
    scatter_scale: float = 1.0
    prior_scale: float = 1.0


def fit_hypotheses(
    design: Design, heights_mm: np.ndarray, hypotheses: Sequence[Hypothesis]
) -> "HypothesisFits":
    """The most probable attitudes under each hypothesis.

    A departure grows with the design's reading at the attitude, which is not known at first.
    So the measured values stand in for it in a first fit.
    """
    rough = Likelihood(design, heights_mm, hypotheses)
    unknowns = fit_batch(rough.linearised, rough.searched_start(), 0.0, 1.0, trials=12)
    calculated = design.surface.readings(rough.attitudes(unknowns))
    likelihood = Likelihood(design, heights_mm, hypotheses, calculated)
    unknowns = fit_batch(likelihood.linearised, unknowns, 0.0, 1.0, trials=8)
    residuals, jacobian = likelihood.linearised(unknowns)
    hessian = jacobian.swapaxes(1, 2) @ jacobian + np.eye(unknowns.shape[1])
    misfit = np.sum(residuals**2, axis=1) + np.sum(unknowns**2, axis=1)
    deviance = misfit + likelihood.log_volume + np.linalg.slogdet(hessian)[1]
    return HypothesisFits(likelihood, unknowns, residuals, jacobian, hessian, misfit, deviance)


class Likelihood:
    """The residuals of several hypotheses, as a function of the unknown attitudes."""

    def __init__(
        self,
        design: Design,
        heights_mm: np.ndarray,
        hypotheses: Sequence[Hypothesis],
        calculated: np.ndarray | None = None,
    ) -> None:
        self.design = design
        self.recorded_mm = heights_mm - heights_mm[0]
        values = np.array([hypothesis.values for hypothesis in hypotheses])
        self.read = ~np.isnan(values)
        self.lifted = design.lifted(values)
        self.values = np.where(self.read, values, design.typical)
        self.calculated = self.values if calculated is None else calculated
        self.priors = [
            AsBuiltPrior.expected(design, hypothesis.prior_scale, hypothesis.large_offsets)
            for hypothesis in hypotheses
        ]
        self.loadings = np.array(
            [attitude_loadings(design, heights_mm, a.wrong_moves) for a in hypotheses]
        )
        covariances = [self._covariance(i, a.scatter_scale) for i, a in enumerate(hypotheses)]
        root = np.linalg.cholesky(covariances)
        self.log_volume = 2 * np.log(np.diagonal(root, axis1=2, axis2=3)).sum(axis=(1, 2))
        self.whitener = np.linalg.inv(root) * self.read.swapaxes(1, 2)[:, :, None, :]
        """(hypotheses, readings, rows, rows): makes each reading's residuals standard normal."""

    def _covariance(self, index: int, scatter_scale: float) -> np.ndarray:
        values, lifted, read = self.values[index], self.lifted[index], self.read[index]
        design, heights, prior = self.design, self.recorded_mm, self.priors[index]
        states = self.calculated[index]
        shared = prior.between(design, (heights[:, None], states[:, None]), (heights, states))
        # A zero load is one-sided, and says nothing of the bearing's error under load.
        loaded = read & ~lifted
        own = (scatter_scale * design.scatter(values)) ** 2 + lifted * prior.offset**2
        own += unseen_lift_off(design, lifted) ** 2
        alone = np.eye(len(values))[:, :, None] * np.where(read, own, 1 / (2 * np.pi))
        return np.asarray((shared * loaded * loaded[:, None] + alone).transpose(2, 0, 1))

    def attitudes(self, unknowns: np.ndarray) -> np.ndarray:
        """Where each measurement lies in the design table: (cases, rows, 3)."""
        shifts = (self.loadings @ unknowns[:, None, :, None])[..., 0]
        return np.asarray(self.design.centre_mm + self.recorded_mm + shifts)

    def linearised(self, unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        attitudes = self.attitudes(unknowns)
        calculated = self.design.surface.readings(attitudes)
        counts = ~(self.lifted & (calculated < 0))
        residuals = ((calculated - self.values) * counts).swapaxes(1, 2)[..., None]
        jacobian = (self.design.surface.jacobian(attitudes) * counts[..., None]) @ self.loadings
        return (
            (self.whitener @ residuals).reshape(len(unknowns), -1),
            (self.whitener @ jacobian.swapaxes(1, 2)).reshape(len(unknowns), -1, unknowns.shape[1]),
        )

    def searched_start(self) -> np.ndarray:
        """The best of many starts for each hypothesis, since kinks make local minima."""
        start = np.zeros((len(self.values), self.loadings.shape[-1]))
        shifts = _STARTS[:, None, :] * np.diagonal(self.loadings[0, 0])
        calculated = self.design.surface.readings(self.design.centre_mm + self.recorded_mm + shifts)
        width = 0.3 * self.design.sensitivity + self.priors[0].offset + 1e-12
        for index, (values, read) in enumerate(zip(self.values, self.read, strict=True)):
            residuals = np.sum(read * np.log1p(((calculated - values) / width) ** 2), axis=(1, 2))
            start[index, :3] = _STARTS[np.argmin(2 * residuals + 0.5 * np.sum(_STARTS**2, axis=1))]
        return start


@dataclass(frozen=True)
class HypothesisFits:
    likelihood: Likelihood
    unknowns: np.ndarray
    residuals: np.ndarray
    jacobian: np.ndarray
    hessian: np.ndarray
    misfit: np.ndarray
    """Chi-squared, with a degree of freedom for each value."""
    deviance: np.ndarray
    """−2 ln of the evidence, up to a constant. Lower is better."""

    def studentised_residuals(self) -> np.ndarray:
        """Each value's distance from what the others predict, in standard deviations.

        It is for the first hypothesis, as (rows, readings).
        """
        whitener = self.likelihood.whitener[0]
        back = whitener.swapaxes(1, 2)
        gradient = (back @ self.residuals[0].reshape(len(back), -1, 1))[..., 0]
        jacobian = back @ self.jacobian[0].reshape(*gradient.shape, -1)
        explained = np.sum(jacobian @ np.linalg.inv(self.hessian[0]) * jacobian, axis=-1)
        precision = np.sum(whitener**2, axis=1) - explained
        return np.asarray((np.abs(gradient) / np.sqrt(np.maximum(precision, 1e-300))).T)
