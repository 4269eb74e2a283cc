"""A trained model, and its diagnoses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import TypeAdapter

from shaftwright.diagnosis.classifier import Classifier, ClassPrediction
from shaftwright.diagnosis.findings import Diagnosis, Evidence
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import lone_classes, with_lone_classes_divided
from shaftwright.files.text import listed
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs
from shaftwright.learning.model_file import ModelCard
from shaftwright.learning.trained_model import TrainedModel
from shaftwright.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class DiagnosisModel(TrainedModel):
    """Names the faults that it learned from labelled recordings. Get one from `train` or `load`.

    Parameters
    ----------
    card, layout, classifier
        Its method and validation scores; its rate, sensors and labels; and what it learned.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(5, 2_000))
    >>> runs = [sw.Specimen(str(n), noise[n] * 9 ** (n % 2), 8e3, "ab"[n % 2]) for n in range(5)]
    >>> sw.DiagnosisModel.train(runs[:4]).diagnose(runs[4:])[0].label
    'a'
    """

    job = "diagnosis"
    layout: Annotated[RecordingLayout, NOT_STORED]
    classifier: Annotated[Classifier, StoredAs("")]

    write = TrainedModel.save

    @classmethod
    def train(
        cls,
        specimens: Sequence[Specimen],
        method: str = "auto",
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> Self:
        """Learn the labels of `specimens`.

        Parameters
        ----------
        specimens
            Labelled recordings of two classes or more, as `Manifest.specimens` gives them.
        method
            "auto", or a network such as "mmfcnn".
        progress
            Called with the share that is done and a few words.
        **options
            `seed`, and for a network `preset` ("quick" or "paper"), `image_size` and `epochs`.

        Returns
        -------
        The model. Its `notes` say what was doubtful about the recordings.

        Examples
        --------
        >>> noise = np.random.default_rng(0).normal(size=(4, 2_000))
        >>> runs = [sw.Specimen(str(n), noise[n], 8e3, "ab"[n % 2]) for n in range(4)]
        >>> sw.DiagnosisModel.train(runs, seed=1).layout.labels
        ('a', 'b')
        """
        checked = METHODS.checked_options(method, options)
        layout = RecordingLayout.of(specimens)
        conformed = with_lone_classes_divided([layout.conformed(each) for each in specimens])
        train = METHODS[method].implementation().train
        classifier, settings, validation = train(method, conformed, layout, checked, progress)
        speeds = [each.speed_rpm for each in specimens if each.speed_rpm]
        lengths = [each.length / each.rate_hz for each in specimens]
        notes = layout.notes(specimens)
        if lone := lone_classes(specimens):
            notes.append(
                f"Only one group holds {listed(lone)}, so training validated within that group and "
                "its confidence is optimistic. Add a recording from another run."
            )
        card = ModelCard(
            job=cls.job,
            method=method,
            inputs=list(layout.sensors),
            units=dict(zip(layout.sensors, layout.units, strict=True)),
            training_range={"length [s]": (min(lengths), max(lengths))}
            | ({"speed [rpm]": (min(speeds), max(speeds))} if speeds else {}),
            validation_errors=validation,
            seed=checked.seed,
            synthetic=any(each.synthetic for each in specimens),
            settings={"layout": asdict(layout), "classifier": settings, "notes": notes},
        )
        return cls(card, layout, classifier)

    @classmethod
    def restore(cls, card: ModelCard, arrays: Arrays) -> Self:
        layout = TypeAdapter(RecordingLayout).validate_python(card.settings["layout"])
        restore = METHODS[card.method].implementation().restore
        return cls(card, layout, restore(card.method, layout, card.settings["classifier"], arrays))

    @property
    def notes(self) -> list[str]:
        return list(self.card.settings["notes"])

    def diagnose(self, specimens: Sequence[Specimen], *, explain: bool = False) -> list[Diagnosis]:
        """One diagnosis a recording. With `explain`, `auto` also says what decided."""
        conformed = [self.layout.conformed(each) for each in specimens]
        predictions = self.classifier.predict(conformed, explain=explain)
        return list(map(self._diagnosis, specimens, predictions))

    def _diagnosis(self, specimen: Specimen, prediction: ClassPrediction) -> Diagnosis:
        warnings = specimen.warnings
        if self.layout.resamples(specimen):
            rates = (
                f"from {specimen.rate_hz:,.10g} Hz to the model's {self.layout.rate_hz:,.10g} Hz"
            )
            warnings += (f"{specimen.name}: resampled {rates}.",)
        seconds = specimen.length / specimen.rate_hz
        if too_short := seconds < prediction.least_seconds:
            warnings += (
                f"{specimen.name}: it lasts {seconds:.2g} s, too short for this model, so it "
                f"counts as unfamiliar. Record for {4 * prediction.least_seconds:.2g} s or more.",
            )
        chances = prediction.probabilities
        return Diagnosis(
            specimen.name,
            self.layout.labels[int(np.argmax(chances))],
            float(chances.max()),
            bool(prediction.novelty > 1 or too_short),
            dict(zip(self.layout.labels, chances.tolist(), strict=True)),
            Evidence.of(prediction.contributions, self.layout)
            if prediction.contributions
            else None,
            warnings,
        )
