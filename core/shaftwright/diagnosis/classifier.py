"""What every method of diagnosis offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from shaftwright.diagnosis.findings import Contribution
from shaftwright.diagnosis.specimen import Array, Specimen


@dataclass(frozen=True, eq=False)
class ClassPrediction:
    probabilities: Array
    """By class, in the model's order."""
    novelty: float
    """Above 1, the recording is further from training than known recordings were."""
    contributions: tuple[Contribution, ...] = ()
    least_seconds: float = 0.0
    """The verdict on a shorter recording cannot be trusted."""
    by_orders_alone: bool = False


class Classifier(Protocol):
    """A dataclass for the model file's codec. It also has two class methods.

    `train(method, specimens, layout, options, progress)` returns `Trained`, and
    `restore(method, layout, settings, arrays)` rebuilds the classifier from its file.
    """

    def predict(self, specimens: Sequence[Specimen], *, explain: bool) -> list[ClassPrediction]: ...


Trained = tuple[Classifier, dict[str, Any], dict[str, Any]]
"""The classifier, its settings for the card, and its scores on the groups held out in training."""
