"""The posterior of the as-built plant, as an ensemble of plants that all fit the measurements."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shaftwright.alignment.advice.design import Design
from shaftwright.alignment.advice.hypotheses import Hypothesis, HypothesisFits
from shaftwright.alignment.advice.prior import move_error_mm, stiffness_factor
from shaftwright.learning.least_squares import fit_batch

MEMBERS = 64

Cell = tuple[int, int]
"""A row of the history and a reading."""


@dataclass(frozen=True)
class Posterior:
    """Each member is the best fit to a perturbed copy of the prior and of the measurements.

    That is randomised maximum likelihood. Unlike a Gaussian around one fit, it follows the kinks.
    """

    design: Design
    hypothesis: Hypothesis
    fit: HypothesisFits
    set_aside: dict[Cell, float | None]
    """For each value that is queried, the factor that would make it fit, if one does."""
    attitudes_mm: np.ndarray
    """(members, 3): where the last measurement lies in the design table."""
    stiffness: np.ndarray
    weights: np.ndarray
    """(members, rows, readings): each measurement's weight in a reading's departure."""

    @classmethod
    def of(
        cls, hypothesis: Hypothesis, fit: HypothesisFits, set_aside: dict[Cell, float | None]
    ) -> Self:
        likelihood = fit.likelihood
        perturbation = paired_normals(fit.residuals.shape[1] + fit.unknowns.shape[1], seed=0)
        noise, anchor = np.split(perturbation, [fit.residuals.shape[1]], axis=1)

        def perturbed(unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            residuals, jacobian = likelihood.linearised(unknowns)
            return residuals + noise, jacobian

        unknowns = fit_batch(perturbed, np.repeat(fit.unknowns, MEMBERS, 0), anchor, 1.0, trials=6)
        whitener = likelihood.whitener[0]
        residuals = likelihood.linearised(unknowns)[0].reshape(MEMBERS, len(whitener), -1, 1)
        weights = -(whitener.swapaxes(1, 2) @ residuals)[..., 0].swapaxes(1, 2)
        attitudes, stiffness = likelihood.attitudes(unknowns)[:, -1], stiffness_factor(unknowns)
        weights *= ~likelihood.lifted[0]
        return cls(likelihood.design, hypothesis, fit, set_aside, attitudes, stiffness, weights)

    @property
    def position_mm(self) -> np.ndarray:
        return np.asarray(self.attitudes_mm.mean(axis=0))

    def after(self, moves_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each member's true readings (members, moves, readings), and the uncertainty that is left.

        `moves_mm` is (moves, 3), or (members, moves, 3). The second result is the standard
        deviation (moves, readings) around a member.
        """
        design, likelihood = self.design, self.fit.likelihood
        prior, recorded = likelihood.priors[0], likelihood.recorded_mm
        moves_mm = moves_mm.reshape(-1, *moves_mm.shape[-2:])
        calculated = design.surface.readings(
            self.attitudes_mm[:, None] + self.stiffness[:, None, None] * moves_mm
        )
        heights = recorded[-1] + moves_mm
        # Members differ in where they are, so each one's change is added to the best fit's state.
        states = likelihood.calculated[0]
        near = states[-1] + calculated - design.surface.readings(self.attitudes_mm)[:, None]
        near = near if len(moves_mm) > 1 else near.mean(axis=0, keepdims=True)
        shared = prior.between(design, (heights[:, :, None], near[:, :, None]), (recorded, states))
        departed = np.einsum("kcnm,knm->kcm", shared, self.weights)
        # A free bearing carries nothing, however the plant departs.
        seated = np.where(design.one_sided, np.clip(calculated / prior.offset, 0, 1), 1)
        state = heights.mean(axis=0), near.mean(axis=0)
        loaded = shared.mean(axis=0) * ~likelihood.lifted[0]
        known = np.sum((likelihood.whitener[0] @ loaded.transpose(2, 1, 0)) ** 2, axis=1).T
        residual_std = np.maximum(prior.between(design, state, state) - known, 0)
        return calculated + seated * departed, np.sqrt(residual_std)

    def measured_after(self, moves_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `after`, for what the crew would read: with its scatter and the move's error."""
        values, residual_std = self.after(moves_mm)
        scatter = self.hypothesis.scatter_scale * self.design.scatter(values.mean(axis=0))
        setting = move_error_mm(moves_mm) ** 2 @ self.design.influence.T**2
        return values, np.sqrt(residual_std**2 + scatter**2 + setting)

    def expected_after(self, moves_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation (moves, readings) of what the crew would read."""
        values, spread = self.measured_after(moves_mm)
        return values.mean(axis=0), np.sqrt(values.var(axis=0) + spread**2)

    def completed(self) -> tuple[np.ndarray, np.ndarray]:
        """The heights and readings since the last doubtful move, with every gap estimated."""
        since = np.flatnonzero(self.hypothesis.wrong_moves).max(initial=0)
        heights, values = self.fit.likelihood.recorded_mm[since:], self.hypothesis.values[since:]
        estimates = self.design.seated(self.expected_after(heights - heights[-1])[0])
        return heights, np.where(np.isnan(values), estimates, values)


def paired_normals(count: int, seed: int) -> np.ndarray:
    """Repeatable draws (members, count), in opposite pairs so that they shift no mean."""
    half = np.random.default_rng(seed).standard_normal((MEMBERS // 2, count))
    return np.asarray(np.r_[half, -half])
