"""A trained model, and its diagnoses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import TypeAdapter

from shaftwright.diagnosis.auto.order_classifier import OrderClassifier
from shaftwright.diagnosis.classifier import Classifier, ClassPrediction
from shaftwright.diagnosis.findings import Diagnosis, Evidence
from shaftwright.diagnosis.layout import RecordingLayout
from shaftwright.diagnosis.methods import METHODS
from shaftwright.diagnosis.overlap import with_overlaps_joined
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.diagnosis.splits import lone_classes, with_lone_classes_divided
from shaftwright.errors import InputError
from shaftwright.files.text import listed
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.learning.model_file import ModelCard
from shaftwright.learning.trained_model import TrainedModel
from shaftwright.progress import Progress, part, silent

_GIVE_ORDERS = "To diagnose another machine, give its speed and its bearing's orders."


@dataclass(frozen=True, eq=False)
class DiagnosisModel(TrainedModel):
    """Names the faults that it learned from labelled recordings. Get one from `train` or `load`.

    Parameters
    ----------
    card, layout
        Its method and validation scores; and its rate, sensors and labels.
    classifier, by_orders
        What it learned of its own machines, and of defect orders, which holds on other machines.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(5, 2_000))
    >>> runs = [sw.Specimen(str(n), noise[n] * 9 ** (n % 2), 8e3, "ab"[n % 2]) for n in range(5)]
    >>> sw.DiagnosisModel.train(runs[:4]).diagnose(runs[4:])[0].label
    'a'
    """

    job = "diagnosis"
    layout: Annotated[RecordingLayout, NOT_STORED]
    classifier: Annotated[Classifier | None, StoredAs("")]
    by_orders: Annotated[OrderClassifier | None, StoredAs("orders")] = None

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
            If all have a speed and `orders`, `auto` can also diagnose other machines.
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
        specimens = with_overlaps_joined(specimens)
        classifier, by_orders, settings, validation = None, None, None, {}
        if uses_orders(method, specimens, layout):
            own, progress = part(progress, 0, 0.4), part(progress, 0.4, 1)
            by_orders, accuracy = OrderClassifier.train(specimens, layout, checked.seed, own)
            validation = {"accuracy": accuracy, "accuracy_by_orders": accuracy}
        if not by_orders or all(map(layout.fits, specimens)):
            conformed = with_lone_classes_divided([layout.conformed(each) for each in specimens])
            train = METHODS[method].implementation().train
            classifier, settings, scores = train(method, conformed, layout, checked, progress)
            validation |= scores
        speeds = [each.speed_rpm for each in specimens if each.speed_rpm]
        lengths = [each.length / each.rate_hz for each in specimens]
        notes = layout.notes(specimens) + _training_notes(method, specimens, layout)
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
        return cls(card, layout, classifier, by_orders)

    @classmethod
    def restore(cls, card: ModelCard, arrays: Arrays) -> Self:
        layout = TypeAdapter(RecordingLayout).validate_python(card.settings["layout"])
        restore, settings = (
            METHODS[card.method].implementation().restore,
            card.settings["classifier"],
        )
        return cls(
            card,
            layout,
            restore(card.method, layout, settings, arrays) if settings else None,
            from_arrays(OrderClassifier, arrays, "orders") if "orders.weights" in arrays else None,
        )

    @property
    def notes(self) -> list[str]:
        return list(self.card.settings["notes"])

    def diagnose(self, specimens: Sequence[Specimen], *, explain: bool = False) -> list[Diagnosis]:
        """One diagnosis a recording. With `explain`, `auto` also says what decided."""
        conformed = list(map(self._conformed, specimens))
        own = list(filter(None, conformed))
        found = iter(
            self.classifier.predict(own, explain=explain) if self.classifier and own else []
        )
        diagnoses = []
        for specimen, fitted in zip(specimens, conformed, strict=True):
            prediction, judged = next(found) if fitted else None, fitted or specimen
            if self.by_orders and specimen.has_orders:
                prediction = self.by_orders.predict(judged, prediction)
            assert prediction
            parts = prediction.contributions if explain else ()
            diagnosis = self._diagnosis(specimen, prediction, bool(fitted))
            diagnoses.append(
                replace(diagnosis, evidence=Evidence.of(parts, judged) if parts else None)
            )
        return diagnoses

    def _conformed(self, specimen: Specimen) -> Specimen | None:
        """None for a recording of another bearing, or with other sensors or a lower rate."""
        if self.by_orders and specimen.has_orders:
            is_known = self.by_orders.knows_bearing(specimen) and self.layout.fits(specimen)
            return self.layout.conformed(specimen) if self.classifier and is_known else None
        if self.by_orders and not (self.classifier and self.layout.fits(specimen)):
            raise InputError(
                f"{specimen.name}: this model has learned no spectra of such sensors at "
                f"{specimen.rate_hz:,.10g} Hz. {_GIVE_ORDERS}"
            )
        return self.layout.conformed(specimen)

    def _diagnosis(
        self, specimen: Specimen, prediction: ClassPrediction, is_conformed: bool
    ) -> Diagnosis:
        warnings = specimen.warnings
        if is_conformed and self.layout.resamples(specimen):
            rates = (
                f"from {specimen.rate_hz:,.10g} Hz to the model's {self.layout.rate_hz:,.10g} Hz"
            )
            warnings += (f"{specimen.name}: resampled {rates}.",)
        if specimen.orders and not self.by_orders:
            warnings += (
                "The bearing's orders were not used. For that, train auto on recordings that all "
                "have a speed and orders.",
            )
        elif self.by_orders and not specimen.has_orders:
            warnings += (f"Recordings were taken to be of a machine in training. {_GIVE_ORDERS}",)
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
            warnings=warnings,
            by_orders_alone=prediction.by_orders_alone,
        )


def uses_orders(method: str, specimens: Sequence[Specimen], layout: RecordingLayout) -> bool:
    """Whether training learns the defect orders, which lets the machines in a set differ."""
    return not (METHODS[method].network or layout.events) and all(e.has_orders for e in specimens)


def _training_notes(
    method: str, specimens: Sequence[Specimen], layout: RecordingLayout
) -> list[str]:
    notes = []
    if lone := lone_classes(specimens):
        notes.append(
            f"Only one group holds {listed(lone)}, so training validated within that group and "
            "its confidence is optimistic. Add a recording from another run."
        )
    if not all(map(layout.fits, specimens)):
        notes.append(
            "The recordings differ in their sensors or units, so the model learned only the "
            "bearing's defect orders. Each recording to diagnose needs a speed and orders."
        )
    lacking = [each.name for each in specimens if not each.has_orders]
    if lacking and any(each.orders for each in specimens) and not METHODS[method].network:
        notes.append(
            "The bearing's orders were not used. Every recording needs them and a speed, and "
            f"{lacking[0]} does not have both."
        )
    return notes
