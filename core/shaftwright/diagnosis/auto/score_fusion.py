"""Score fusion by a weighted logarithmic opinion pool, and the novelty of a recording.

A family's score for a class is −weight × log(distance + usual distance). A family that finds a
recording far from every class, as a spectrum does on another bearing, loses its weight.
The constants were set by trial, on simulated rigs and the CWRU records.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shaftwright.diagnosis.auto.features import RESONANCES
from shaftwright.diagnosis.auto.order_matching import KINDS_OF_LINE
from shaftwright.diagnosis.auto.references import ClassDistances, OutOfFold
from shaftwright.diagnosis.auto.waveforms import WAVEFORM
from shaftwright.diagnosis.calibration import fitted_weights, novelty_limit
from shaftwright.diagnosis.specimen import Array, Indices

_LEAST_USUAL = 0.05  # distance, so that identical training recordings do not give certainty
_LEAST_RELIABILITY = 0.15  # of a spectrum at a speed outside training
_HALF_WEIGHT_AT = 4.0  # distance to the nearest class. Within a class, distances are about 1
_FAR = 1e12  # stands for the infinite distance to a class that a fold lacks
# For each novelty test: the share of known recordings within its limit, and its margin.
_LIMITS = ((0.98, 1.0), (0.95, 0.5))


@dataclass(frozen=True)
class ScoreFusion:
    families: list[str]
    weights: list[float]
    usual: list[float]
    """Each family's median distance from a held-out recording to its own class."""
    log_seconds: list[float]
    limits: list[list[float]]
    """For each novelty test, at each of those lengths: a short recording scatters more."""

    @classmethod
    def of(cls, held: OutOfFold) -> tuple[Self, dict[str, Any]]:
        """The fitted fusion, and how the families did on the held-out groups."""
        distances, truth = held.distances, held.truth
        usual = np.median(_to_class(distances, truth), axis=0).clip(min=_LEAST_USUAL)
        equal = cls(distances.families, [1.0] * len(usual), usual.tolist(), [], [])
        shares = 1 / np.sqrt(np.bincount(held.cells)[held.cells], dtype=float)
        weights = fitted_weights(equal.scores(distances), truth, shares)

        log_seconds = np.log(distances.seconds)
        steps = np.round((log_seconds - log_seconds.max()) / np.log(4))
        lengths = [steps == step for step in np.unique(steps)]
        fusion = replace(
            equal,
            weights=weights.tolist(),
            log_seconds=[float(log_seconds[own].mean()) for own in lengths],
            limits=[
                [novelty_limit(test[own], *limit) for own in lengths]
                for test, limit in zip(
                    equal._novelty_scores(distances, truth), _LIMITS, strict=False
                )
            ],
        )

        scores = fusion.scores(distances)
        together = shares @ (scores.sum(axis=1).argmax(axis=1) == truth) / shares.sum()
        alone = shares @ (scores.argmax(axis=2) == truth[:, None]) / shares.sum()
        return fusion, {
            "accuracy": round(float(together), 6),
            "recordings": len(np.unique(held.recordings)),
            "accuracy_by_family": dict(zip(distances.families, alone.tolist(), strict=True)),
        }

    @property
    def least_seconds(self) -> float:
        """Far below the lengths that were validated, lines fade and any fault looks sound."""
        return float(np.exp(self.log_seconds[0]) / 4)

    def scores(self, distances: ClassDistances) -> Array:
        """As (rows, families, classes). Their sum over the families is a log probability."""
        logs = np.log(np.minimum(distances.values, _FAR) + np.array(self.usual)[:, None])
        weights = self._speed_weights(distances) * self.weights
        weights *= sum(self.weights) / weights.sum(axis=1, keepdims=True)
        weights /= 1 + (distances.values.min(axis=2) / _HALF_WEIGHT_AT) ** 2
        return np.asarray(weights[:, :, None] * (logs.min(axis=2, keepdims=True) - logs))

    def novelty(self, distances: ClassDistances, classes: Indices) -> Array:
        log_seconds = np.log(distances.seconds)
        shorter = 0.5 * (self.log_seconds[0] - log_seconds).clip(min=0)
        limits = [np.interp(log_seconds, self.log_seconds, own) + shorter for own in self.limits]
        return np.asarray(np.exp((self._novelty_scores(distances, classes) - limits).max(axis=0)))

    def _novelty_scores(self, distances: ClassDistances, classes: Indices) -> Array:
        """Two tests, as rows: the families' mean log distance, and the resonances' distance.

        A new load moves a recording away from every class alike, so the second test weighs the
        distance to the nearest class against that to the next.
        """
        reliability = self._speed_weights(distances)
        logs = np.log(_to_class(distances, classes) / self.usual + 0.25)
        # A waveform changes with the sensor's distance, which makes no event unfamiliar.
        tests = [np.average(logs, axis=1, weights=reliability * ~np.isin(self.families, WAVEFORM))]
        if RESONANCES in self.families:
            column = self.families.index(RESONANCES)
            ranked = np.sort(np.minimum(distances.values[:, column], _FAR), axis=1)
            nearest, following = np.log(ranked[:, :2] + 0.02 * self.usual[column]).T
            tests.append(nearest - following / 2 + np.log(reliability[:, column]))
        return np.array(tests)

    def _speed_weights(self, distances: ClassDistances) -> Array:
        """Spectra hold only near the speeds they were learned at, and the lines show the speed."""
        at_any_speed, at_similar_speed = distances.speed_fit.T + _LEAST_USUAL
        reliability = np.maximum((at_any_speed / at_similar_speed) ** 2, _LEAST_RELIABILITY)
        return np.where(np.isin(self.families, list(KINDS_OF_LINE)), 1.0, reliability[:, None])


def _to_class(distances: ClassDistances, classes: Indices) -> Array:
    return np.asarray(distances.values[np.arange(len(classes)), :, classes])
