"""The features of recordings, the references that `auto` keeps, and the distances between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from shaftwright.diagnosis.auto.augmentation import propagated, shorter
from shaftwright.diagnosis.auto.features import FeatureExtractor
from shaftwright.diagnosis.auto.order_matching import PATTERN, LinePatterns
from shaftwright.diagnosis.auto.prototypes import Prototypes, nearest_by_class
from shaftwright.diagnosis.auto.spectral_lines import SpectralLines, find_lines
from shaftwright.diagnosis.auto.waveforms import WAVEFORM, WaveformTemplates, first_arrival
from shaftwright.diagnosis.specimen import Array, Indices, Samples, Specimen
from shaftwright.diagnosis.splits import FOLDS, group_folds
from shaftwright.learning.arrays import NOT_STORED, StoredAs
from shaftwright.progress import Progress, silent

_SHORTEST_FOR_LINES_S = 0.02  # one turn at 3,000 rpm
_ENOUGH_ROWS = 1_500  # a set with this many recordings needs no augmentation
_MOST_PATTERNS, _MOST_VALIDATED = 120, 40  # in a fold. They keep training linear in the recordings


@dataclass(frozen=True, eq=False)
class ClassDistances:
    families: list[str]
    values: Array
    """As (rows, families, classes)."""
    speed_fit: Array
    """To the nearest pattern of lines at any speed, and at a speed seen in training."""
    seconds: Array


@dataclass(frozen=True, eq=False)
class OutOfFold:
    distances: ClassDistances
    truth: Indices
    recordings: Indices
    cells: Indices
    """Numbers the pairs of class and group. The rows of one pair are much alike."""


@dataclass(frozen=True, eq=False)
class References:
    prototypes: Annotated[dict[str, Prototypes], StoredAs("{}")]
    patterns: LinePatterns | None
    pattern_classes: Annotated[Indices, StoredAs("pattern classes")]
    waveforms: WaveformTemplates | None
    class_count: Annotated[int, NOT_STORED]

    def distances(self, features: "Features") -> ClassDistances:
        by_family = {
            family: prototypes.distances(features.vectors[family], self.class_count)
            for family, prototypes in self.prototypes.items()
        }
        speed_fit = np.zeros((len(features.seconds), 2))
        if self.patterns is not None:
            found = features.patterns().compared_with(self.patterns)
            speed_fit = np.stack([found.by_family[PATTERN], found.at_similar_speed], 1).min(axis=2)
            by_family |= {name: self._by_class(own) for name, own in found.by_family.items()}
        if self.waveforms is not None:
            by_family[WAVEFORM] = self.waveforms.distances(features.arrivals, self.class_count)
        values = np.stack(list(by_family.values()), axis=1)
        return ClassDistances(list(by_family), values, speed_fit, features.seconds)

    def _by_class(self, distances: Array) -> Array:
        """Half way from the nearest pattern to the typical one, so that no outlier decides."""
        members = self.pattern_classes[:, None] == np.arange(self.class_count)
        typical = distances @ members / members.sum(axis=0).clip(min=1)
        return (nearest_by_class(distances, self.pattern_classes, self.class_count) + typical) / 2


@dataclass(frozen=True, eq=False)
class Features:
    """With a row for each recording, or augmented copy of one."""

    vectors: dict[str, Array]
    lines: list[SpectralLines]
    arrivals: Samples
    """Of events. A running machine's rows are empty."""
    speeds_rpm: list[float | None]
    seconds: Array

    @classmethod
    def of(
        cls,
        specimens: Sequence[Specimen],
        extractor: FeatureExtractor,
        with_lines: bool,
        progress: Progress = silent,
    ) -> Self:
        extracted, lines, events = [], [], extractor.layout.events
        for number, each in enumerate(specimens):
            progress(number / len(specimens), "Measuring the recordings")
            extracted.append(extractor.extract(each.samples))
            if with_lines:
                # A much longer stretch would show lines that no training recording could.
                lines.append(find_lines(each.samples, each.rate_hz, 2 * extractor.layout.length))
        return cls(
            {family: np.array([own[family] for own in extracted]) for family in extractor.axes},
            lines,
            np.array([first_arrival(each.samples) if events else [] for each in specimens]),
            [each.speed_rpm for each in specimens],
            np.array([each.length / each.rate_hz for each in specimens]),
        )

    def patterns(self) -> LinePatterns:
        return LinePatterns.of(self.lines, self.speeds_rpm)

    def rows(self, rows: Indices) -> Self:
        return replace(
            self,
            vectors={family: vectors[rows] for family, vectors in self.vectors.items()},
            lines=[self.lines[row] for row in rows] if self.lines else [],
            arrivals=self.arrivals[rows],
            speeds_rpm=[self.speeds_rpm[row] for row in rows],
            seconds=self.seconds[rows],
        )


