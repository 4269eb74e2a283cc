"""Finding the raft's flexibility and each end stop's gap from loads and strains."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from shaftwright.learning.least_squares import Damping, NormalEquations, minimise
from shaftwright.loads.auto.predictor import ScaledRows
from shaftwright.loads.auto.prior import GAP, GAP_SCATTER, OWN_GAPS, SuspensionPrior
from shaftwright.loads.auto.projection import VariableProjection
from shaftwright.loads.auto.regression import RegressionPrior
from shaftwright.loads.auto.suspension import Suspension

_MOST_ROWS = 250
_ROUNDS = 4
_STEPS = 20
_JUMPS = 3
_LEAST_GAIN = 15
"""The drop in deviance that shows end stops. Chance gives a few units for each gap fitted."""
_TOUCHING_SHARES = (0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55)
_OWN_GAP_GRID = np.linspace(-4, 4, 321) * GAP_SCATTER


def identify(
    readings: ScaledRows, regression: RegressionPrior, prior: SuspensionPrior
) -> tuple[Suspension, np.ndarray, np.ndarray]:
    """The suspension, its parameters and the rows' weights. Stops must pass a deviance test."""
    free = prior.suspension(prior.mean, False)
    descent = -readings.change @ free.compliance.T
    rows = readings[_informative_rows(readings, descent)]
    first = VariableProjection.of(free.settle(rows.change).net_forces, rows, regression)
    afloat, plain = _SuspensionFit(rows, regression, prior, False, first).refine(prior.mean, 2)
    candidates = [replace(afloat, has_stops=True, prior=each) for each in (prior, prior.soft())]
    starts = [(candidate, start) for candidate in candidates for start in candidate.starts()]
    stopped, start = min(starts, key=lambda each: each[0].cost(each[1]))
    stopped, parameters = stopped.with_noise_at(start).refine(start, _ROUNDS)
    if afloat.deviance(plain) - stopped.deviance(parameters) > _LEAST_GAIN:
        suspension = stopped.with_gap_posterior(parameters)
    else:
        parameters, suspension = plain, prior.suspension(plain, False)
        # If there are stops, they lie somewhere below the deepest trial.
        deepest = np.full(len(free.gaps), max(descent.max(), 1e-3))
        suspension = replace(suspension, gaps=1.5 * deepest, gap_spread=0.3 * deepest)
    net_forces = suspension.settle(readings.change).net_forces
    weights = np.ones(len(readings))
    for _ in range(2):
        projection = VariableProjection.of(net_forces, readings, regression, weights)
        weights = projection.robust_weights(net_forces)
    return suspension, parameters, weights


