"""Accounts of a history, and how well each explains it.

An account says which values to believe and how far the plant departs from its design. Many
accounts are fitted at once, and compared by their evidence (Laplace's approximation).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwright.alignment.advice import departure
from shaftwright.alignment.advice.departure import Departure
from shaftwright.alignment.advice.design import Design
from shaftwright.learning.least_squares import fit_batch

_STARTS = np.random.default_rng(0).normal(0, 1.2, (192, 3))


@dataclass(frozen=True)
class Account:
    values: np.ndarray
    """(rows, readings), with NaN for a value that is missing or set aside."""
    far_off: np.ndarray
    """How far off each reading may be, where the plant is nothing like its design. Else 0."""
    slipped: np.ndarray
    """Marks the rows whose move was not the recorded one."""
    scatter_scale: float = 1.0
    departure_scale: float = 1.0

    @classmethod
    def plain(cls, values: np.ndarray) -> "Account":
        rows, readings = values.shape
        return cls(values, np.zeros(readings), np.zeros(rows, bool))


def fit_accounts(design: Design, heights_mm: np.ndarray, accounts: Sequence[Account]) -> "Fit":
    """The most probable attitudes under each account.

    A departure grows with the design's reading at the attitude, which is not known at first.
    So the measured values stand in for it in a first fit.
    """
    rough = Likelihood(design, heights_mm, accounts)
    unknowns = fit_batch(rough.residuals, rough.searched_start(), 0.0, 1.0, trials=12)
    calculated = design.surface.readings(rough.attitudes(unknowns))
    likelihood = Likelihood(design, heights_mm, accounts, calculated)
    unknowns = fit_batch(likelihood.residuals, unknowns, 0.0, 1.0, trials=8)
    misses, slopes = likelihood.residuals(unknowns)
    curvature = slopes.swapaxes(1, 2) @ slopes + np.eye(unknowns.shape[1])
    misfit = np.sum(misses**2, axis=1) + np.sum(unknowns**2, axis=1)
    doubt = misfit + likelihood.log_volume + np.linalg.slogdet(curvature)[1]
    return Fit(likelihood, unknowns, misses, slopes, curvature, misfit, doubt)


class Likelihood:
    """The misses of several accounts, as a function of the unknowns that place the attitudes."""

    def __init__(
        self,
        design: Design,
        heights_mm: np.ndarray,
        accounts: Sequence[Account],
        calculated: np.ndarray | None = None,
    ) -> None:
        self.design = design
        self.recorded_mm = heights_mm - heights_mm[0]
        values = np.array([account.values for account in accounts])
        self.read = ~np.isnan(values)
        self.lifted = design.lifted(values)
        self.values = np.where(self.read, values, design.typical)
        self.calculated = self.values if calculated is None else calculated
        self.departures = [
            Departure.expected(design, account.departure_scale, account.far_off)
            for account in accounts
        ]
        self.loadings = np.array(
            [departure.attitude_loadings(design, heights_mm, a.slipped) for a in accounts]
        )
        covariances = [self._covariance(i, a.scatter_scale) for i, a in enumerate(accounts)]
        root = np.linalg.cholesky(covariances)
        self.log_volume = 2 * np.log(np.diagonal(root, axis1=2, axis2=3)).sum(axis=(1, 2))
        self.whitener = np.linalg.inv(root) * self.read.swapaxes(1, 2)[:, :, None, :]
        """(accounts, readings, rows, rows): makes each reading's misses standard normal."""

    def _covariance(self, index: int, scatter_scale: float) -> np.ndarray:
        values, lifted, read = self.values[index], self.lifted[index], self.read[index]
        design, heights, prior = self.design, self.recorded_mm, self.departures[index]
        states = self.calculated[index]
        shared = prior.between(design, (heights[:, None], states[:, None]), (heights, states))
        # A zero load is one-sided, and tells nothing of how the bearing reads once it is loaded.
        loaded = read & ~lifted
        own = (scatter_scale * design.scatter(values)) ** 2 + lifted * prior.offset**2
        own += departure.unseen_lift_off(design, lifted) ** 2
        alone = np.eye(len(values))[:, :, None] * np.where(read, own, 1 / (2 * np.pi))
        return np.asarray((shared * loaded * loaded[:, None] + alone).transpose(2, 0, 1))

    def attitudes(self, unknowns: np.ndarray) -> np.ndarray:
        """Where each measurement lies in the design table: (cases, rows, 3)."""
        shifts = (self.loadings @ unknowns[:, None, :, None])[..., 0]
        return np.asarray(self.design.centre_mm + self.recorded_mm + shifts)

    def residuals(self, unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        attitudes = self.attitudes(unknowns)
        calculated = self.design.surface.readings(attitudes)
        counts = ~(self.lifted & (calculated < 0))
        misses = ((calculated - self.values) * counts).swapaxes(1, 2)[..., None]
        slopes = (self.design.surface.slopes(attitudes) * counts[..., None]) @ self.loadings
        return (
            (self.whitener @ misses).reshape(len(unknowns), -1),
            (self.whitener @ slopes.swapaxes(1, 2)).reshape(len(unknowns), -1, unknowns.shape[1]),
        )

    def searched_start(self) -> np.ndarray:
        """Unknowns near the best for each account. Kinks would trap a descent from anywhere."""
        start = np.zeros((len(self.values), self.loadings.shape[-1]))
        shifts = _STARTS[:, None, :] * np.diagonal(self.loadings[0, 0])
        calculated = self.design.surface.readings(self.design.centre_mm + self.recorded_mm + shifts)
        width = 0.3 * self.design.sensitivity + self.departures[0].offset + 1e-12
        for index, (values, read) in enumerate(zip(self.values, self.read, strict=True)):
            misses = np.sum(read * np.log1p(((calculated - values) / width) ** 2), axis=(1, 2))
            start[index, :3] = _STARTS[np.argmin(2 * misses + 0.5 * np.sum(_STARTS**2, axis=1))]
        return start


@dataclass(frozen=True)
class Fit:
    likelihood: Likelihood
    unknowns: np.ndarray
    misses: np.ndarray
    slopes: np.ndarray
    curvature: np.ndarray
    misfit: np.ndarray
    """Chi-squared, with a degree of freedom for each value."""
    doubt: np.ndarray
    """−2 ln of the evidence, up to a constant. Lower is better."""

    def surprise(self) -> np.ndarray:
        """By how many standard deviations each value misses what all the others foretell.

        It is of the first account, as (rows, readings).
        """
        whitener = self.likelihood.whitener[0]
        back = whitener.swapaxes(1, 2)
        pull = (back @ self.misses[0].reshape(len(back), -1, 1))[..., 0]
        slopes = back @ self.slopes[0].reshape(*pull.shape, -1)
        explained = np.sum(slopes @ np.linalg.inv(self.curvature[0]) * slopes, axis=-1)
        precision = np.sum(whitener**2, axis=1) - explained
        return np.asarray((np.abs(pull) / np.sqrt(np.maximum(precision, 1e-300))).T)