@dataclass(frozen=True, eq=False)
class TrainingFeatures:
    specimens: Sequence[Specimen]
    extractor: FeatureExtractor
    features: Features
    recordings: Indices
    """The specimen that each row came from."""

    @classmethod
    def of(
        cls,
        specimens: Sequence[Specimen],
        extractor: FeatureExtractor,
        seed: int,
        progress: Progress,
    ) -> Self:
        layout, random = extractor.layout, np.random.default_rng(seed)
        room = max(0, _ENOUGH_ROWS // len(specimens) - 1)
        variants = [
            [propagated(each, random) for _ in range(min(3, room))]
            if layout.events
            else shorter(each)[:room]
            for each in specimens
        ]
        everything = [*specimens, *(variant for own in variants for variant in own)]
        numbers = np.arange(len(specimens))
        recordings = np.r_[numbers, numbers.repeat([len(own) for own in variants])]
        with_lines = layout.length / layout.rate_hz >= _SHORTEST_FOR_LINES_S
        features = Features.of(everything, extractor, with_lines, progress)
        return cls(specimens, extractor, features, recordings)

    @property
    def classes(self) -> Indices:
        return self.extractor.layout.numbers(self.specimens)[self.recordings]

    def references(self, rows: Indices) -> References:
        classes, recordings = self.classes[rows], self.recordings[rows]
        features = self.features.rows(rows)
        prototypes = {
            family: Prototypes.of(features.vectors[family], classes, recordings, axis)
            for family, axis in self.extractor.axes.items()
        }
        kept = _evenly(classes, _MOST_PATTERNS)
        patterns = features.rows(kept).patterns() if features.lines else None
        layout, waveforms = self.extractor.layout, None
        if layout.events:
            recorded = np.flatnonzero(rows < len(self.specimens))
            recorded = recorded[_evenly(classes[recorded], _MOST_PATTERNS)]
            waveforms = WaveformTemplates(features.arrivals[recorded], classes[recorded])
        return References(prototypes, patterns, classes[kept], waveforms, len(layout.labels))

    def out_of_fold(self, seed: int) -> OutOfFold:
        """Each fold's distances to references that were made without its groups."""
        groups = np.array([each.group for each in self.specimens])[self.recordings]
        classes = self.classes
        parts, tested = [], []
        for fold in group_folds(self.specimens, FOLDS, seed):
            outside = np.flatnonzero(~np.isin(groups, list(fold)))
            rows = np.flatnonzero(np.isin(groups, list(fold)) & np.isin(classes, classes[outside]))
            if self.extractor.layout.events:
                rows = rows[rows < len(self.specimens)]  # not the augmented ones
            if len(rows):
                tested.append(rows[_evenly(classes[rows], _MOST_VALIDATED)])
                parts.append(self.references(outside).distances(self.features.rows(tested[-1])))
        rows = np.concatenate(tested)
        joined = ClassDistances(
            parts[0].families,
            np.concatenate([each.values for each in parts]),
            np.concatenate([each.speed_fit for each in parts]),
            self.features.seconds[rows],
        )
        pairs = np.column_stack([classes[rows], groups[rows]])
        cells = np.unique(pairs, axis=0, return_inverse=True)[1]
        return OutOfFold(joined, classes[rows], self.recordings[rows], cells)


def _evenly(classes: Indices, most: int) -> Indices:
    """About `most` rows, shared equally among the classes and spread over each."""
    numbers = np.unique(classes)
    kept = []
    for number in numbers:
        own = np.flatnonzero(classes == number)
        count = min(len(own), max(5, most // len(numbers)))
        kept.append(own[np.linspace(0, len(own) - 1, count).astype(int)])
    return np.concatenate(kept)