def _informative_rows(readings: ScaledRows, descent: np.ndarray) -> np.ndarray:
    """Of many rows, each spring's deepest and an even sample of the rest."""
    if len(readings) <= _MOST_ROWS:
        return np.arange(len(readings))
    rank = np.argsort(np.argsort(-descent, axis=0), axis=0).min(axis=1)
    deepest = np.argsort(rank - descent.max(axis=1))[: _MOST_ROWS // 2]
    return np.union1d(deepest, np.linspace(0, len(readings) - 1, _MOST_ROWS // 2).astype(int))


@dataclass(frozen=True, eq=False)
class _SuspensionFit:
    readings: ScaledRows
    regression: RegressionPrior
    prior: SuspensionPrior
    has_stops: bool
    projection: VariableProjection

    def net_forces(self, parameters: np.ndarray) -> np.ndarray:
        suspension = self.prior.suspension(parameters, self.has_stops)
        return suspension.settle(self.readings.change).net_forces

    def with_noise_at(self, parameters: np.ndarray) -> Self:
        forces = self.net_forces(parameters)
        projection = VariableProjection.of(forces, self.readings, self.regression)
        return replace(self, projection=projection)

    def z_scores(self, parameters: np.ndarray) -> np.ndarray:
        return (parameters - self.prior.mean) / self.prior.std

    def cost(self, parameters: np.ndarray) -> float:
        parts = self.projection.at(self.net_forces(parameters))
        residuals = np.concatenate([part.residuals.ravel() for part in parts])
        return float(residuals @ residuals + np.sum(self.z_scores(parameters) ** 2))

    def deviance(self, parameters: np.ndarray) -> float:
        """Unlike the cost, it is comparable between fits with different noise."""
        return self.cost(parameters) + self.projection.log_determinant

    def starts(self) -> np.ndarray:
        """One gap for all stops, set so that few or many of the rows touch."""
        free = self.prior.suspension(self.prior.mean, False).settle(self.readings.change)
        depths = np.quantile(-free.heights.min(axis=1), 1 - np.array(_TOUCHING_SHARES))
        starts = np.tile(self.prior.mean, (len(depths), 1))
        starts[:, GAP] = np.log(np.maximum(depths, 1e-3))
        return starts

    def refine(self, parameters: np.ndarray, rounds: int) -> tuple[Self, np.ndarray]:
        """Fit, and estimate the noise again, in turn. Between fits, single gaps may jump."""
        fit = self
        for turn in range(rounds):
            parameters, cost = fit._descend(parameters)
            for _ in range(_JUMPS if self.has_stops and turn else 0):
                costs = fit._gap_costs(parameters)
                spring, place = np.unravel_index(costs.argmin(), costs.shape)
                if costs[spring, place] > -2:
                    break
                jumped = parameters.copy()
                jumped[OWN_GAPS][spring] = _OWN_GAP_GRID[place]
                jumped, jumped_cost = fit._descend(jumped)
                if jumped_cost >= cost:
                    break
                parameters, cost = jumped, jumped_cost
            fit = fit.with_noise_at(parameters)
        return fit, parameters

    def with_gap_posterior(self, parameters: np.ndarray) -> Suspension:
        """Each gap at its posterior mean. A stop never touched is only known to lie deeper."""
        suspension = self.prior.suspension(parameters, True)
        posterior = softmax(-self._gap_costs(parameters) / 2, axis=1)
        gaps = np.exp(parameters[GAP] + _OWN_GAP_GRID)
        mean = posterior @ gaps
        variance = np.sum(posterior * (gaps - mean[:, None]) ** 2, axis=1)
        # The grid holds the other parameters fixed, so their share of the variance is added.
        precision = self._normal_equations(parameters)[0]
        covariance = np.linalg.inv(precision)
        whole = np.diag(covariance)[OWN_GAPS] + 2 * covariance[GAP, OWN_GAPS] + covariance[GAP, GAP]
        alone = 1 / np.diag(precision)[OWN_GAPS]
        variance += mean**2 * np.clip(whole - alone, 1e-6, 2 * alone)
        return replace(suspension, gaps=mean, gap_spread=np.sqrt(variance))

    def _normal_equations(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """JᵀJ and Jᵀr with the prior, where J is Kaufman's Jacobian of the projected residuals."""
        change = self.readings.change
        suspension = self.prior.suspension(parameters, self.has_stops)
        settled = suspension.settle(change)
        forcing = self.prior.forcing_jacobian(parameters, change, settled)
        net_forces = np.linalg.inv(suspension.system_matrix(settled.added_stiffness)) @ forcing
        precision = np.diag(self.prior.std**-2.0)
        gradient = self.z_scores(parameters) / self.prior.std
        for part in self.projection.at(settled.net_forces):
            jacobian = part.jacobian(net_forces[part.rows])
            precision += jacobian.T @ jacobian
            gradient -= part.residuals.ravel() @ jacobian
        return precision, gradient

    def _descend(self, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Levenberg-Marquardt, damped by the prior's precision."""

        def objective(tried: np.ndarray) -> tuple[float, NormalEquations]:
            return self.cost(tried), lambda: self._normal_equations(tried)

        precision = np.diag(self.prior.std**-2.0)
        damping = Damping(lambda hessian, factor: hessian + factor * precision, 1, 8, 6)
        return minimise(objective, start, damping, _STEPS, settled=lambda old, new: old - new < 0.5)

    def _gap_costs(self, parameters: np.ndarray) -> np.ndarray:
        """The change of cost if one gap alone moved to each point of the grid.

        A stop that no row touches has no gradient, so only this finds it.
        """
        suspension = self.prior.suspension(parameters, True)
        settled = suspension.settle(self.readings.change)
        response = np.linalg.inv(suspension.system_matrix(settled.added_stiffness))
        own = np.einsum("ij,nji->ni", suspension.compliance, response)
        release = 1 / (1 - suspension.stop_stiffness * settled.touching * own)
        own *= release
        free_descent = own * settled.stop_forces - settled.heights
        gaps = np.exp(parameters[GAP] + _OWN_GAP_GRID)
        costs = (_OWN_GAP_GRID**2 - parameters[OWN_GAPS, None] ** 2) / GAP_SCATTER**2
        for part in self.projection.at(settled.net_forces):
            count = len(part.rows)
            left = np.eye(count) - part.design @ part.solver
            effects = part.root_weights[:, None] * (part.influence.T @ response[part.rows])
            for spring in range(len(costs)):
                near = free_descent[part.rows, spring] > min(gaps[0], suspension.gaps[spring])
                at = part.rows[near], spring
                force = np.maximum(free_descent[at] - gaps[:, None], 0)
                force /= 1 / suspension.stop_stiffness + own[at]
                extra = (force - settled.stop_forces[at]) * release[at]
                effect = effects[near, :, spring]
                overlap = left[np.ix_(near, near)] * (effect @ effect.T)
                gradient = np.sum(effect * part.residuals[:count][near], axis=1)
                costs[spring] += np.sum(extra @ overlap * extra, axis=1) - 2 * extra @ gradient
        return costs
