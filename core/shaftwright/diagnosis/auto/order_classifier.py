"""The part of `auto` that carries over to another machine.

Its features are the depths of modulation at the bearing's four defect orders. They do not depend on
the machine's rate, sensors, gain or resonances. A multinomial logistic regression learns the user's
labels from their square roots.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from shaftwright.diagnosis.classifier import ClassPrediction
from shaftwright.diagnosis.findings import Contribution
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.specimen import Array, Indices, Specimen
from shaftwright.diagnosis.splits import FOLDS, group_folds
from shaftwright.errors import InputError
from shaftwright.progress import Progress
from shaftwright.signals.defect_check import Finding
from shaftwright.signals.defect_search import LEAST_DEPTH
from shaftwright.signals.defects import find_defects

DEFECT_ORDERS = "Defect orders"
_RIDGE = 1e-3  # on the mean loss. Chosen with each of three rigs held out
_SAME_ORDER = 0.01  # catalogues round their orders, and bearings slip
_LEAST_TURNS = 10  # with fewer, the lines fade and any bearing looks sound


@dataclass(frozen=True, eq=False)
class DefectDepths:
    """For each defect, at the sensor where it is deepest."""

    depths: Array
    places: list[tuple[int, float, float]]
    """That sensor, and the lowest and highest frequency of the band."""

    @classmethod
    def of(cls, specimen: Specimen) -> Self:
        assert specimen.speed_rpm and specimen.orders
        rate_hz, live = specimen.rate_hz, np.flatnonzero(np.ptp(specimen.samples, axis=1))
        try:
            checks = {
                int(row): find_defects(
                    specimen.samples[row], rate_hz, specimen.speed_rpm, specimen.orders
                )
                for row in (live if len(live) else [0])
            }
        except InputError as error:
            raise InputError(f"{specimen.name}: {error}") from None
        deepest = [
            max(zip(checks, alike, strict=True), key=lambda pair: pair[1].depth)
            for alike in zip(
                *(_each_series_once(check.findings) for check in checks.values()), strict=True
            )
        ]
        bands = [(row, found.band_hz or (0.0, rate_hz / 2)) for row, found in deepest]
        places = [(row, low, high) for row, (low, high) in bands]
        return cls(np.array([found.depth for _, found in deepest]), places)

    @property
    def leading(self) -> int:
        """The number of the deepest defect, from 1. It is 0 where none is deep enough to name."""
        return int(np.argmax([LEAST_DEPTH, *self.depths]))


@dataclass(frozen=True, eq=False)
class OrderClassifier:
    centre: Array
    weights: Array
    """As (classes, defects)."""
    offsets: Array
    seen: np.ndarray
    """For each class, which values of `DefectDepths.leading` its training recordings had."""
    bearings: Array
    """The orders of the bearings in training, a row each."""

    @classmethod
    def train(
        cls, specimens: Sequence[Specimen], layout: RecordingLayout, seed: int, progress: Progress
    ) -> tuple[Self, float | None]:
        """The classifier, and its accuracy on groups that were held out, if any could be."""
        found = []
        for number, each in enumerate(specimens):
            progress(number / len(specimens), "Measuring the defect orders")
            found.append(DefectDepths.of(each))
        features, truth = np.sqrt([each.depths for each in found]), layout.numbers(specimens)
        centre = features.mean(axis=0)
        features -= centre

        right: list[bool] = []
        for fold in group_folds(specimens, FOLDS, seed):
            held = np.array([each.group in fold for each in specimens])
            known = np.unique(truth[~held])
            tested = held & np.isin(truth, known)
            if len(known) > 1:
                weights, offsets = _regression(features[~held], truth[~held])
                guesses = known[(features[tested] @ weights.T + offsets).argmax(axis=1)]
                right += list(guesses == truth[tested])

        seen = np.zeros((len(layout.labels), 1 + len(centre)), bool)
        seen[truth, [each.leading for each in found]] = True
        bearings = np.unique([astuple(each.orders) for each in specimens if each.orders], axis=0)
        accuracy = float(np.mean(right)) if right else None
        return cls(centre, *_regression(features, truth), seen, bearings), accuracy

    def knows_bearing(self, specimen: Specimen) -> bool:
        assert specimen.orders
        alike = np.isclose(self.bearings, astuple(specimen.orders), _SAME_ORDER)
        return bool(alike.all(axis=1).any())

    def predict(self, specimen: Specimen, spectra: ClassPrediction | None) -> ClassPrediction:
        """`spectra` is what the rest of `auto` says, if the machine may be one that it learned."""
        found = DefectDepths.of(specimen)
        alone = self._alone(specimen, found)
        if spectra is None:
            return alone
        if spectra.novelty > 1:
            # It is a sister machine or an unknown fault, and only a defect's lines settle which.
            return alone if found.leading else replace(alone, novelty=spectra.novelty)
        chances = alone.probabilities * spectra.probabilities
        return ClassPrediction(
            chances / chances.sum(),
            spectra.novelty,
            (*spectra.contributions, *self._contributions(found, chances)),
            spectra.least_seconds,
        )

    def _alone(self, specimen: Specimen, found: DefectDepths) -> ClassPrediction:
        """It is unfamiliar if its class never had that leading defect in training."""
        assert specimen.speed_rpm
        chances = softmax(self.weights @ (np.sqrt(found.depths) - self.centre) + self.offsets)
        return ClassPrediction(
            chances,
            0.0 if self.seen[chances.argmax(), found.leading] else np.inf,
            self._contributions(found, chances),
            _LEAST_TURNS * 60 / specimen.speed_rpm,
            by_orders_alone=True,
        )

    def _contributions(self, found: DefectDepths, chances: Array) -> tuple[Contribution, ...]:
        rival, chosen = self.weights[np.argsort(chances)[-2:]]
        leads = (chosen - rival) * (np.sqrt(found.depths) - self.centre)
        return tuple(
            Contribution(DEFECT_ORDERS, *place, float(lead))
            for place, lead in zip(found.places, leads, strict=True)
        )


def _each_series_once(findings: Sequence[Finding]) -> list[Finding]:
    """Where two of a bearing's orders coincide, their lines count only for the named defect."""
    named = [each.found_hz or 0 for each in findings if each.outcome == "named"]
    return [
        replace(each, depth=0.0)
        if each.outcome == "weaker" and np.isclose(named, each.found_hz or 0, _SAME_ORDER).any()
        else each
        for each in findings
    ]


def _regression(features: Array, truth: Indices) -> tuple[Array, Array]:
    """Weights and offsets for each class. A rare class counts as much as a common one."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(C=1 / (_RIDGE * len(truth)), class_weight="balanced", max_iter=500)
    fitted.fit(features, truth)
    if len(fitted.classes_) == 2:  # it gives only the second class's row, against the first
        return np.vstack([0 * fitted.coef_, fitted.coef_]), np.r_[0, fitted.intercept_]
    return fitted.coef_, fitted.intercept_
