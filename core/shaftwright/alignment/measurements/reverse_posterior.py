"""The posterior of a reverse calculation: its most probable point, and the bands of the loads."""

import numpy as np

from shaftwright.alignment.measurements.reverse_readings import PlacedReadings
from shaftwright.alignment.measurements.sheets import Floats
from shaftwright.mechanics.line.model import LineModel
from shaftwright.mechanics.line.response import Response

_STEP = 1e-4
_RESTARTS = 4
_CHAINS, _CHAIN_STEPS = 400, 60
_TWO_SIGMA = (0.0228, 0.9772)


class OffsetPosterior:
    """A point is a weight for each row of `basis`. The prior of each weight is standard normal."""

    def __init__(self, model: LineModel, readings: PlacedReadings, basis: Floats) -> None:
        self._model, self._readings, self._basis = model, readings, basis
        self._steps = _STEP * np.array([np.eye(len(basis)), -np.eye(len(basis))])

    def respond(self, point: Floats) -> Response:
        raised, tilted, to_port = np.split(point @ self._basis, 3, axis=-1)
        return self._model.respond(raised_mm=raised, tilted_mrad=tilted, to_port_mm=to_port)

    def most_probable(self, most_chi_square: float) -> tuple[Floats, Floats, float]:
        """The point, its linearised covariance and its chi-square.

        Lift-off can trap a search, so a poor fit is tried again from other starts.
        """
        from scipy.optimize import least_squares

        def residuals(point: Floats) -> Floats:
            return self._residuals(point, self.respond(point))

        def jacobian(point: Floats) -> Floats:
            ahead, behind = residuals(point + self._steps)
            return (ahead - behind).T / (2 * _STEP)

        starts = np.random.default_rng(0).normal(size=(_RESTARTS, len(self._basis)))
        fits = []
        for start in (np.zeros(len(self._basis)), *starts):
            fits.append(least_squares(residuals, start, jacobian, ftol=1e-6, max_nfev=60))
            if 2 * fits[-1].cost <= most_chi_square:
                break
        best = min(fits, key=lambda fit: fit.cost)
        return best.x, np.linalg.inv(best.jac.T @ best.jac), 2 * best.cost

    def load_bands(self, point: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """Each bearing's least and greatest load, at two standard deviations.

        A lifted bearing's load has no gradient, although a small move may load it. So where
        lift-off is within reach, the bands are quantiles of samples from the posterior.
        """
        random, best = np.random.default_rng(0), self.respond(point)
        root = np.linalg.cholesky(covariance)
        starts = point + random.normal(size=(_CHAINS, len(point))) @ root.T
        if (self.respond(starts).lifted == best.lifted).all():
            ahead, behind = self.respond(point + self._steps).loads_kN
            band = 2 * np.linalg.norm(root.T @ (ahead - behind) / (2 * _STEP), axis=0)
            return best.loads_kN - band, best.loads_kN + band
        low, high = np.quantile(self._sampled_loads(starts, random), _TWO_SIGMA, axis=(0, 1))
        return np.minimum(low, best.loads_kN), np.maximum(high, best.loads_kN)

    def _sampled_loads(self, chains: Floats, random: np.random.Generator) -> list[Floats]:
        """Differential-evolution Metropolis: each chain steps by the difference of two others."""

        def evaluated(points: Floats) -> tuple[Floats, Floats]:
            response = self.respond(points)
            return response.loads_kN, (self._residuals(points, response) ** 2).sum(axis=1)

        (loads, chi_square), samples = evaluated(chains), []
        scale = 2.38 / np.sqrt(2 * chains.shape[1])  # the best for a normal posterior
        for _ in range(_CHAIN_STEPS):
            proposed = chains + scale * (random.permutation(chains) - random.permutation(chains))
            new_loads, new_chi_square = evaluated(proposed)
            taken = (new_chi_square - chi_square) / 2 < random.exponential(size=len(chains))
            chains[taken], chi_square[taken] = proposed[taken], new_chi_square[taken]
            loads = np.where(taken[:, None], new_loads, loads)
            samples.append(loads)
        return samples[_CHAIN_STEPS // 2 :]

    def _residuals(self, point: Floats, response: Response) -> Floats:
        """Of the readings and of the prior, each in standard deviations."""
        readings = self._readings
        predicted = readings.predict(response, negative_when_lifted=True)
        return np.concatenate([(predicted - readings.values) / readings.errors, point], -1)
