"""`auto`: nearest prototypes in several families of features, fused by cross-validated weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from scipy.special import softmax

from shaftwright.diagnosis.auto.features import TOP, FeatureExtractor
from shaftwright.diagnosis.auto.order_matching import KINDS_OF_LINE
from shaftwright.diagnosis.auto.prototypes import Prototypes
from shaftwright.diagnosis.auto.references import Features, References, TrainingFeatures
from shaftwright.diagnosis.auto.score_fusion import ScoreFusion
from shaftwright.diagnosis.auto.waveforms import WAVEFORM
from shaftwright.diagnosis.classifier import ClassPrediction, Trained
from shaftwright.diagnosis.findings import Contribution
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.methods import SeedOptions
from shaftwright.diagnosis.specimen import Array, Specimen
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.progress import Progress, part


@dataclass(frozen=True, eq=False)
class AutoClassifier:
    layout: Annotated[RecordingLayout, NOT_STORED]
    references: Annotated[References, StoredAs("")]
    fusion: Annotated[ScoreFusion, NOT_STORED]

    @classmethod
    def train(
        cls,
        method: str,
        specimens: Sequence[Specimen],
        layout: RecordingLayout,
        options: SeedOptions,
        progress: Progress,
    ) -> Trained:
        extractor, seed = FeatureExtractor(layout), options.seed
        features = TrainingFeatures.of(specimens, extractor, seed, part(progress, 0, 0.7))
        progress(0.7, "Weighing the features")
        fusion, validation = ScoreFusion.of(features.out_of_fold(seed))
        references = features.references(np.arange(len(features.recordings)))
        return cls(layout, references, fusion), vars(fusion), validation

    @classmethod
    def restore(
        cls, method: str, layout: RecordingLayout, settings: dict[str, Any], arrays: Arrays
    ) -> Self:
        families, classes = FeatureExtractor(layout).axes, len(layout.labels)
        prototypes = {family: from_arrays(Prototypes, arrays, family) for family in families}
        references = from_arrays(References, arrays, prototypes=prototypes, class_count=classes)
        return cls(layout, references, ScoreFusion(**settings))

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return FeatureExtractor(self.layout)

    def predict(
        self, specimens: Sequence[Specimen], *, explain: bool = False
    ) -> list[ClassPrediction]:
        features = Features.of(specimens, self._extractor, self.references.patterns is not None)
        distances = self.references.distances(features)
        scores = self.fusion.scores(distances)
        chances = softmax(scores.sum(axis=1), axis=1)
        novelty = self.fusion.novelty(distances, chances.argmax(axis=1))
        return [
            ClassPrediction(
                chances[row],
                float(novelty[row]),
                self._contributions(features, row, scores[row]) if explain else (),
                0.0 if self.layout.events else self.fusion.least_seconds,
            )
            for row in range(len(specimens))
        ]

    def _contributions(
        self, features: Features, row: int, scores: Array
    ) -> tuple[Contribution, ...]:
        """Each family's lead over the runner-up, shared out among its features."""
        rival, chosen = np.argsort(scores.sum(axis=0))[-2:]
        contributions: list[Contribution] = []
        leads = scores[:, chosen] - scores[:, rival]
        for family, lead in zip(self.fusion.families, leads, strict=True):
            if family in self.references.prototypes:
                axis = self._extractor.axes[family]
                places = np.column_stack([axis.sensor, axis.low_hz, axis.high_hz])
                vector = features.vectors[family][row]
                parts = self.references.prototypes[family].contributions(vector, chosen, rival)
            elif family == WAVEFORM:
                sensors = np.arange(len(self.layout.sensors))
                places = np.array([(at, 0, TOP * self.layout.rate_hz) for at in sensors])
                parts = np.ones(len(sensors))
            else:
                kinds = KINDS_OF_LINE[family]
                places = features.lines[row].sources[kinds].reshape(-1, 3)
                parts = features.lines[row].strengths[kinds].ravel() ** 2
            contributions += [
                Contribution(
                    family, int(sensor), low, high, float(lead * own / parts[parts > 0].sum())
                )
                for (sensor, low, high), own in zip(places, parts, strict=True)
                if own > 0
            ]
        return tuple(contributions)
