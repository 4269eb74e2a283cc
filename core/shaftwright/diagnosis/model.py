"""A trained model, and its diagnoses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from shaftwright.diagnosis.classifier import Classifier, Judgement, Lesson, Stored, Training
from shaftwright.diagnosis.evidence import Evidence
from shaftwright.diagnosis.findings import Diagnosis
from shaftwright.diagnosis.layout import Layout
from shaftwright.diagnosis.methods import method_named
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import lone_classes, with_lone_classes_divided
from shaftwright.errors import InputError
from shaftwright.files.atomic import write_atomically
from shaftwright.files.text import listed
from shaftwright.learning.model_file import ModelCard, model_bytes, read_model
from shaftwright.progress import Progress, silent

JOB = "diagnosis"


@dataclass(frozen=True, eq=False)
class DiagnosisModel:
    card: ModelCard
    layout: Layout
    classifier: Classifier

    @classmethod
    def train(
        cls,
        specimens: Sequence[Specimen],
        method: str = "auto",
        training: Training | None = None,
        progress: Progress = silent,
    ) -> Self:
        training = training or Training()
        kind = method_named(method).classifier()
        layout = Layout.of(specimens)
        conformed = with_lone_classes_divided([layout.conformed(each) for each in specimens])
        classifier = kind.train(Lesson(method, conformed, layout, training), progress)
        speeds = [each.speed_rpm for each in specimens if each.speed_rpm]
        lengths = [each.length / each.rate_hz for each in specimens]
        card = ModelCard(
            job=JOB,
            method=method,
            inputs=list(layout.sensors),
            units=dict(zip(layout.sensors, layout.units, strict=True)),
            training_range={"length [s]": (min(lengths), max(lengths))}
            | ({"speed [rpm]": (min(speeds), max(speeds))} if speeds else {}),
            validation_errors=classifier.validation,
            seed=training.seed,
            synthetic=any(each.synthetic for each in specimens),
            settings={
                "layout": asdict(layout),
                "classifier": classifier.settings,
                "notes": _notes(specimens, layout),
            },
        )
        return cls(card, layout, classifier)

    @classmethod
    def read(cls, path: Path | str) -> Self:
        card, arrays = read_model(path, JOB)
        kind = method_named(card.method).classifier()
        try:
            layout = TypeAdapter(Layout).validate_python(card.settings["layout"])
            settings, validation = card.settings["classifier"], card.validation_errors
            stored = Stored(card.method, layout, settings, validation, arrays)
            return cls(card, layout, kind.restore(stored))
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"{Path(path).name}: the model is incomplete. Train it again."
            ) from None

    load = read

    def to_bytes(self) -> bytes:
        return model_bytes(self.card, self.classifier.arrays())

    def write(self, path: Path | str) -> None:
        write_atomically(Path(path), self.to_bytes())

    @property
    def notes(self) -> list[str]:
        return list(self.card.settings["notes"])

    def diagnose(self, specimens: Sequence[Specimen], *, explain: bool = False) -> list[Diagnosis]:
        """One diagnosis a recording. With `explain`, `auto` also says what decided."""
        conformed = [self.layout.conformed(each) for each in specimens]
        judgements = self.classifier.judge(conformed, explain=explain)
        return [
            self._diagnosis(each, judgement)
            for each, judgement in zip(specimens, judgements, strict=True)
        ]

    def _diagnosis(self, specimen: Specimen, judgement: Judgement) -> Diagnosis:
        warnings = specimen.warnings
        if self.layout.resamples(specimen):
            rates = (
                f"from {specimen.rate_hz:,.10g} Hz to the model's {self.layout.rate_hz:,.10g} Hz"
            )
            warnings += (f"{specimen.name}: resampled {rates}.",)
        seconds = specimen.length / specimen.rate_hz
        if too_short := seconds < judgement.least_seconds:
            warnings += (
                f"{specimen.name}: it lasts {seconds:.2g} s, too short for this model, so it "
                f"counts as unfamiliar. Record for {4 * judgement.least_seconds:.2g} s or more.",
            )
        chances = judgement.probabilities
        return Diagnosis(
            specimen.name,
            self.layout.labels[int(np.argmax(chances))],
            float(chances.max()),
            bool(judgement.novelty > 1 or too_short),
            dict(zip(self.layout.labels, chances.tolist(), strict=True)),
            Evidence.of(judgement.clues, self.layout) if judgement.clues else None,
            warnings,
        )


def _notes(specimens: Sequence[Specimen], layout: Layout) -> list[str]:
    notes = layout.notes(specimens)
    if lone := lone_classes(specimens):
        notes.append(
            f"Only one group holds {listed(lone)}, so training validated within that group and "
            "its confidence is optimistic. Add a recording from another run."
        )
    return notes
