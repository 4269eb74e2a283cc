"""Regressing loads and strains on the springs' net forces, with the simulation as a prior."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shaftwright.loads.auto.predictor import LinearResponse, ScaledRows, features_of
from shaftwright.loads.auto.ridge import RidgePosterior, WeightGroup, fit_ridge

_PATTERNS = 6
"""Products of this many leading patterns of pressure model what the mechanics leave out."""
_SMOOTH_SHAPES = 10


@dataclass(frozen=True, eq=False)
class RegressionPrior:
    """What is known before any load is read: where the springs are and how pressures vary."""

    plan: np.ndarray
    changes: np.ndarray
    patterns: np.ndarray
    simulated: np.ndarray | None = None
    """The weights that fit the simulated loads."""

    @classmethod
    def of(cls, plan: np.ndarray, changes: np.ndarray) -> RegressionPrior:
        _, shapes = np.linalg.eigh(changes.T @ changes)
        return cls(plan, changes[:: 1 + len(changes) // 500], shapes[:, ::-1][:, :_PATTERNS])

    def regress(
        self, features: np.ndarray, readings: ScaledRows, row_weights: np.ndarray
    ) -> list[RidgePosterior]:
        """A fit for each block. `features` may end after the net forces, for a linear fit."""
        count, loads, simulated = features.shape[1], readings.load_count, self.simulated
        start = np.zeros((count, readings.outputs.shape[1]))
        if simulated is not None:
            start[:, :loads] = simulated[:count]
        known = start[:, :loads] if simulated is not None else None
        fits: list[RidgePosterior] = []
        for rows, columns in readings.blocks():
            design = features[rows]
            groups = self._groups(count, known, corrects=simulated is not None and not fits)
            if fits:
                # What causes the loads' residuals also moves the gauges. With them as further
                # inputs, gauges read in few rows gain from the loads read in all.
                residuals = readings.outputs[rows, :loads] - design @ fits[0].weights
                design = np.hstack([design, residuals])
                padding = (0, loads), (0, 0)
                groups = [WeightGroup(np.pad(at.directions, padding), at.guess) for at in groups]
                groups.append(WeightGroup(np.eye(count + loads)[:, count:], 0.3))
            root = np.sqrt(row_weights[rows, None])
            targets = readings.outputs[np.ix_(rows, columns)] - features[rows] @ start[:, columns]
            fit = fit_ridge(root * design, root * targets, groups)
            weights = fit.weights[:count] + start[:, columns]
            prior, posterior = fit.prior[:count], fit.posterior[:count, :count]
            fits.append(RidgePosterior(weights, fit.noise, prior, posterior))
            known = fits[0].weights
        return fits

    def _groups(self, count: int, known: np.ndarray | None, corrects: bool) -> list[WeightGroup]:
        """`known` holds weights that the outputs probably share. A correction is smaller."""
        springs = len(self.plan)
        unit = np.eye(count)
        net_forces, stops, squares, products = np.hsplit(unit[:, 1:], springs * np.arange(1, 4))
        usual = features_of(self.changes, self.changes, self.changes, self.patterns)[:, :count]
        size = 0.2 if corrects else 0.7
        guesses = [(net_forces @ self._smooth_shapes(), size), (net_forces, size / 4)]
        if known is not None:
            guesses.append((unit[:, 1:] @ known[1:], size * 1.5))
        if stops.size:
            guesses += [(stops, 0.05), (squares, 0.01), (products, 0.01)]
        groups = [WeightGroup(unit[:, :1], 1.0)]
        for directions, guess in guesses:
            spread = np.sqrt(((usual @ directions) ** 2).sum(axis=1).mean())
            if spread > 1e-12:
                groups.append(WeightGroup(directions / spread, guess))
        return groups

    def _smooth_shapes(self) -> np.ndarray:
        """Neighbouring springs act alike, so their prior is a Matérn 5/2 kernel along the raft."""
        along, across = self.plan.T
        apart = np.sqrt(5) * np.abs(along[:, None] - along)
        kernel = (1 + apart + apart**2 / 3) * np.exp(-apart) * (1 + 0.05 * np.outer(across, across))
        sizes, shapes = np.linalg.eigh(kernel)
        return (shapes * np.sqrt(np.maximum(sizes, 0)))[:, -_SMOOTH_SHAPES:]


def response_of(readings: ScaledRows, fits: list[RidgePosterior]) -> LinearResponse:
    columns = [each for _, each in readings.blocks()]
    order = np.argsort(np.concatenate(columns))
    return LinearResponse(
        np.hstack([fit.weights for fit in fits])[:, order],
        np.concatenate([fit.noise for fit in fits])[order],
        np.stack([fit.posterior for fit in fits]),
        np.repeat(np.arange(len(fits)), list(map(len, columns)))[order],
    )
